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
from waveport.checks.sources import Sources
from waveport.checks.stopped import StoppedError, ending
from waveport.depfile import prerequisites
from waveport.process import Finished, run_limited, scrubbed_environment
from waveport.results import OUTPUT_CHARACTERS, Backend, Status
from waveport.vendors import hipnames
from waveport.vendors.targets import MI300X, TARGETS, Target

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
    def target(self) -> Target | None:
        """None for NVIDIA's GPUs."""

    @property
    def identity(self) -> str:
        """Changes whenever the same files could build into another program."""

    def build(
        self, source: Path, output: Path, sources: Sources, flags: Sequence[str]
    ) -> Sequence[Path]:
        """Returns the files that were read. Raises `StoppedError`."""

    def inspect(self, finished: Finished) -> Finished:
        """Takes out the back end's own lines. Raises `StoppedError` where they say how it ended."""


@dataclass(frozen=True)
class Emulated:
    gpu: emulator.Gpu
    cache: Path
    backend: Backend = "emulator"

    @property
    def wave(self) -> int:
        return self.gpu.wave

    @property
    def target(self) -> Target | None:
        return self.gpu.target

    @property
    def identity(self) -> str:
        return repr((emulator.identity(), self.gpu, *map(os.environ.get, _SEARCH_PATHS)))

    def build(
        self, source: Path, output: Path, sources: Sources, flags: Sequence[str]
    ) -> Sequence[Path]:
        built = emulator.build(
            source,
            output,
            gpu=self.gpu,
            cache=self.cache,
            includes=sources.folders,
            guessed=sources.guessed_folders(source.parent),
            hip=source.suffix == ".hip",
        )
        if isinstance(built, emulator.NotEmulated):
            raise StoppedError(Status.SKIPPED, sentence(built.reason))
        if isinstance(built, emulator.BuildFailed):
            raise _not_built("in the emulator", built.output, sources.checkout.root.absolute())
        return built.depends_on

    def inspect(self, finished: Finished) -> Finished:
        stop = emulator.why_stopped(finished.returncode, finished.output)
        if isinstance(stop, emulator.NotEmulated):
            raise StoppedError(Status.SKIPPED, sentence(stop.reason))
        if isinstance(stop, emulator.BuildFailed):
            reason = f"It does not build in the emulator: {stop.output}"
            raise StoppedError(Status.ERROR, sentence(reason))
        if stop:
            printed = re.sub(r"(?m)^waveport(?:-emulator)?: .*\n?", "", finished.output)
            reason = sentence(stop.reason)
            raise StoppedError(Status.FAILED, reason, printed, misbehaved=not stop.refused)
        return replace(finished, output=re.sub(r"\nwaveport-emulator: .*\n", "", finished.output))


@dataclass(frozen=True)
class Compiled:
    backend: Literal["hip", "cuda"]
    architecture: str
    links: bool = True  # else it only shows whether the compiler accepts the code
    wave: None = None

    @property
    def target(self) -> Target | None:
        if self.backend == "cuda":
            return None
        like = MI300X if self.architecture.startswith("gfx9") else TARGETS["gfx1100"]
        return TARGETS.get(self.architecture) or replace(like, name=self.architecture)

    @cached_property
    def _compiler(self) -> HipCompiler | CudaCompiler:
        try:
            return find_hip_compiler() if self.target else find_cuda_compiler()
        except ToolchainError as error:
            raise StoppedError(Status.ERROR, f"It cannot be built: {error}.") from None

    @cached_property
    def identity(self) -> str:
        version = self._call([str(self._compiler.program), "--version"], None).output
        names = Path(hipnames.__file__).with_suffix(".tsv").read_bytes()
        return repr((self, self._compiler, version, names, *map(os.environ.get, _SEARCH_PATHS)))

    def build(
        self, source: Path, output: Path, sources: Sources, flags: Sequence[str]
    ) -> Sequence[Path]:
        compiler, scratch, root = self._compiler, source.parent, sources.checkout.root.absolute()
        if isinstance(compiler, HipCompiler):
            command = compiler.command(source, self.architecture, scratch)
        else:
            command = compiler.command(source, self.architecture)
        rule = scratch / "dependencies"
        command += ["-O3", *(f"-I{folder}" for folder in sources.folders), "-MD", "-MF", str(rule)]
        after = "-idirafter" if self.target else "-Xcompiler=-idirafter"
        command += [f"{after}{folder}" for folder in sources.guessed_folders(scratch)]
        command += [*flags, *(compiler.link_flags() if self.links else ["-c"]), "-o", str(output)]
        finished = self._call(command, root)
        if abnormal_end := ending(finished, BUILD_SECONDS, BUILD_BYTES):
            raise StoppedError(Status.ERROR, f"The compiler {abnormal_end}.", finished.output)
        if finished.returncode or not rule.is_file():
            raise _not_built(f"for {self.architecture}", finished.output, root)
        return [root / name for name in prerequisites(os.fsdecode(rule.read_bytes()))]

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
    return StoppedError(
        Status.ERROR,
        sentence(f"It does not build {where}{cause}"),
        shown,
        lacks_header=bool(missing),
    )


def sentence(said: str) -> str:
    said = said.capitalize()[0] + said[1:] if re.match(r"[a-z]+ ", said) else said
    return said if said.endswith((".", "?")) else f"{said}."
