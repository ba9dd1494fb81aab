"""What the kernels of test_real_kernels.py should compute."""

import numpy as np

EPSILON = 1e-5


def wide(array):
    return array.astype(np.float64)


def standardised(x):
    centred = wide(x) - wide(x).mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axis=-1, keepdims=True) + EPSILON)


def inverse_rms(x):
    return 1 / np.sqrt((wide(x) ** 2).mean(axis=-1, keepdims=True) + EPSILON)


def argmax(x, **_):
    return {"y": x.argmax(axis=-1)}


def layer_norm(x, w, b, **_):
    return {"y": standardised(x) * wide(w) + wide(b)}


def rms_norm(x, w, **_):
    return {"y": wide(x) * inverse_rms(x) * wide(w)}


def softmax(x, w, **_):
    weights = np.exp(wide(x) + w)
    return {"x": weights / weights.sum(axis=-1, keepdims=True)}


def bias_gelu(x, w, **_):
    biased = wide(x) + wide(w)
    return {"x": biased / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (biased + 0.044715 * biased**3)))}


def rotary(x, sin, cos, **_):
    left, right = np.split(wide(x), 2, axis=-1)
    return {"x": wide(x) * wide(cos) + np.hstack([-right, left]) * wide(sin)}


def pack_nibbles(x, rows, **_):
    nibbles = (x.astype(np.uint32) - 1).reshape(rows, -1, 8)
    return {"y": (nibbles << np.arange(0, 32, 4, dtype=np.uint32)).sum(axis=-1)}


def bias_relu(x, w, **_):
    return {"x": np.maximum(x + w, 0)}


def scaled_sum(x, b, **_):
    return {"y": x / 2 + b}


def quantize(x, w, **_):
    return {"y": np.rint(x / w).clip(-8, 7) * w}
