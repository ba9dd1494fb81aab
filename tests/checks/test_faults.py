"""Small projects in `faults/`, each of which once got a wrong verdict in emulation."""

from functools import cache
from pathlib import Path

import pytest

from tests.runner.projects import needs_gxx
from tests.toolchain import hip_compiler
from waveport.checks.options import Options
from waveport.config import parse_config
from waveport.runner.session import run_project

pytestmark = [needs_gxx, pytest.mark.compiler]

FAULTS = Path(__file__).with_name("faults")


@cache
def entries(name, only=None, build=False, **keys):
    config = parse_config((FAULTS / name / "waveport.toml").read_bytes())
    config = config.model_copy(update={"check": [each | keys for each in config.check]})
    result = run_project(
        FAULTS / name,
        config,
        backend="emulator",
        options=Options(build=build, names=(only,) if only else ()),
    )
    return {entry.name: entry for entry in result.checks}


@pytest.mark.parametrize(
    ("name", "wave", "target"),
    [("project_guard", 64, "gfx942"), ("gfx950_lds", 64, "gfx950"), ("radeon", 32, "gfx1100")],
)
def test_code_is_run_with_its_own_guard_and_for_its_own_target(name, wave, target):
    (entry,) = entries(name).values()

    assert entry.status == "passed", entry
    assert [(case.wave, case.target) for case in entry.cases] == [(32, None), (wave, target)]


# What the reason of each failure must hold.
CAUSES = {
    "bad_matmul_race": "k.cu:25: a race on B in shared memory",
    "bad_hist_uninit": "k.cu:38: it read a part of s that nothing had written",
    "bad_hist_noatomic": "k.cu:43: a race on h",
    "bad_max_oob": "k.cu:47: it read past the end of x: element 200, of 200",
    "bad64_max_uninit": "k.cu:57: it read a part of s",
    "bad_nobarrier": "k.cu:84: a race on first in shared memory: a thread reads where another"
    " wave of its block wrote at k.cu:83",
    "bad_dynshared_small": "k.cu:88: it wrote past the end of the dynamic shared memory",
    "bad_misaligned": "k.cu:93: it wrote 16 bytes at a misaligned address",
    "bad64_softmax": "values of y are wrong",
    "bad_hostptr": "k.cu:113: it read through a host pointer",
    "bad_small_scratch": "k.cu:113: it wrote past the end of a device allocation",
    "bad_unzeroed_scratch": "k.cu:64: it read a part of a device allocation",
}


@pytest.mark.parametrize(("name", "cause"), CAUSES.items())
def test_an_ordinary_mistake_fails_with_its_cause_and_line(name, cause):
    nvidia, amd = entries("ordinary")[name].cases

    assert (nvidia.status, amd.status) == ("passed" if "64" in name else "failed", "failed")
    assert cause in amd.reason


def test_ordinary_sound_kernels_pass_with_no_warning():
    sound = [entry for name, entry in entries("ordinary").items() if name not in CAUSES]

    assert [(entry.status, entry.warnings) for entry in sound] == [("passed", ())] * 7
    assert entries("ordinary")["ok_two"].kernels == ("cp", "dbl")


def test_races_can_be_switched_off():
    assert (
        entries("ordinary", only="bad_hist_noatomic", races=False)["bad_hist_noatomic"].status
        == "passed"
    )


def test_small_values_that_are_wrong_fail():
    assert [entry.status for entry in entries("tolerance").values()] == ["failed"] * 3


def test_a_mask_that_names_absent_lanes_fails():
    nvidia, amd = entries("wide_mask")["row"].cases
    assert (nvidia.status, "k.cu:10: a *_sync function" in amd.reason) == ("passed", True)


def test_a_finding_in_a_kernel_that_never_ran_is_not_reproduced():
    entry = entries("reproduced")["dispatch"]
    assert (entry.status, entry.kernels, entry.reproduced) == ("failed", ("per_warp",), ())


def test_a_mistake_in_the_launch_is_not_laid_to_an_absent_library():
    entry = entries("type_error")["fill"]
    assert (entry.status, "cannot convert 'float*' to 'int*'" in entry.reason) == ("error", True)


def test_each_hazard_fails_on_amd_and_a_wait_within_a_wave_depends_on_the_order():
    on_amd = [case for case in entries("hazards")["hazards"].cases if case.target]

    assert [case.status for case in on_amd] == ["passed"] + ["failed"] * 13
    assert [case.name for case in on_amd if "depends on the order" in case.reason] == [
        "k=2",
        "k=3",
        "k=13",
    ]


def test_a_shift_by_the_width_fails_on_amd_with_its_line():
    nvidia, amd = entries("wide_shift")["decode"].cases

    assert (nvidia.status, amd.status) == ("passed", "failed")
    assert "k.cu:16: it shifts a 64-bit value by 64" in amd.reason


@pytest.mark.parametrize(
    ("name", "status"), [("tail", "failed"), ("scan", "passed"), ("exchange", "failed")]
)
def test_lockstep_does_not_hide_what_a_compiler_does_to_plain_accesses(name, status):
    entry = entries("lockstep")[name]

    assert "no warp barrier" in " ".join([*entry.warnings, *(case.reason for case in entry.cases)])
    assert (entry.status, entries("lockstep")["volatile"].status) == (status, "passed")


def test_what_the_targets_compiler_refuses_is_no_pass_and_both_results_are_given(monkeypatch):
    compiler = hip_compiler()
    monkeypatch.setenv("HIPCXX", str(compiler.program))
    monkeypatch.setenv("ROCM_PATH", str(compiler.rocm))

    entry = entries("refused", build=True)["k"]

    assert [case.status for case in entry.cases] == ["passed", "passed", "error"]
    assert entry.status == "error"
    assert entry.reason.startswith("It passes in CPU emulation. It does not build for gfx942: ")


def test_a_kernel_that_cannot_be_emulated_skips_only_its_own_check_with_its_own_cause():
    found = entries("partly")

    assert [entry.status for entry in found.values()] == ["passed", *["skipped"] * 3]
    assert "matrix cores" in found["wmma"].reason
    assert "cuFFT" in found["fft"].reason
    assert "cp.async" in found["ptx"].reason
