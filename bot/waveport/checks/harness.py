"""Builds one check and runs its cases, each in a process of its own."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from waveport.cache import BuildCache
from waveport.checks.arrays import GUARD_BYTES, Array, Buffer
from waveport.checks.backends import Builder
from waveport.checks.driver import CANNOT_RUN, KERNEL_FAILED, Driver
from waveport.checks.knobs import Setting
from waveport.checks.options import Options
from waveport.checks.sources import Checkout, Sources
from waveport.checks.stopped import StoppedError, ending
from waveport.checks.table import Case, Check
from waveport.emulator import log
from waveport.process import Finished, run_limited, scrubbed_environment
from waveport.results import Status

MAX_GPU_BYTES = 64 * 2**30
MAX_EMULATED_BYTES = 2**30
_LEAST_REFERENCE_SECONDS = 15  # a limit that is meant for a kernel may not let Python start
_SPARE_MEMORY = 4 * 2**30
_MEMORY_PER_BYTE = 8  # for a reference's widened copies, or the emulator's search for races
# What ROCm's runtime says before it aborts for a kernel.
_GPU_FAULT = re.compile(
    r"Memory access fault|HSA_STATUS_ERROR_(?:MEMORY|ILLEGAL|EXCEPTION)|Device-side"
)


@dataclass
class Problem:
    """The inputs of one case, on disk, and the reference's answer once it is known."""

    folder: Path
    buffers: list[Buffer]
    values: Setting
    expected: dict[str, Array] | StoppedError | None = None


