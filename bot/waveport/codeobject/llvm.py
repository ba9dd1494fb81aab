"""Finds LLVM's tools and runs them within limits, since what they read is untrusted."""

import os
import re
import resource
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from waveport.codeobject.span import MIB
from waveport.rocm import rocm_root

_MEMORY_BYTES = 2048 * MIB
_UNKNOWN_PROCESSOR = re.compile(
    rb"is not a recognized processor|unable to get target|can't find target"
)
_FIRST_RELEASE = {"gfx942": 17, "gfx950": 20}


class ToolError(Exception):
    """A tool is missing, too old, or failed. The message says what to do."""


@dataclass(frozen=True)
class Ran:
    program: Path
    returncode: int | None  # None: it was stopped at the time limit
    output: IO[bytes]
    errors: IO[bytes]

    def failure(self) -> ToolError:
        said = self.errors.readline(300).decode(errors="replace").strip()
        reason = "took too long" if self.returncode is None else f"failed: {said or 'it crashed'}"
        return ToolError(f"{self.program.name} {reason}")


def programs(tool: str) -> list[Path]:
    """Beside HIPCXX, then ROCm's, then on PATH with the newest version suffix first."""
    compiler = shutil.which(os.environ.get("HIPCXX") or "")
    own = [Path(compiler).resolve().parent] if compiler else []
    own += rocm_root() / "lib/llvm/bin", rocm_root() / "llvm/bin"
    found: list[Path] = []
    for folders in (own, [Path(folder) for folder in os.get_exec_path() if folder]):
        releases = {
            path: int(named[1] or 0)
            for folder in folders
            for path in folder.glob(f"{tool}*")
            if (named := re.fullmatch(rf"{re.escape(tool)}(?:-(\d+))?", path.name))
            and shutil.which(path)
        }
        found += sorted(releases, key=lambda path: -releases[path])
    distinct: dict[Path, Path] = {}
    for path in found:
        distinct.setdefault(path.resolve(), path.absolute())
    return list(distinct.values())


@contextmanager
def run(program: Path, arguments: Sequence[str], given: bytes, seconds: float) -> Iterator[Ran]:
    """`given` is its standard input, and also the file "input" in its working directory."""
    with (
        tempfile.TemporaryDirectory(prefix="waveport-") as folder,
        Path(folder, "input").open("w+b") as source,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        source.write(given)
        source.seek(0)
        source.flush()
        environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1", "DEBUGINFOD_URLS": ""}
        try:
            process = subprocess.Popen(
                [program, *arguments],
                cwd=folder,
                env=environment,
                stdin=source,
                stdout=output,
                stderr=errors,
            )
        except OSError as error:
            raise ToolError(f"{program} does not start: {error.strerror}") from None
        returncode = None
        try:
            with suppress(OSError, AttributeError):  # it has ended, or this is not Linux
                resource.prlimit(process.pid, resource.RLIMIT_DATA, (_MEMORY_BYTES,) * 2)
                resource.prlimit(
                    process.pid, resource.RLIMIT_FSIZE, (16 * MIB + 200 * len(given),) * 2
                )
            with suppress(subprocess.TimeoutExpired):
                returncode = process.wait(seconds)
        finally:
            process.kill()
            process.wait()
        output.seek(0)
        errors.seek(0)
        yield Ran(program, returncode, output, errors)


@contextmanager
def run_for(processor: str, tool: str, arguments: Sequence[str], given: bytes) -> Iterator[Ran]:
    """Runs the first copy of `tool` that knows `processor`."""
    candidates = programs(tool)
    for program in candidates:
        seconds = 60 + 10 * len(given) / MIB
        with run(program, [f"--mcpu={processor}", *arguments], given, seconds) as ran:
            if not _UNKNOWN_PROCESSOR.search(ran.errors.read(4096)):
                ran.errors.seek(0)
                yield ran
                return
    release = _FIRST_RELEASE.get(processor)
    wanted = f"LLVM {release} or newer" if release else "a newer LLVM" if candidates else "LLVM"
    problem = f"{candidates[0]} does not know {processor}" if candidates else f"no {tool} was found"
    raise ToolError(f"{problem}: put {wanted} on PATH, or set ROCM_PATH to a ROCm that has it")
