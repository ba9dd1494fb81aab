"""What test programs print, as an exit status explains nothing and many have none."""

import re
from dataclasses import replace

from waveport.emulate.outcome import ENDED_ABRUPTLY, Run
from waveport.results import Status

# "Error" alone is as often the size of a rounding.
_OF_FAILURE = r"\b(?:fail(?:s|ed|ures?)?|mismatch(?:es)?|incorrect|wrong|errors|(?-i:ERROR))\b"
_SAYS_IT_FAILED = re.compile(_OF_FAILURE, re.IGNORECASE)
_COUNTS_NONE = re.compile(
    rf"(?<![\w.])(?:0|no)(?: [a-z]+| of \d+){{0,3}} {_OF_FAILURE}|{_OF_FAILURE} *[:=] *0(?![.\w])",
    re.IGNORECASE,
)
_SHOUTS_IT = re.compile(r"\bFAIL(?:ED|URE)?\b")
_OF_THE_BUILD = re.compile(r"-- |g?make(?:\[\d+\])?: |ninja: |\[ *\d+(?:%|/\d+)\]")
_TIMING = re.compile(r"\d ?(?:[mnuµ]?s|sec\w*)\b|/s\b|(?i:flops)")
_FAULT = "waveport-emulator: fault"  # which explains itself
_LINES, _CHARACTERS = 3, 200


def with_what_was_printed(runs: tuple[Run, ...]) -> tuple[Run, ...]:
    """A framework's verdicts and messages stand as they are."""
    if any(run.has_framework for run in runs):
        return runs
    if [run.wave for run in runs] == [32, 64] and runs[0].status == "passed":
        runs = runs[0], against(*runs)
    return tuple(map(_doubted, runs))


def against(narrow: Run, wide: Run) -> Run:
    """`wide`, judged by what it printed and the run that passed did not."""
    before = set(_lines(narrow))
    complaints = [line for line in _complaints(wide) if line not in before]
    tests = wide.tests
    if crashed := [test for test in tests if test.message == ENDED_ABRUPTLY]:  # and not at wave 32
        tests = tuple(replace(t, status=Status.FAILED) if t in crashed else t for t in tests)
        wide = replace(wide, status="failed", reason=f"{crashed[0].name} crashed.", tests=tests)
    if wide.status == "passed" and len(_complaints(wide)) > len(_complaints(narrow)):
        said = (complaints or _complaints(wide))[0]
        reason = f"It exited with status 0, but only here it printed: {said}"
        if len(tests) == 1:
            tests = (replace(tests[0], status=Status.FAILED, message=reason),)
        return replace(wide, status="failed", reason=reason, tests=tests)
    # The output is the whole command's, so it is a program's own only if no other failed.
    failed = wide.tests_that(Status.FAILED)
    others = [line for line in _lines(wide) if line not in before and not _TIMING.search(line)]
    new = complaints[:_LINES] or others[-_LINES:]
    if len(failed) == 1 and new and _FAULT not in wide.output:
        message = "\n".join([failed[0].message, "Printed at wave 64 only:", *new])
        tests = tuple(replace(t, message=message) if t is failed[0] else t for t in tests)
    return replace(wide, tests=tests)


def _doubted(run: Run) -> Run:
    """The word may be a test's own verdict, or one that it expects."""
    shouted = next(filter(_SHOUTS_IT.search, _complaints(run)), None)
    if run.status != "passed" or not shouted:
        return run
    return replace(
        run, status="inconclusive", reason=f"It exited with status 0, but printed: {shouted}"
    )


def _lines(run: Run) -> list[str]:
    lines = (line.strip()[:_CHARACTERS] for line in run.output.splitlines())
    return [line for line in lines if line and not _OF_THE_BUILD.match(line)]


def _complaints(run: Run) -> list[str]:
    return [line for line in _lines(run) if _SAYS_IT_FAILED.search(_COUNTS_NONE.sub("", line))]
