"""A project with no check and no GPU, through the real server, the shipped workflow and clang."""

import os

import pytest

from tests.build.sources import PTX, keeping, kernel
from tests.end_to_end.projects import EMULATION

pytestmark = pytest.mark.compiler

WORKFLOW = "waveport-build.yml"
CONFIG = f'runner = {{ workflow = "{WORKFLOW}", backend = "emulator" }}\n'


def test_ptx_gets_the_compilers_error_and_a_spill_gets_its_table(github, server, container):
    steady = kernel("x[threadIdx.x] += 1;")
    repository = github.create_repository({"waveport.toml": CONFIG, "k.cu": steady + keeping(8)})
    repository.install_workflow(WORKFLOW)

    def check_of_head():
        (run,) = server.wait_until(
            lambda: [r for r in repository.runs if r.inputs.get("sha") == pr.head_sha]
        )
        run.execute(**container)
        print(run.log)
        return server.concluded(pr, EMULATION)

    pr = repository.open_pull_request({"k.cu": kernel("x[threadIdx.x] += 1;", PTX) + keeping(8)})
    broken = check_of_head()
    (error,) = broken.annotations
    assert (broken.conclusion, broken.title) == (
        "failure",
        "Does not build for gfx942: 1 new error",
    )
    assert (error["path"], error["start_line"], error["annotation_level"]) == ("k.cu", 3, "failure")
    assert error["message"].startswith("error: invalid instruction")
    assert "confirms the finding `inline-ptx`" in error["message"]

    server.wait_until(lambda: len(pr.threads[0].comments) == 2)
    assert "Confirmed by the compiler" in pr.threads[0].comments[1].body

    pr.push({"k.cu": steady + keeping(160)})
    spilling = check_of_head()
    (warning,) = spilling.annotations
    assert (spilling.conclusion, warning["start_line"]) == ("success", 4)
    assert "new spills in 1 kernel" in spilling.title
    assert "not a GPU result" in spilling.title
    (row,) = [line for line in spilling.summary.splitlines() if line.startswith("| `")]
    for cell in ("`smooth(float volatile*)`", " → 128 ", "| 0 → ", "8 → 4, limited by vector"):
        assert cell in row
    assert "Resources are unchanged in 1 other kernel." in spilling.summary


def test_without_the_app_the_workflow_annotates_the_pull_request(github, container):
    repository = github.create_repository({"README": ""})
    repository.install_workflow(WORKFLOW)
    repository.open_pull_request({"k.cu": kernel(PTX)})
    (run,) = repository.runs

    run.execute(**container)

    assert run.conclusion == "failure"
    assert "::error file=k.cu,line=2,endLine=2,title=Does not build for gfx942::" in run.log
    assert "invalid instruction" in run.step_summary


@pytest.mark.parametrize("fork", [False, True])
def test_the_review_workflow_comments_the_compilers_error_on_its_line(github, container, fork):
    repository = github.create_repository({"README": ""})
    for name in ("review", "commands"):
        repository.install_workflow(f"waveport-{name}.yml")
    stale = "enum Format { Fp8E4M3Fn };\n#ifdef __HIP_PLATFORM_AMD__\nint f = Fp8E4M3;\n#endif\n"
    pr = repository.open_pull_request({"k.cu": stale}, fork=fork)

    repository.runs[0].execute(**container)
    if fork:
        repository.runs[1].execute()

    (thread,) = pr.threads
    assert (thread.path, thread.line, pr.checks[EMULATION].conclusion) == ("k.cu", 3, "failure")
    assert "The compiler suggests `Fp8E4M3Fn`" in thread.body


def test_with_no_compiler_the_review_workflow_is_neutral(github):
    repository = github.create_repository({"README": ""})
    repository.install_workflow("waveport-review.yml")
    pr = repository.open_pull_request({"k.cu": kernel("x[threadIdx.x] = 1;")})

    repository.runs[0].execute(env={"ROCM_PATH": os.devnull})

    check = pr.checks[EMULATION]
    assert (repository.runs[0].conclusion, check.conclusion) == ("success", "neutral")
    assert check.title.startswith("Nothing was built")
    assert check.title.endswith("1 same")
    assert "`waveport toolchain install`" in check.summary
