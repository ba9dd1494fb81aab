import pytest

from waveport.emulate import outcome
from waveport.emulate.outcome import Emulation, Run
from waveport.emulate.printed import with_what_was_printed
from waveport.results import Status


def judged(narrow, wide, *, exits=False, **both):
    test = outcome.Test("./t", Status.FAILED if exits else Status.PASSED, "It exited.")
    runs = (
        Run(32, "passed", output=narrow, **both),
        Run(64, "failed" if exits else "passed", tests=(test,), output=wide, **both),
    )
    return Emulation(with_what_was_printed(runs))


@pytest.mark.parametrize(
    ("narrow", "wide", "verdict"),
    [
        ("PASS", "FAIL", "fails-on-amd"),
        ("9 passed, 0 failed", "7 passed, 2 failed", "fails-on-amd"),
        ("errors: 0", "errors: 12", "fails-on-amd"),
        ("0 of 64 values are wrong", "30 of 64 values are wrong", "fails-on-amd"),
        ("ok", "Result is incorrect", "fails-on-amd"),
        ("max error: 0", "max error: 1e-7", "passed"),
        ("max error: 0.001", "max error: 0.002", "passed"),
        ("", "-- Performing Test HAS_HIP - Failed", "passed"),
        ("0 FAILED", "0 FAILED", "passed"),
        ("Test FAILED", "Test FAILED", "inconclusive"),
    ],
)
def test_a_program_that_exits_with_0_is_judged_by_its_words(narrow, wide, verdict):
    assert judged(narrow, wide).verdict == verdict


def test_a_framework_has_the_last_word():
    assert judged("", "warning: failed to import apex", has_framework=True).verdict == "passed"


def test_a_failure_quotes_what_only_wave_64_printed():
    wide = "start\n3 values are wrong\ntook 2 ms\nmake: *** [Makefile:2: test] Error 1"

    (test,) = judged("start\ntook 1 ms", wide, exits=True).fail_only_at_64

    assert test.message == "It exited.\nPrinted at wave 64 only:\n3 values are wrong"


@pytest.mark.parametrize("wide", ["took 2 ms", "sum 7\nwaveport-emulator: fault: k.cu:3: it hangs"])
def test_neither_a_timing_nor_a_fault_is_quoted(wide):
    (test,) = judged("took 1 ms", wide, exits=True).fail_only_at_64

    assert test.message == "It exited."


def test_a_hidden_crash_at_wave_64_alone_fails():
    crash = outcome.Test("./t", Status.ERROR, outcome.ENDED_ABRUPTLY)
    runs = Run(32, "passed"), Run(64, "inconclusive", tests=(crash,), output="Aborted")
    emulation = Emulation(with_what_was_printed(runs))
    (test,) = emulation.fail_only_at_64
    assert (emulation.verdict, test.message.splitlines()[-1]) == ("fails-on-amd", "Aborted")
