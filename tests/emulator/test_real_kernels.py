"""Kernels of real projects, unedited and with their own headers, against NumPy."""

import shutil
from pathlib import Path

import pytest

from tests.corpus import corpus
from waveport.checks.options import Options
from waveport.config import Config
from waveport.runner.session import run_project

pytestmark = pytest.mark.compiler

REFERENCES = Path(__file__).with_name("corpus_references.py")
EXLLAMA = "exllamav2/exllamav2_ext/cuda"
INFERENCE = "csrc/transformer/inference"
# What each project's own build passes.
INCLUDES = {
    "exllamav2": [],
    "deepspeed": ["csrc/includes", f"{INFERENCE}/includes"],
}
AMD_DEFINES = {"ROCM_WAVEFRONT_SIZE": "64"}


def matrix(dtype="float32", **more):
    return {"dtype": dtype, "shape": ["rows", "cols"], "fill": "normal", **more}


def row(dtype="float32"):
    return {"dtype": dtype, "shape": ["cols"], "fill": "normal"}


def result(dtype="float32", shape=("rows", "cols")):
    return {"dtype": dtype, "shape": list(shape), "out": True}


HALF_NORM = {"x": matrix("float16"), "w": row("float16"), "y": result("float16")}

# Reference: project, source, launch, columns, arguments.
KERNELS = {
    "scaled_sum": (
        "deepspeed",
        f"{INFERENCE}/csrc/pointwise_ops.cu",
        "launch_vector_add<float>(y, x, b, 0.5f, rows * cols, 0)",
        512,
        {"x": matrix(), "b": matrix(), "y": result()},
    ),
    "rms_norm": (
        "deepspeed",
        f"{INFERENCE}/csrc/rms_norm.cu",
        "launch_rms_norm<float>(y, nullptr, x, nullptr, w, 1e-5f, rows, cols, 0)",
        64,
        {"x": matrix(), "w": row(), "y": result()},
    ),
    "rotary": (
        "exllamav2",
        f"{EXLLAMA}/rope.cu",
        "rope_cuda(x, sin, cos, 1, rows, cols, 1, 0, nullptr)",
        128,
        {
            "x": matrix("float16", out=True, atol=1e-2),
            "sin": matrix("float16"),
            "cos": matrix("float16"),
        },
    ),
    "quantize": (
        "exllamav2",
        f"{EXLLAMA}/quantize.cu",
        "quantize_cuda(x, y, w, nullptr, rows, cols, 8, 15)",
        100,
        {"x": matrix(), "w": row(), "y": result()},
    ),
    "quantization_error": (
        "exllamav2",
        f"{EXLLAMA}/quantize.cu",
        "quantize_err_cuda(x, y, w, rows, cols, 8, 15, 2, 0.5f, 1, 1)",
        256,
        {"x": matrix(), "w": row(), "y": result(shape=[2, 128]) | {"fill": "zeros"}},
    ),
    "scaled_difference": (
        "exllamav2",
        f"{EXLLAMA}/quantize.cu",
        "adjust_error_row_cuda(w, y, x, b, 2, cols, 8)",
        100,
        {"x": matrix(), "b": matrix(), "w": row(), "y": result() | {"fill": "zeros"}},
    ),
    "less_outer_product": (
        "exllamav2",
        f"{EXLLAMA}/quantize.cu",
        "vv_mul_sub_cuda(b, w, x, rows, cols)",
        100,
        {"x": matrix(out=True), "w": row(), "b": row() | {"shape": ["rows"]}},
    ),
    "pack_columns": (
        "exllamav2",
        f"{EXLLAMA}/pack_tensor.cu",
        "pack_columns_cuda(x, y, rows, rows / 4, cols, 8)",
        100,
        {
            "x": matrix("uint16", fill="integers", low=0, high=256),
            "y": result("uint32", ["rows / 4", "cols"]),
        },
    ),
    "gated_silu": (
        "exllamav2",
        f"{EXLLAMA}/q_mlp.cu",
        "silu_mul_kernel<false><<<dim3(4, 2), dim3(THREADS_X, THREADS_Y)>>>(x, b, rows, cols)",
        128,
        {"x": matrix("float16", out=True, ctype="half"), "b": matrix("float16", ctype="half")},
    ),
    "pack_nibbles": (
        "exllamav2",
        f"{EXLLAMA}/pack_tensor.cu",
        "pack_rows_4_cuda(x, y, rows, cols)",
        256,
        {
            "x": matrix("uint16", fill="integers", low=1, high=17),
            "y": result("uint32", ["rows", "cols / 8"]),
        },
    ),
}


def statuses(root, reference, source, launch, columns, args, includes=()):
    check = {
        "name": reference,
        "source": source,
        "launch": launch,
        "reference": f"{REFERENCES}:{reference}",
        "include": list(includes),
        "cases": [{"rows": 8, "cols": columns}],
        "args": args,
    }
    config, options = Config(check=[check], defines=AMD_DEFINES), Options(build=False)
    (entry,) = run_project(root, config, backend="emulator", options=options).checks
    return {case.wave: case.status for case in entry.cases}, entry


@pytest.mark.parametrize("reference", KERNELS)
def test_a_real_kernel_is_right_at_both_widths(reference):
    project, *kernel = KERNELS[reference]

    found, entry = statuses(corpus(project), reference, *kernel, INCLUDES[project])

    assert found == {32: "passed", 64: "passed"}, entry
    assert entry.warnings == ()


def test_the_rms_norm_of_exllamav2_is_wrong_until_it_has_its_later_fixes(tmp_path):
    """Release 0.0.4 mixes 32 with warpSize. With one width, 64 lanes must not read 16 slots."""
    shutil.copytree(corpus("exllamav2") / EXLLAMA, tmp_path / "cuda")
    source = tmp_path / "cuda/rms_norm.cu"
    launch = "rms_norm_cuda(x, w, y, 1e-5f, rows, cols)"

    def after(*replacements):
        for old, new in replacements:
            assert old in source.read_text()
            source.write_text(source.read_text().replace(old, new))
        return statuses(tmp_path, "rms_norm", "cuda/rms_norm.cu", launch, 2000, HALF_NORM)[0]

    assert after() == {32: "passed", 64: "failed"}
    width = "#ifdef USE_ROCM\n#define WARP_SIZE 64\n#else\n#define WARP_SIZE 32\n#endif"
    one_width = ("#define WARP_SIZE 32", width), ("NUM_WARPS 32", "NUM_WARPS (1024 / WARP_SIZE)")
    guard = ("= sums[lane_id]", "= lane_id < NUM_WARPS ? sums[lane_id] : 0")
    assert after(*one_width, guard) == {32: "passed", 64: "passed"}