@dataclass
class Harness:
    check: Check
    checkout: Checkout
    work: Path  # temporary
    cache: Path
    options: Options
    _drivers: dict[object, Driver] = field(default_factory=dict)
    _programs: dict[object, Path | StoppedError] = field(default_factory=dict)
    _problems: dict[str, Problem] = field(default_factory=dict)

    @cached_property
    def sources(self) -> Sources:
        return Sources(self.check, self.checkout)

    @property
    def root(self) -> Path:
        return self.checkout.root

    def driver(self, builder: Builder, case: Case, setting: Setting) -> Driver:
        """It reads the project, which only one thread may do."""
        if (key := repr((builder.target, case, setting))) not in self._drivers:
            macros = self.sources.macros(builder.target)
            self._drivers[key] = Driver(self.check, self.sources, case, setting, macros)
            _ = self.sources.code, self.sources.paths, self.sources.compilation.generated_headers
        return self._drivers[key]

    def program(self, builder: Builder, case: Case, setting: Setting) -> list[str]:
        """The built program, then the case's values. Raises `StoppedError`, as all here do."""
        driver = self.driver(builder, case, setting)
        texts = driver.texts()
        key = (builder, *texts)
        if key not in self._programs:
            try:
                self._programs[key] = self._build(builder, texts, driver)
            except StoppedError as stopped:
                self._programs[key] = stopped
        if isinstance(built := self._programs[key], StoppedError):
            raise built
        return [str(built), *driver.values()]

    def problem(self, case: Case, setting: Setting) -> Problem:
        words = self._words_in_problem
        values = {**case, **{name: value for name, value in setting.items() if name in words}}
        if (key := repr(values)) not in self._problems:
            problem = Problem(self._new_folder(), self._buffers(values, MAX_GPU_BYTES), values)
            try:
                for buffer in problem.buffers:
                    buffer.write(problem.folder, values)
            except OSError as error:
                shutil.rmtree(problem.folder)
                reason = f"Its inputs cannot be written in {self.work.parent}: {error.strerror}."
                raise StoppedError(Status.ERROR, reason) from None
            self._problems[key] = problem
        return self._problems[key]

    @contextmanager
    def launched(
        self,
        builder: Builder,
        case: Case,
        setting: Setting,
        mode: Literal["run", "time"] = "run",
        order: str = "",
    ) -> Iterator[Path]:
        """Gives the folder that the program wrote, which is deleted afterwards.

        `order` names which of blocks, waves and lanes the emulator runs last to first.
        """
        if builder.wave:
            self._buffers({**case, **setting}, MAX_EMULATED_BYTES)
        program, *values = self.program(builder, case, setting)
        problem, folder = self.problem(case, setting), self._new_folder()
        try:
            command = [program, mode, str(problem.folder), str(folder), *values]
            if builder.wave:
                self._configure_emulator(folder, order)
            simulated = self.options.simulated and not builder.wave
            finished, abnormal_end = self._run(command, problem, self.check.timeout, simulated)
            finished = replace(finished, output=self.relative(finished.output))
            if simulated:
                _require_simulator(finished, abnormal_end)
            finished = builder.inspect(finished)
            if abnormal_end:
                reason, late = f"It {abnormal_end}.", finished.timed_out
                if late and builder.wave:
                    reason += " It hangs, or needs a smaller case or a longer `timeout`."
                raise StoppedError(Status.FAILED, reason, finished.output, timed_out=late)
            _require_success(finished)
            if mode == "run" and not all(_returned(each, folder) for each in problem.buffers):
                reason = "It exited before its outputs were written."
                raise StoppedError(Status.FAILED, reason, finished.output)
            yield folder
        except StoppedError as stopped:
            stopped.events = self.events(folder)
            raise
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def _configure_emulator(self, folder: Path, order: str) -> None:
        races = int(self.check.races)
        settings = {log.LOG: folder / "log", log.LINES: 1, log.RACES: races, log.ORDER: order}
        lines = "".join(f"{name}={value}\n" for name, value in settings.items())
        (folder / "settings").write_bytes(os.fsencode(lines))

    @staticmethod
    def events(folder: Path) -> list[log.Event]:
        """What the emulator logged in the folder of a launch."""
        return log.read_log(folder / "log")

    def relative(self, said: str) -> str:
        """With paths that start at the folder of waveport.toml."""
        for folder in (self.root.absolute(), self.root.resolve(), self.checkout.top):
            said = said.replace(f"{folder}/", "")
        return said

    def reference(self, case: Case, setting: Setting) -> dict[str, Array]:
        problem = self.problem(case, setting)
        if problem.expected is None:
            try:
                problem.expected = self._ask_reference(problem, case, setting)
            except StoppedError as stopped:
                problem.expected = stopped
        if isinstance(problem.expected, StoppedError):
            raise problem.expected
        return problem.expected

    def _ask_reference(self, problem: Problem, case: Case, setting: Setting) -> dict[str, Array]:
        file, _, function = (self.check.reference or "").rpartition(":")
        folder = problem.folder
        answers = {
            b.name: None if b.argument.compare == "dump" else f"{b.file(folder)}.npy"
            for b in problem.buffers
            if b.argument.out
        }
        request = {
            "file": str(self.root.absolute() / file),
            "function": function,
            "values": case,
            "knobs": setting,
            "arrays": {
                b.name: (str(b.file(folder)), b.argument.dtype, b.shape, GUARD_BYTES, b.size)
                for b in problem.buffers
            },
            "outputs": answers,
            "complaint": str(complaint := folder / "complaint"),
        }
        (folder / "request.json").write_text(json.dumps(request))
        script = Path(__file__).with_name("reference_child.py")
        command = [sys.executable, "-B", "-P", str(script), str(folder / "request.json")]
        timeout = max(self.check.timeout, _LEAST_REFERENCE_SECONDS)
        finished, abnormal_end = self._run(command, problem, timeout)
        if complaint.is_file():
            abnormal_end = f"failed: {complaint.read_text('utf-8', 'replace').rstrip('.')}"
        if not abnormal_end and not finished.returncode:
            with suppress(OSError, ValueError, EOFError):
                return {k: np.load(path, mmap_mode="r") for k, path in answers.items() if path}
        reason = f"The reference {abnormal_end or 'exited without an answer'}."
        raise StoppedError(Status.ERROR, reason, finished.output.replace(f"{self.root}/", ""))

    @cached_property
    def _words_in_problem(self) -> set[str]:
        """A knob that is not among them changes neither the inputs nor the reference's answer."""
        text = repr(self.check.args) + " seed "
        if self.check.reference:
            try:
                file = self.root / self.check.reference_file
                text += file.read_text(errors="replace")
            except OSError as error:
                reason = f"The reference {self.check.reference} cannot be read: {error.strerror}."
                raise StoppedError(Status.ERROR, reason) from None
        return set(re.findall(r"\w+", text))

    def _buffers(self, values: Setting, limit: int) -> list[Buffer]:
        buffers = []
        for index, (name, argument) in enumerate(self.check.args.items()):
            try:
                argument.range_for(values)
                buffers.append(Buffer(index, name, argument, argument.shape_for(values)))
            except ValueError as error:
                raise StoppedError(Status.ERROR, f"args.{name}: {error}.") from None
        if (size := sum(buffer.size for buffer in buffers)) > limit:
            place = "in emulation" if limit == MAX_EMULATED_BYTES else "on a GPU"
            taken = f"Its arguments take {size / 2**30:,.1f} GiB"
            raise StoppedError(Status.ERROR, f"{taken}; the limit {place} is {limit >> 30} GiB.")
        return buffers

    def _build(self, builder: Builder, texts: Sequence[str], driver: Driver) -> Path:
        if not os.path.isfile(self.sources.main) or not os.access(self.sources.main, os.R_OK):  # noqa: PTH113
            fault = "cannot be read" if os.path.lexists(self.sources.main) else "does not exist"
            raise StoppedError(Status.ERROR, f"The source {self.check.source} {fault}.")
        if '"' in str(self.sources.main):
            reason = "The path of its source holds a double quote, which a compiler cannot include."
            raise StoppedError(Status.ERROR, reason)
        folder = self._new_folder()
        source, output = folder / f"check.{'hip' if driver.is_hip else 'cu'}", folder / "check"
        flags: list[str] = []
        if builder.backend != "emulator":
            flags = [*driver.flags(), *self.check.flags.get(builder.backend, [])]

        def build() -> list[Path]:
            failures = []
            for text in texts:
                source.write_text(text, encoding="utf-8", errors="surrogateescape")
                try:
                    read = builder.build(source, output, self.sources, flags)
                except StoppedError as stopped:
                    if stopped.status is Status.SKIPPED:
                        raise
                    failures.append(stopped)
                else:
                    ours = folder.resolve()
                    named = (self.root / flag for flag in flags if flag[:1] != "-")
                    kept = (path for path in read if not path.resolve().is_relative_to(ours))
                    return [*kept, *named]
            raise failures[0]

        # A new header can take the place of one that was read before.
        headers = (
            self.sources.folders,
            self.sources.paths,
            self.sources.compilation.generated_headers,
        )
        recipe = (builder.identity, texts, headers, flags)
        BuildCache(self.cache / "programs").provide(recipe, output, build)
        return output

    def _run(
        self, command: list[str], problem: Problem, timeout: float, simulated: bool = False
    ) -> tuple[Finished, str | None]:
        size = sum(buffer.size for buffer in problem.buffers)
        gib = self.check.memory_gib
        memory = int(gib * 2**30) if gib else _SPARE_MEMORY + _MEMORY_PER_BYTE * size
        # A sandbox holds all that runs. A simulator takes only what was built for its GPU.
        if simulated or not self.options.simulated:
            command = [*self.options.prefix, *command]
        try:
            finished = run_limited(
                command,
                timeout=timeout,
                memory=memory,
                environment=scrubbed_environment(),
                folder=self.root,
            )
        except OSError as error:
            reason = f"{command[0]} cannot start: {error.strerror}."
            raise StoppedError(Status.ERROR, reason) from None
        return finished, ending(finished, timeout, memory)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))


def _require_simulator(finished: Finished, abnormal_end: str | None) -> None:
    """An end that neither the driver nor the GPU's runtime explains may be the simulator's own."""
    is_explained = finished.returncode in (0, KERNEL_FAILED, CANNOT_RUN)
    if not is_explained and not _GPU_FAULT.search(finished.output):
        how = abnormal_end or f"exited with status {finished.returncode}"
        reason = f"The simulator {how}, which does not show that the kernel is wrong."
        raise StoppedError(Status.ERROR, reason, finished.output, timed_out=finished.timed_out)


def _require_success(finished: Finished) -> None:
    status, output = finished.returncode, finished.output
    said = re.findall(r"^waveport: (.*?)\.?$", output, re.MULTILINE)
    if status in (KERNEL_FAILED, CANNOT_RUN) and said:
        raise StoppedError(Status.ERROR if status == CANNOT_RUN else Status.FAILED, f"{said[-1]}.")
    if status:
        raise StoppedError(Status.FAILED, f"It exited with status {status}.", output)


def _returned(buffer: Buffer, folder: Path) -> bool:
    file = buffer.file(folder)
    return file.is_file() and file.stat().st_size == buffer.returned_size()
