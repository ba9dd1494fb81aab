"""Runs one `[[command]]`, and judges it by its exit status and the reports it wrote."""

import os
import signal
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO, TypeVar

from waveport.process import Finished, run_limited, scrubbed_environment
from waveport.results import (
    MAX_BENCHMARKS,
    MAX_FAILURES,
    OUTPUT_CHARACTERS,
    Backend,
    Entry,
    Status,
    Tally,
)
from waveport.runner.declared import Command
from waveport.runner.google_benchmark import BenchmarkReport, read_benchmarks
from waveport.runner.junit import JunitReport, read_junit

MAX_REPORT_BYTES = 64 * 2**20

_Report = TypeVar("_Report")


def run_command(
    command: Command, root: Path, backend: Backend, prefix: Sequence[str] = ()
) -> Entry:
    def cannot_run(reason: str) -> Entry:
        return Entry(name=command.name, status=Status.ERROR, reason=reason)

    for name in filter(None, (command.junit, command.benchmark_json)):
        try:  # a report left by an earlier run, or committed, must not speak for this one
            _report_path(root, name).unlink(missing_ok=True)
        except (OSError, ValueError) as error:
            return cannot_run(f"The old {name} cannot be removed: {_cause(error)}.")
    environment = scrubbed_environment(command.pass_env) | command.env
    arguments = [*prefix, *command.run]
    try:
        finished = run_limited(
            arguments,
            timeout=command.timeout,
            environment=environment | {"WAVEPORT_BACKEND": backend},
            folder=root,
        )
    except OSError as error:
        return cannot_run(f"{arguments[0]} cannot start: {_cause(error)}.")

    faults: list[str] = []
    junit = _read_report(root, command.junit, read_junit, faults)
    timed = _read_report(root, command.benchmark_json, read_benchmarks, faults)
    status, reason = _judged(command, finished, junit, timed, faults)

    tests = junit.tests if junit else None
    if not (command.junit or command.benchmark_json or finished.timed_out):
        tests = Tally(passed=1) if status is Status.PASSED else Tally(failed=1)
    failures = (junit.failures if junit else ()) + (timed.failures if timed else ())
    benchmarks = timed.benchmarks if timed and backend != "emulator" else ()  # no GPU, no timings
    output = "" if status is Status.PASSED else finished.plain_output.rstrip()
    return Entry(
        name=command.name,
        status=status,
        reason=reason,
        seconds=None if backend == "emulator" else round(finished.seconds, 3),
        tests=tests,
        failures=failures[:MAX_FAILURES],
        benchmarks=benchmarks[:MAX_BENCHMARKS],
        benchmarks_left_out=len(benchmarks[MAX_BENCHMARKS:]),
        output=output[-OUTPUT_CHARACTERS:],
    )


def _judged(
    command: Command,
    finished: Finished,
    junit: JunitReport | None,
    timed: BenchmarkReport | None,
    faults: list[str],
) -> tuple[Status, str]:
    if finished.timed_out:
        return Status.ERROR, f"It was stopped at its time limit of {command.timeout:g} s."
    if junit and junit.tests.failed:
        return Status.FAILED, f"{junit.tests.failed} of {junit.tests.ran} tests failed."
    if timed and timed.failures:
        total = len(timed.failures) + len(timed.benchmarks)
        return Status.FAILED, f"{len(timed.failures)} of {total} benchmarks reported an error."
    if finished.returncode < 0:
        number = -finished.returncode
        return Status.FAILED, f"It was killed by signal {number} ({signal.strsignal(number)})."
    if junit and not junit.tests.ran:
        skipped = f": {junit.tests.skipped} skipped" if junit.tests.skipped else ""
        return Status.ERROR, f"It ran no test{skipped}."
    if finished.returncode:
        return Status.FAILED, " ".join([f"It exited with status {finished.returncode}.", *faults])
    if faults:
        return Status.ERROR, " ".join(faults)
    if timed and not timed.benchmarks:
        return Status.ERROR, "It ran no benchmark."
    return Status.PASSED, ""


def _read_report(
    root: Path, name: str | None, read: Callable[[BinaryIO], _Report], faults: list[str]
) -> _Report | None:
    if name is None:
        return None
    try:
        path = _report_path(root, name)
        if not path.is_file():
            faults.append(f"It did not write {name}.")
            return None
        if path.stat().st_size > MAX_REPORT_BYTES:
            raise ValueError(f"it is larger than {MAX_REPORT_BYTES // 2**20} MiB")
        with path.open("rb") as file:
            return read(file)
    except (OSError, ValueError) as error:
        faults.append(f"{name} cannot be read: {_cause(error)}.")
        return None


def _report_path(root: Path, name: str) -> Path:
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root.resolve()):
        raise ValueError("it is a link that leads out of the project")
    return path


def _cause(error: OSError | ValueError) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
