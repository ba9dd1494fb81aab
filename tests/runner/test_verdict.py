import pytest

from tests.runner.results import H200, PASSED, on_mi300x
from waveport.report.run.words import headline
from waveport.results import Build, BuiltFile, Entry, Inferred, RunResult, Tally
from waveport.runner.verdict import Verdict, falls_short, judge


def entry(status, **fields):
    return Entry(name="other", status=status, **fields)


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (on_mi300x(PASSED), Verdict.PASSED),
        (on_mi300x(PASSED, entry("skipped")), Verdict.PASSED),
        (on_mi300x(PASSED, entry("failed"), entry("error")), Verdict.FAILED),
        (on_mi300x(entry("passed", tests=Tally(passed=1, failed=1))), Verdict.FAILED),
        (on_mi300x(PASSED, entry("error")), Verdict.ERROR),
        (on_mi300x(PASSED, error=""), Verdict.ERROR),
        (on_mi300x(), Verdict.NO_TESTS),
        (on_mi300x(entry("skipped")), Verdict.NO_TESTS),
        (on_mi300x(entry("passed")), Verdict.NO_TESTS),
        (on_mi300x(entry("passed", tests=Tally(skipped=4))), Verdict.NO_TESTS),
        (on_mi300x(PASSED, device=None), Verdict.NO_GPU),
        (on_mi300x(PASSED, device=H200), Verdict.NO_GPU),
        (on_mi300x(PASSED, device=H200, backend="cuda"), Verdict.NO_GPU),
        (on_mi300x(PASSED, backend="emulator"), Verdict.NO_GPU),
    ],
)
def test_only_tests_that_passed_on_an_amd_gpu_are_a_pass(result, verdict):
    assert judge(result, "hip") is verdict


def test_emulation_passes_for_one_who_asked_for_it():
    assert judge(on_mi300x(PASSED, backend="emulator", device=None), "emulator") is Verdict.PASSED


def inferred(status, **fields):
    kernel = Inferred(kernel="k", path="k.cu", line=1, status=status, reason="")
    return RunResult(backend="emulator", inferred=(kernel,), **fields)


def built(*others, **fields):
    files = (BuiltFile(path="k.cu", status="built"), *others)
    return Build(status="passed", targets=("gfx942",), files=files, **fields)


@pytest.mark.parametrize(
    ("declared", "verdict"),
    [
        (entry("skipped", unaffected=True), Verdict.PASSED),
        (PASSED, Verdict.PASSED),
        (entry("skipped", reason="It needs a GPU."), Verdict.NO_TESTS),
    ],
)
def test_drafted_checks_do_not_stand_in_for_tests_that_could_not_run(declared, verdict):
    assert judge(inferred("same", checks=(declared,)), "emulator") is verdict


def test_a_build_falls_short_by_any_file_of_amds_that_it_did_not_build():
    unbuilt = BuiltFile(path="other.cu", status="not-built")
    assert falls_short(built(unbuilt))
    assert falls_short(built(files_left_out=1))
    assert not falls_short(built(unbuilt.model_copy(update={"nvidia_only": True})))


def test_where_only_the_build_passed_the_title_leads_with_it():
    title = headline(inferred("inconclusive", build=built()), "emulator")
    assert title.startswith("1 file builds for gfx942. Inferred")
