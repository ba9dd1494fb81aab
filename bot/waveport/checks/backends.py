"""The three back ends. They differ in how they build, and in nothing else."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, Protocol

from waveport import emulator
from waveport.build.toolchain import (
    CudaCompiler,
    HipCompiler,
    ToolchainError,
    find_cuda_compiler,
    find_hip_compiler,
)
from waveport.checks.stopped import StoppedError, ending
from waveport.process import Finished, run_limited, scrubbed_environment
from waveport.results import OUTPUT_CHARACTERS, Backend, Status
from waveport.vendors import hipnames

BUILD_SECONDS = 900
BUILD_BYTES = 16 * 2**30
_MISSING_HEADER = re.compile(r"error: (?:'(.+)' file not found|(.+): No such file or directory)")
_SEARCH_PATHS = ("CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH")


class Builder(Protocol):
    @property
    def backend(self) -> Backend: ...

    @property
    def wave(self) -> int | None:
        """The emulated width."""

    @property
    def for_amd(self) -> bool: ...

    @property
    def wavefront(self) -> int: ...

    @property
    def identity(self) -> str:
        """Changes whenever the same files could build into another program."""

    def build(
        self, source: Path, output: Path, includes: Sequence[Path], flags: Sequence[str]
    ) -> Sequence[Path]:
        """Returns the files that were read. Raises `StoppedError`."""

    def inspect(self, finished: Finished) -> Finished:
        """Takes out the back end's own lines. Raises `StoppedError` where they say how it ended."""


@dataclass(frozen=True)
class Emulated:
    wave: int
    cache: Path
    backend: Backend = "emulator"

    @property
    def for_amd(self) -> bool:
        return self.wave == 64

    @property
    def wavefront(self) -> int:
        return self.wave

    @property
    def identity(self) -> str:
        return repr((emulator.identity(), self.wave, *map(os.environ.get, _SEARCH_PATHS)))

    def build(
        self, source: Path, output: Path, includes: Sequence[Path], flags: Sequence[str]
    ) -> Sequence[Path]:
        built = emulator.build(
            source,
            output,
            wave=self.wave,
            cache=self.cache,
            includes=includes,
            hip=source.suffix == ".hip",
        )
        if isinstance(built, emulator.NotEmulated):
            raise StoppedError(Status.SKIPPED, _sentence(built.reason))
        if isinstance(built, emulator.BuildFailed):
            raise _not_built("in the emulator", built.output, includes[-1])
        return built.depends_on

    def inspect(self, finished: Finished) -> Finished:
        stop = emulator.why_stopped(finished.returncode, finished.output)
        if isinstance(stop, emulator.NotEmulated):
            raise StoppedError(Status.SKIPPED, _sentence(stop.reason))
        if stop:
            printed = re.sub(r"(?m)^waveport(?:-emulator)?: .*\n?", "", finished.output)
            reason = _sentence(stop.reason)
            raise StoppedError(Status.FAILED, reason, printed, misbehaved=not stop.refused)
        return replace(finished, output=re.sub(r"\nwaveport-emulator: .*\n", "", finished.output))


@dataclass(frozen=True)
class Compiled:
    backend: Literal["hip", "cuda"]
    architecture: str
    wave: None = None

    @property
    def for_amd(self) -> bool:
        return self.backend == "hip"

    @property
    def wavefront(self) -> int:
        return 64 if self.architecture.startswith("gfx9") else 32

    @cached_property
    def _compiler(self) -> HipCompiler | CudaCompiler:
        try:
            return find_hip_compiler() if self.for_amd else find_cuda_compiler()
        except ToolchainError as error:
            raise StoppedError(Status.ERROR, f"It cannot be built: {error}.") from None

    @cached_property
    def identity(self) -> str:
        version = self._call([str(self._compiler.program), "--version"], None).output
        names = Path(hipnames.__file__).with_suffix(".tsv").read_bytes()
        return repr((self, self._compiler, version, names, *map(os.environ.get, _SEARCH_PATHS)))

    def build(
        self, source: Path, output: Path, includes: Sequence[Path], flags: Sequence[str]
    ) -> Sequence[Path]:
        compiler, scratch = self._compiler, source.parent
        if isinstance(compiler, HipCompiler):
            command = compiler.command(source, self.architecture, scratch)
        else:
            command = compiler.command(source, self.architecture)
        rule = scratch / "dependencies"
        command += ["-O3", *(f"-I{folder}" for folder in includes), "-MD", "-MF", str(rule)]
        command += [*flags, *compiler.link_flags(), "-o", str(output)]
        finished = self._call(command, includes[-1])
        if abnormal_end := ending(finished, BUILD_SECONDS, BUILD_BYTES):
            raise StoppedError(Status.ERROR, f"The compiler {abnormal_end}.", finished.output)
        if finished.returncode or not rule.is_file():
            raise _not_built(f"for {self.architecture}", finished.output, includes[-1])
        # A Makefile rule: the target, then names in which a backslash keeps a space.
        names = re.findall(r"(?:\\.|[^\s\\])+", os.fsdecode(rule.read_bytes()).partition(": ")[2])
        return [includes[-1] / re.sub(r"\\(.)", r"\1", name) for name in names]

    def inspect(self, finished: Finished) -> Finished:
        return finished

    @staticmethod
    def _call(command: list[str], folder: Path | None) -> Finished:
        try:
            return run_limited(
                command,
                timeout=BUILD_SECONDS,
                memory=BUILD_BYTES,
                environment=scrubbed_environment(),
                folder=folder,
            )
        except OSError as error:
            reason = f"{command[0]} cannot start: {error.strerror}."
            raise StoppedError(Status.ERROR, reason) from None


def _not_built(where: str, output: str, root: Path) -> StoppedError:
    """Shows from the first error on: warnings come before it, and its consequences after."""
    output = output.replace(f"{root}/", "")
    first = re.search(r"^.*\berror(?: #[\w-]+)?: (.*)", output, re.MULTILINE)
    if missing := _MISSING_HEADER.search(first[0] if first else ""):
        header = missing[1] or missing[2]
        cause = f": {header} was not found. Install it, or name its folder in `include`"
    else:
        cause = f": {first[1].strip()[:200]}" if first else ""
    shown = output[first.start() if first else 0 :][:OUTPUT_CHARACTERS]
    return StoppedError(Status.ERROR, _sentence(f"It does not build {where}{cause}"), shown)


def _sentence(said: str) -> str:
    said = said.capitalize()[0] + said[1:] if re.match(r"[a-z]+ ", said) else said
    return said if said.endswith((".", "?")) else f"{said}."
