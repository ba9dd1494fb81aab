import ml_dtypes
import numpy as np
import pytest

from tests.emulator.programs import KERNELS, build, clean, run

FORMATS = [
    np.float16,
    ml_dtypes.bfloat16,
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2fnuz,
]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def every_value(kind):
    size = np.dtype(kind).itemsize
    return np.arange(256**size).astype(f"u{size}").view(kind).astype(np.float32)


def hard_cases():
    """Random bit patterns, and every tie between neighbours in any format."""
    random = np.random.default_rng(0).integers(2**32, size=50_000, dtype=np.uint32)
    ordered = [np.unique(every_value(kind)) for kind in FORMATS]
    ties = [values[1:] / 2 + values[:-1] / 2 for values in ordered]
    values = np.concatenate([random.view(np.float32), *ties])
    return values[~np.isinf(values)]


@pytest.mark.compiler
def test_conversions_agree_with_numpy_and_ml_dtypes(tmp_path):
    values = hard_cases()
    values.tofile(tmp_path / "values")
    outputs = [tmp_path / kind.__name__ for kind in FORMATS]
    program = build(KERNELS / "formats.cu", tmp_path, 64)

    assert run(program, tmp_path / "values", *outputs) == clean()

    for kind, output in zip(FORMATS, outputs, strict=True):
        # The vendors' FP8 types saturate.
        limit = float(ml_dtypes.finfo(kind).max) if np.dtype(kind).itemsize == 1 else np.inf
        rounded = values.clip(-limit, limit).astype(kind).astype(np.float32)
        expected = np.concatenate([every_value(kind), rounded])
        np.testing.assert_array_equal(np.fromfile(output, np.float32), expected, kind.__name__)
