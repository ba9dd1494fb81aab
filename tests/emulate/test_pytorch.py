import shutil

import pytest

from tests.corpus import corpus
from tests.emulate.projects import copy_of, edit, emulate, outcomes, snapshot_of, torch_python

pytestmark = [pytest.mark.compiler, pytest.mark.slow]


def test_whatever_ends_a_test_ends_it_alone(tmp_path):
    root = copy_of("rowops", tmp_path)
    before = snapshot_of(root)
    script = (
        f"{torch_python()} -m pip install -e . && {torch_python()} -m pytest tests/test_device.py"
    )

    (run,) = emulate(root, "sh", "-c", script, flags=["--wave=64"])["runs"]

    assert outcomes(run) == {
        "test_fault": "failed",
        "test_too_large": "skipped",
        "test_matrix_cores": "skipped",
        "test_triton": "skipped",
        "test_an_operator_that_only_a_gpu_has": "skipped",
        "test_crash": "failed",
        "test_a_model_is_copied_saved_and_trained": "passed",
        "test_the_device_is_the_vendors": "passed",
        "test_torchs_own_operators_agree_with_the_cpu[torch.float32]": "passed",
        "test_torchs_own_operators_agree_with_the_cpu[torch.bfloat16]": "passed",
    }, run["output"]
    causes = (
        "hazards.cu:7: it wrote past the end",
        "exceeds the limit",
        "matrix",
        "Triton",
        "aten::_fft_r2c has no CPU kernel",
        "signal",
    )
    for test, cause in zip(run["tests"], causes, strict=False):
        assert cause in test["message"]
    assert snapshot_of(root) == before


def test_causal_conv1d_passes_but_for_a_planted_bug_at_wave_64(tmp_path):
    """Its own tests, forward and backward. Only the channel-last kernel has the bug."""
    root = shutil.copytree(corpus("causal-conv1d"), tmp_path / "causal-conv1d")
    lane_of_32 = "__shfl_sync(~0ull, x, (threadIdx.x % 32) ^ 1)"
    edit(root / "csrc/causal_conv1d_common.h", "shuffle_xor(x, 1)", lane_of_32)
    # As dim-seqlen-width-has_bias-silu-itype-channel_last: float16 and bfloat16, then float32.
    cases = ("64-151-4-True-True-itype1-False", "64-151-4-True-True-itype2-False")
    planted = "64-32-4-True-True-itype0-True"
    names = [f"test_causal_conv1d[{case}-False-False]" for case in (*cases, planted)]
    tests = [f"tests/test_causal_conv1d.py::{name}" for name in names]

    result = emulate(root, torch_python(), "-m", "pytest", *tests)

    narrow, wide = result["runs"]
    assert result["verdict"] == "fails-on-amd", result
    assert outcomes(narrow) == dict.fromkeys(names, "passed")
    assert outcomes(wide) == dict(zip(names, ("passed", "passed", "failed"), strict=True))
    assert wide["tests"][0]["kernels"] == ["causal_conv1d_bwd_kernel", "causal_conv1d_fwd_kernel"]
    assert [test["name"] for test in result["fails_on_amd"]] == tests[-1:]
