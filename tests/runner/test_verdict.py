import pytest

from tests.runner.results import H200, PASSED, on_mi300x
from waveport.results import Entry, Tally
from waveport.runner.verdict import Verdict, judge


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
