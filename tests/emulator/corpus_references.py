"""What the kernels of test_real_kernels.py should compute."""

import numpy as np

EPSILON = 1e-5


def wide(array):
    return array.astype(np.float64)


def inverse_rms(x):
    return 1 / np.sqrt((wide(x) ** 2).mean(axis=-1, keepdims=True) + EPSILON)


def rms_norm(x, w, **_):
    return {"y": wide(x) * inverse_rms(x) * wide(w)}


def rotary(x, sin, cos, **_):
    left, right = np.split(wide(x), 2, axis=-1)
    return {"x": wide(x) * wide(cos) + np.hstack([-right, left]) * wide(sin)}


def pack_nibbles(x, rows, **_):
    nibbles = (x.astype(np.uint32) - 1).reshape(rows, -1, 8)
    return {"y": (nibbles << np.arange(0, 32, 4, dtype=np.uint32)).sum(axis=-1)}


def gated_silu(x, b, **_):
    return {"x": wide(x) / (1 + np.exp(-wide(x))) * wide(b)}


def scaled_sum(x, b, **_):
    return {"y": x / 2 + b}


def quantize(x, w, **_):
    return {"y": np.rint(x / w).clip(-8, 7) * w}


def quantization_error(x, w, **_):
    errors = [(quantize(x, w * share)["y"] - x) ** 2 for share in (0.5, 1)]
    return {"y": np.reshape(errors, (2, -1, 128)).sum(axis=1)}


def scaled_difference(x, b, w, **_):
    y = np.zeros_like(x)
    y[2] = (x[2] - b[2]) / w[2 * 8 + 2]
    return {"y": y}


def less_outer_product(x, w, b, **_):
    return {"x": x - np.outer(b, w)}


def pack_columns(x, cols, **_):
    parts = x.astype(np.uint32).reshape(-1, 4, cols)
    return {"y": sum(parts[:, byte] << 8 * byte for byte in range(4))}
