"""Runs the command at one width, and judges that run."""

import os
import re
import signal
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from waveport.emulate.ctest import read_ctests
from waveport.emulate.journal import Journal
from waveport.emulate.outcome import Run, RunStatus, Test
from waveport.emulate.printed import against
from waveport.emulate.settings import RENAMED_BY_HIPIFY, Settings
from waveport.emulate.toolkit import Runtime, install_runtime, toolkit_environment, write_toolkit
from waveport.emulate.workspace import Contents, remove
from waveport.emulator import Gpu
from waveport.emulator.dialect import Macros
from waveport.emulator.outcome import BuildStoppedError, NotEmulated
from waveport.process import Finished, run_limited
from waveport.results import Status
from waveport.vendors import macros as vendor_macros

MOST_THREADS = 2**25
TEST_SECONDS = 300.0


class CannotRunError(Exception):
    """The command cannot be started, or the project cannot be copied."""


@dataclass(frozen=True)
class Request:
    command: Sequence[str]
    environment: Mapping[str, str]
    timeout: float = 3600
    prefix: Sequence[str] = ()  # what the command is started through
    most_threads: int = MOST_THREADS  # of one launch
    test_seconds: float = TEST_SECONDS  # of CPU time, for one test of pytest
    races: bool = True
    report: str | None = None  # a file in which the command lists its tests
    failures_in: Callable[[bytes], Mapping[str, str]] = lambda _: {}  # their messages, by name


