"""`waveport run --infer` shows a fault at wave 64, and never blames sound code."""

import shutil
from pathlib import Path

import pytest

from tests.review.checkout import Checkout
from tests.runner.projects import needs_gxx, project
from waveport.report.run.markdown import run_title
from waveport.results import RunResult

__all__ = ["project"]
pytestmark = [pytest.mark.compiler, needs_gxx]

FAULTS = Path(__file__).with_name("faults")
CASES = Path(__file__).parents[2] / "rules/cases"

ROW_SUM = """
__global__ void row_sum(const float* x, float* y, int cols) {
  float v = 0;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) v += x[blockIdx.x * cols + c];
  for (int d = FIRST; d > 0; d /= 2) v += __shfl_down_sync(__activemask(), v, d);
  if (threadIdx.x % warpSize == 0) atomicAdd(&y[blockIdx.x], v);
}
void sums(const float* x, float* y, int rows, int cols) { row_sum<<<rows, 128>>>(x, y, cols); }
"""
SOUND, NARROW = (ROW_SUM.replace("FIRST", first) for first in ("warpSize / 2", "16"))
SCALE = "__global__ void scale(float* x, int n) { if (threadIdx.x < n) x[threadIdx.x] *= 2; }\n"


def copy_into(project, case):
    if case.is_dir():
        shutil.copytree(case, project.root, dirs_exist_ok=True)
    else:
        shutil.copy(case, project.root)


def inferred(project, *flags):
    assert project.run("--infer", *flags) == {}
    return {each["kernel"]: each for each in project.result["inferred"]}


def test_a_short_ladder_differs_through_its_launcher_and_fails_the_run(project):
    project.write({"k.cu": NARROW})

    found = inferred(project)["row_sum"]

    assert (found["path"], found["line"], found["status"]) == ("k.cu", 2, "differs")
    assert (found["launch"], project.status) == ("sums(x, y, rows, cols)", 1)
    assert [each["rule"] for each in found["reproduced"]] == ["reduction-skips-lanes"]
    said = run_title(RunResult.model_validate(project.result), "emulator")
    assert "in CPU emulation (not a GPU result): 1 differs" in said


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("compute_units", "differs"),
        ("inactive_typedef", "same"),
        ("indented_constant.cu", "same"),
        ("kernel_in_header", "same"),
        ("one_sum_per_warp.cu", "same"),
        ("params_struct", "same"),
        ("system_header", "same"),
    ],
)
def test_a_kernel_gets_its_verdict_with_no_edit(project, name, status):
    copy_into(project, FAULTS / name)

    (found,) = inferred(project).values()

    assert (found["status"], project.status) == (status, int(status == "differs")), found["reason"]


def test_what_differs_by_design_or_by_order_is_not_blamed(project):
    project.write({"k.cu": FAULTS.with_name("sound.cu").read_text()})

    statuses = {name: each["status"] for name, each in inferred(project).items()}

    assert statuses == {
        "scan_in_wave": "inconclusive",
        "compact": "same",
        "cancels": "same",
        "whole_waves": "same",
        "overlaps": "same",
        "segments": "same",
        "staged": "same",
    }
    assert project.status == 0


def test_what_each_vendor_does_in_its_own_way_is_not_blamed(project):
    for_64 = SOUND.replace("warpSize", "64").replace("_sync(__activemask(), ", "(")
    both = FAULTS.with_name("both_vendors.cu").read_text()
    project.write({"k.cu": both, "wide.hip": "#include <hip/hip_runtime.h>\n" + for_64})

    statuses = {name: each["status"] for name, each in inferred(project).items()}

    assert statuses == {
        "any_greatest": "inconclusive",
        "noise": "inconclusive",
        "chosen_by_width": "same",
        "only_for_amd": "same",
        "clears": "same",
        "row_sum": "inconclusive",
    }
    assert project.status == 0


@pytest.mark.parametrize("case", ["report_empty_syncwarp", "vote_per_row.hip"])
def test_a_fault_that_needs_another_order_or_rare_inputs_is_shown(project, case):
    copy_into(project, CASES / case)
    assert [each["status"] for each in inferred(project).values()] == ["differs"]


def test_torchs_atomics_need_no_torch_and_a_stub_is_named(project):
    stub = "__global__ void for_radeon(float* x) { assert(false); }"
    adds = NARROW.replace("atomicAdd", "gpuAtomicAdd")
    project.write({"k.cu": f"#include <ATen/cuda/Atomic.cuh>\n{adds}{stub}"})

    found = inferred(project)

    assert found["row_sum"]["status"] == "differs"
    assert found["for_radeon"]["reason"].startswith("For gfx942 it is a stub")


def test_a_file_is_run_as_it_was_saved_or_is_named_with_the_cause(project):
    saved = b"\xef\xbb\xbf// caf\xe9\r\n" + NARROW.replace("\n", "\r\n").encode()
    project.write({"K.CU": saved, "wide.cu": SCALE.encode("utf-16")})

    found = inferred(project)

    assert (found["row_sum"]["status"], found["row_sum"]["line"]) == ("differs", 3)
    assert found["wide.cu"]["status"] == "inconclusive"
    assert "UTF-16" in found["wide.cu"]["reason"]


def test_only_a_changed_kernel_is_run_and_only_a_new_fault_is_blamed(project):
    repository = Checkout(project.root)
    repository.commit({"k.cu": NARROW, "other.cu": SCALE})

    def after(source):
        project.write({"k.cu": source})
        found = inferred(project, "--base", "HEAD").values()
        return [(each["status"], each["against"], each["blames"]) for each in found]

    assert after("// A comment.\n" + NARROW) == []
    assert after(SOUND) == [("same", None, False)]
    assert after(NARROW.replace("128", "256")) == [("differs", "wave", False)]
    assert after(SOUND.replace("], v)", "], 2 * v)")) == [("differs", "base", False)]
    repository.commit({"k.cu": SOUND})
    assert (after(NARROW), project.status) == ([("differs", "wave", True)], 1)


def test_a_renamed_file_brings_no_new_fault(project):
    repository = Checkout(project.root)
    repository.commit({"old.cu": NARROW + SCALE})
    repository.git("mv", "old.cu", "k.cu")
    project.write({"k.cu": NARROW.replace("128", "256") + SCALE})

    (found,) = inferred(project, "--base", "HEAD").values()

    assert (found["kernel"], found["status"], found["blames"]) == ("row_sum", "differs", False)


def test_the_unported_source_is_a_reference_and_a_checked_kernel_is_not_inferred(project):
    check = """
        [[check]]
        name = "port"
        source = "k.hip"
        reference = "cuda/k.cu"
        launch = "scale<<<1, 64>>>(x, 64)"
        args.x = { dtype = "float32", shape = [64], fill = "ramp", step = 3, out = true }
    """
    project.write({"cuda/k.cu": SCALE, "k.hip": SCALE, "waveport.toml": check})
    assert project.run("--infer", "k.hip")["port"]["status"] == "passed"
    assert project.result["inferred"] == []

    project.write({"k.hip": SCALE.replace("2", "3")})
    (wrong,) = project.run()["port"]["cases"][0]["mismatches"]
    assert (wrong["count"], wrong["examples"][0]["expected"]) == (63, "6.0")


def test_a_draft_of_one_sum_for_each_wave_passes(project):
    shutil.copy(FAULTS / "one_sum_per_warp.cu", project.root)
    project.waveport("init", "--check", "one_sum_per_warp.cu")
    assert project.run()["partial"]["status"] == "passed"
