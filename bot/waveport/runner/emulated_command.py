"""Runs a `[[command]]` that has `emulate = true` at both widths, and makes one entry of it."""

import io
from collections.abc import Callable
from contextlib import suppress

from waveport.emulate.outcome import Emulation, Run, Verdict
from waveport.emulate.session import CannotRunError, Request, emulate
from waveport.process import scrubbed_environment
from waveport.results import (
    MAX_CASES,
    MAX_FAILURES,
    OUTPUT_CHARACTERS,
    CaseResult,
    Entry,
    Failure,
    Status,
    Tally,
)
from waveport.runner.context import Context
from waveport.runner.declared import Command
from waveport.runner.junit import read_junit

_OF_A_RUN = {"passed": Status.PASSED, "failed": Status.FAILED, "inconclusive": Status.ERROR}


def run_emulated(command: Command, context: Context, progress: Callable[[str], None]) -> Entry:
    request = Request(
        command.run,
        scrubbed_environment(command.pass_env) | command.env,
        command.timeout,
        context.options.prefix,
        races=command.races,
        report=command.junit,
        failures_in=_failures_in,
    )
    try:
        emulation = emulate(
            context.root,
            request,
            policy=context.checkout.project.policy,
            base=context.baseline.sha if context.baseline else None,
            progress=progress,
        )
    except CannotRunError as error:
        return Entry(name=command.name, status=Status.ERROR, reason=f"{error}.")
    status = _status(emulation)
    shown = next(
        (run for run in emulation.runs[::-1] if run.status != "passed"), emulation.runs[-1]
    )
    return Entry(
        name=command.name,
        status=status,
        reason=emulation.reason,
        tests=_tally(shown),
        failures=_failures(emulation, shown)[:MAX_FAILURES],
        output="" if status is Status.PASSED else shown.output[-OUTPUT_CHARACTERS:],
        cases=tuple(
            CaseResult(name=command.name, wave=run.wave, status=_OF_A_RUN[run.status])
            for run in emulation.runs
            if status is not Status.SKIPPED
        ),
        reproduced=emulation.reproduced,
        kernels=tuple(emulation.runs[-1].kernel_names[:MAX_CASES]),
        warnings=_warnings(emulation)[:MAX_FAILURES],
    )


def _failures_in(report: bytes) -> dict[str, str]:
    with suppress(ValueError):
        return {each.name: each.message for each in read_junit(io.BytesIO(report)).failures}
    return {}


def _status(emulation: Emulation) -> Status:
    if emulation.verdict is Verdict.PASSED:
        return Status.PASSED
    if emulation.verdict is not Verdict.INCONCLUSIVE:
        return Status.FAILED
    undecided = (run for run in emulation.runs if run.status != "passed")
    return Status.SKIPPED if all(run.not_emulated for run in undecided) else Status.ERROR


def _tally(run: Run) -> Tally:
    passed, failed, skipped = (
        len(run.tests_that(each)) for each in (Status.PASSED, Status.FAILED, Status.SKIPPED)
    )
    if run.status == "inconclusive":
        return Tally(skipped=len(run.tests))
    return Tally(passed=passed, failed=failed or int(run.status == "failed"), skipped=skipped)


def _failures(emulation: Emulation, shown: Run) -> tuple[Failure, ...]:
    if emulation.verdict is Verdict.INCONCLUSIVE:
        return ()
    only_wide = emulation.fail_only_at_64
    failures = []
    for test in dict.fromkeys([*only_wide, *shown.tests_that(Status.FAILED)]):
        where = "passes at wave 32 and fails" if test in only_wide else "fails"
        names = ", ".join(sorted({kernel.name for kernel in test.kernels}))
        ran = f" It ran {names}." if names else ""
        said = f"In CPU emulation it {where} at wave {shown.wave}.{ran}\n{test.message}"
        failures.append(Failure(name=test.name, message=said))
    return tuple(failures)


def _warnings(emulation: Emulation) -> tuple[str, ...]:
    unreached = emulation.unreached if emulation.base and emulation.runs[-1].kernels else ()
    said = [f"No test reached the changed kernel {k.name} ({k.path}:{k.line})." for k in unreached]
    for run in emulation.runs:
        said += [f"Not emulated: {test.message}" for test in run.tests if test.not_emulated]
        said += run.warnings
    return tuple(dict.fromkeys(said))
