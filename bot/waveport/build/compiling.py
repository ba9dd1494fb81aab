"""Calls the compiler on the head and, where there is something to compare, on the base."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from waveport.build.diagnostics import Diagnostic, parse_errors
from waveport.build.recipe import Recipe
from waveport.build.sides import BuildSides
from waveport.build.toolchain import HipCompiler, cuda_on_hip
from waveport.codeobject.containers import Embedded, code_objects
from waveport.codeobject.model import Resources
from waveport.codeobject.span import BinaryError
from waveport.process import run_limited, scrubbed_environment

MEMORY_BYTES = 16 * 2**30

_MEMORY_TO_EXPECT = 2 * 2**30
_QUIET = ("-w", "-fno-caret-diagnostics", "-fno-color-diagnostics", "-fno-crash-diagnostics")
_WHOLE = ("-ferror-limit=100", "-fmacro-backtrace-limit=0", "-fmessage-length=0")
# A syntax check misses PTX and the LDS limit. With no id, both sides name a kernel alike.
_DEVICE = ("--cuda-device-only", "--no-gpu-bundle-output", "-fuse-cuid=none", "-c")
_HOST = ("--cuda-host-only", "-fsyntax-only")


@dataclass(frozen=True)
class CompilerOutput:
    errors: Sequence[Diagnostic] = ()
    kernels: dict[str, Resources] = field(default_factory=dict)
    trouble: str | None = None  # why the compiler gave no answer

    @property
    def clean(self) -> bool:
        return not self.errors and not self.trouble


@dataclass(frozen=True)
class Pair:
    recipe: Recipe
    target: str
    head: CompilerOutput
    base: CompilerOutput | None  # None: the file is new, or there was nothing to compare


class Compiling:
    def __init__(self, compiler: HipCompiler, sides: BuildSides, work: Path, seconds: int) -> None:
        self._compiler = compiler
        self._sides = sides
        self._work = work / "objects"
        self._work.mkdir()
        self._cuda_names = cuda_on_hip(self._work)
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def all_of(self, recipes: Sequence[Recipe], targets: Sequence[str]) -> list[Pair]:
        """Raises `GitError` if the base cannot be copied."""
        if any(self._sides.base_path(recipe.path) for recipe in recipes):
            _ = self._sides.base_top  # once, before any thread asks
        fit = psutil.virtual_memory().available // _MEMORY_TO_EXPECT
        with ThreadPoolExecutor(max(1, min(os.cpu_count() or 1, fit))) as pool:
            try:
                jobs = [
                    pool.submit(self._pair, recipe, target, host=target == targets[0])
                    for recipe in recipes
                    for target in targets
                ]
                return [job.result() for job in jobs]
            except BaseException:  # a cancelled run must not wait for its compilers
                self._stop()
                raise

    def _stop(self) -> None:
        self._end = 0
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if any(str(self._work) in word for word in process.cmdline()):
                    process.kill()

    def _pair(self, recipe: Recipe, target: str, *, host: bool) -> Pair:
        sides = self._sides
        head = self._side(recipe, target, sides.top, recipe.path, recipe.flags[target], host=host)
        old = sides.base_path(recipe.path)
        stopped_at_once = head.errors and head.errors[0].missing_header
        if old is None or head.trouble or stopped_at_once:
            return Pair(recipe, target, head, None)
        flags = list(self._in_base(recipe.base_flags[target]))
        base = self._side(recipe, target, sides.base_top, old, flags, host=host and not head.clean)
        return Pair(recipe, target, head, base)

    def _in_base(self, flags: Sequence[str]) -> Iterator[str]:
        """What git does not hold, such as a folder of generated headers, stays where it is."""
        for flag in flags:
            before, top, path = flag.partition(str(self._sides.top))
            moved = f"{self._sides.base_top}{path}"
            inside = top and path[:1] in ("", "/")
            yield before + moved if inside and os.path.lexists(moved) else flag

    def _side(
        self, recipe: Recipe, target: str, top: Path, path: str, flags: Sequence[str], *, host: bool
    ) -> CompilerOutput:
        outcomes = []
        for with_cuda_names in recipe.with_cuda_names:
            command = self._compiler.hip_command(top / path, target)
            command += [*(self._cuda_names if with_cuda_names else ()), "-O3", *flags]
            outcome = self._call([*command, *_DEVICE], top)
            # Some errors show only where the host's half is compiled.
            if host and outcome.clean and not (other := self._call([*command, *_HOST], top)).clean:
                outcome = other
            if not outcome.errors:
                return outcome
            outcomes.append(outcome)
        # A missing header hides all that comes after it, so that attempt says least.
        return min(outcomes, key=lambda o: (bool(o.errors[-1].missing_header), len(o.errors)))

    def _call(self, command: list[str], top: Path) -> CompilerOutput:
        overdue = f"The build step reached its limit of {self._seconds:,} s (build.timeout)."
        if (left := self._end - time.monotonic()) <= 0:
            return CompilerOutput(trouble=overdue)
        folder = top / self._sides.root.relative_to(self._sides.top)
        with tempfile.TemporaryDirectory(dir=self._work) as scratch:
            output = Path(scratch, "output")
            try:
                finished = run_limited(
                    [*command, *_QUIET, *_WHOLE, "-o", str(output)],
                    timeout=left,
                    memory=MEMORY_BYTES,
                    environment=scrubbed_environment() | {"TMPDIR": scratch},
                    folder=folder if folder.is_dir() else top,
                )
            except (OSError, ValueError) as error:
                return CompilerOutput(trouble=f"The compiler cannot start: {error}.")
            if finished.timed_out:
                return CompilerOutput(trouble=overdue)
            if finished.out_of_memory:
                return CompilerOutput(
                    trouble=f"The compiler needed over {MEMORY_BYTES // 2**30} GiB."
                )
            if finished.returncode:
                return _failure(parse_errors(finished.output, top, folder), finished.returncode)
            return _kernels(output) if _DEVICE[0] in command else CompilerOutput()


def _failure(errors: list[Diagnostic], status: int) -> CompilerOutput:
    if of_the_code := [e for e in errors if e.trail or e.from_back_end or e.missing_header]:
        return CompilerOutput(of_the_code)
    said = errors[0].message if errors else f"it ended with status {status}"
    if said.startswith("undefined"):
        return CompilerOutput(trouble=f"It compiles, but cannot be linked alone: {said}.")
    return CompilerOutput(trouble=f"The compiler stopped before it judged the code: {said}.")


def _kernels(output: Path) -> CompilerOutput:
    try:
        objects = [found.object for found in code_objects(output) if isinstance(found, Embedded)]
    except BinaryError as error:
        return CompilerOutput(trouble=f"The compiler's output cannot be read: {error}.")
    return CompilerOutput(kernels={k.name: k.resources for each in objects for k in each.kernels})