@dataclass(frozen=True)
class Width:
    request: Request
    gpu: Gpu
    macros: Macros  # that the project's build for this GPU would add
    guessed: set[str]
    contents: Contents
    prefix: str  # of the command's folder
    folder: Path
    cache: Path

    @property
    def log(self) -> Path:
        return self.folder / "log"

    @property
    def copy(self) -> Path:
        return self.folder / "project" / (self.contents.root.name or "root")

    @property
    def report(self) -> Path | None:
        path = (self.copy / self.prefix / (self.request.report or "")).resolve()
        return path if path.is_file() and path.is_relative_to(self.copy) else None

    def run(self) -> Run:
        """A pass with a race stands only if the opposite order passes too."""
        try:
            runtime = install_runtime(self.gpu, self.cache)
        except BuildStoppedError as stopped:
            outcome = stopped.outcome
            why = outcome.reason if isinstance(outcome, NotEmulated) else outcome.output
            return Run(
                self.gpu.wave, "inconclusive", f"Nothing was emulated: {why}.", not_emulated=True
            )
        run, orders = self._attempt(runtime, "")
        if run.status != "passed" or not orders:
            return run
        again, _ = self._attempt(runtime, ",".join(sorted(orders)))
        if again.status == "passed" and not again.has_framework:
            again = against(run, again)
        # In reverse order, a block may wait for one that has yet to run.
        if again.status == "passed" or again.not_emulated:
            return run
        reason = f"It has a race, and passes in one order of threads only. {again.reason}"
        return replace(again, reason=reason, compiled=run.compiled, warnings=run.warnings)

    def _attempt(self, runtime: Runtime, order: str) -> tuple[Run, set[str]]:
        remove(self.folder)
        settings, request = self._settings(runtime), self.request
        toolkit = Path(settings.toolkit)
        Path(settings.state).mkdir(parents=True)
        self.log.touch()
        self.contents.copy_to(self.copy, toolkit)
        if self.report:  # one that was committed must not speak for this run
            self.report.unlink(missing_ok=True)
        write_toolkit(settings)
        environment = toolkit_environment(settings, request.environment) | {
            "PWD": os.fspath(self.copy / self.prefix),
            "TMPDIR": settings.state,
            "GIT_CEILING_DIRECTORIES": os.fspath(self.copy.parent),
            "WAVEPORT_BACKEND": "emulator",
            "WAVEPORT_WAVE": str(self.gpu.wave),
            "WAVEPORT_EMULATOR_LINES": "1",
            "WAVEPORT_EMULATOR_LOG": settings.log,
            "WAVEPORT_EMULATOR_MOST_THREADS": str(request.most_threads),
            "WAVEPORT_EMULATOR_ORDER": order,
            "WAVEPORT_EMULATOR_QUIET": "1",
            "WAVEPORT_EMULATOR_RACES": str(int(request.races)),
        }
        redirected = (
            self.contents.redirect(os.fsencode(w), self.copy, toolkit) for w in request.command
        )
        words = [*request.prefix, *map(os.fsdecode, redirected)]
        try:
            finished = run_limited(
                words,
                timeout=request.timeout,
                environment=environment,
                folder=self.copy / self.prefix,
            )
        except OSError as error:
            program = (*request.prefix, *request.command)[0]
            raise CannotRunError(f"{program} cannot start: {error.strerror}") from None
        finally:
            _end_strays(settings.state)
        journal = Journal(self.log, self.copy)
        return self._judged(finished, journal), journal.orders

    def _settings(self, runtime: Runtime) -> Settings:
        gpu, contents = self.gpu, self.contents
        platform = {"__HIP_PLATFORM_AMD__": "1"} if gpu.target else {}
        versions = vendor_macros.hip_macros(gpu.rocm) if gpu.target else vendor_macros.nvcc_macros()
        of_headers = {name: value for name, value in versions.items() if not name.startswith("__")}
        of_build = {name: value for name, value in self.macros.items() if name != RENAMED_BY_HIPIFY}
        scripts = [
            os.fspath(self.copy / path)
            for path in sorted(contents.files, key=lambda path: len(path.parts))
            if path.name == "setup.py" and _builds_with_torch(contents.root / path)
        ]
        return Settings(
            target=gpu.target.name if gpu.target else None,
            rocm=gpu.rocm,
            hip="{}.{}.0".format(*gpu.rocm) if gpu.target else None,
            cuda=None if gpu.target else "12.8",
            macros=dict(self.macros),
            host_macros={**platform, **of_headers, **of_build},
            guessed_macros=sorted(self.guessed),
            identity=runtime.identity,
            cache=os.fspath(self.cache),
            toolkit=os.fspath(self.folder / "toolkit"),
            runtime=os.fspath(runtime.library),
            host_includes=list(map(os.fspath, runtime.host_includes)),
            original=os.fspath(contents.root),
            copy=os.fspath(self.copy),
            state=os.fspath(self.folder / "state"),
            log=os.fspath(self.log),
            path=self.request.environment.get("PATH", os.defpath),
            setup_scripts=scripts,
            test_seconds=self.request.test_seconds,
        )

    def _judged(self, finished: Finished, journal: Journal) -> Run:
        output = journal.plain(finished.plain_output).rstrip()
        output = output.replace(f"{self.folder}/toolkit/bin/", "")
        output = output.replace(f"{self.folder}/toolkit", "$CUDA_HOME")
        passed = finished.returncode == 0
        if finished.timed_out:
            journal.note_time_limit()
        ctests = read_ctests(self.copy)
        tests = journal.tests(ctests, output, command_passed=passed)
        if self.report and not any(test.status is Status.FAILED for test in tests):
            failures = self.request.failures_in(self.report.read_bytes())
            excused = any(test.not_emulated for test in tests)
            tests += [
                Test(name, Status.FAILED, why) for name, why in failures.items() if not excused
            ]
        status, reason = self._status(finished, journal, tests, journal.build_error(output))
        warnings = journal.warnings
        if status == "inconclusive" or (status == "failed" and not self.gpu.target):
            warnings += self.contents.left_out
        return Run(
            self.gpu.wave,
            status,
            reason,
            tuple(sorted(journal.kernels)),
            tuple(tests),
            tuple(warnings),
            compiled=len(journal.said.get("compiling", ())),
            output=output,
            not_emulated=status == "inconclusive" and _lacks_only_a_model(journal),
            has_framework=journal.has_pytest or bool(ctests or self.report),
        )

    def _status(
        self, finished: Finished, journal: Journal, tests: list[Test], error: str
    ) -> tuple[RunStatus, str]:
        failed = sum(test.status is Status.FAILED for test in tests)
        ran = sum(test.status is not Status.SKIPPED for test in tests)
        if finished.timed_out:
            return (
                "inconclusive",
                f"It was stopped at its time limit of {self.request.timeout:g} s.",
            )
        unmodelled = journal.first("not-emulated")
        obstacle = f" Not emulated: {unmodelled}." if unmodelled else ""
        obstacle = f" A file does not build: {error}" if error else obstacle
        if not journal.kernels and not (failed and journal.first("refused", "fault")):
            ending = f" {_ending(finished)}" if finished.returncode else ""
            return "inconclusive", f"No kernel ran.{obstacle or ending}"
        if error:
            # Tests that fail for want of a library say nothing about its kernels.
            is_shown = any(test.status is Status.FAILED and test.kernels for test in tests)
            if not is_shown and (finished.returncode or journal.has_pytest):
                return "inconclusive", obstacle.strip()
        if failed:
            return "failed", f"{failed} of {ran} tests failed." if ran > 1 else "Its test failed."
        if stopped := journal.first("out-of-time"):
            return "inconclusive", f"A test did not end. {stopped}"
        if finished.returncode:
            was_cut_short = obstacle and not journal.has_pytest
            return (
                ("inconclusive", obstacle.strip())
                if was_cut_short
                else ("failed", _ending(finished))
            )
        if unknown := next((test for test in tests if test.status is Status.ERROR), None):
            return "inconclusive", f"There is no result of {unknown.name}. {unknown.message}"
        if tests and not any(test.status is Status.PASSED and test.kernels for test in tests):
            return "inconclusive", f"No test that ran a kernel came to its end.{obstacle}"
        return "passed", ""


def _end_strays(temporary_folder: str) -> None:
    """A compiler has a session of its own, and so outlives a command that is stopped."""
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR") == temporary_folder:
                process.kill()


def _builds_with_torch(script: Path) -> bool:
    return bool(re.search(rb"cpp_extension|CUDAExtension|CppExtension", script.read_bytes()))


def _lacks_only_a_model(journal: Journal) -> bool:
    return bool(journal.first("not-emulated")) and not journal.first("build-error")


def _ending(finished: Finished) -> str:
    if (number := -finished.returncode) > 0:
        return f"It was killed by signal {number} ({signal.strsignal(number)})."
    return f"It exited with status {finished.returncode}."
