"""Compiles the kernels that an object left out, as they are launched, and keeps them."""

import fcntl
import os
import pickle
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waveport.cache import digest
from waveport.emulate.settings import Settings
from waveport.emulate.stand_ins.command_line import CommandLine

_PREFIX = "waveport_kernel."
_LISTED = re.compile(rb"waveport_kernel\.([\w.$]+)\0")
_LARGEST_BATCH = 24
_MOST_UNITS = 400


@dataclass(frozen=True)
class Unit:
    """A source, and all that the emulator needs to compile it."""

    source: Path
    line: CommandLine
    hip: bool
    first_flags: Sequence[str] = ()

    def name(self, settings: Settings) -> str:
        line = self.line
        options = line.macros, line.includes, line.forced_includes, line.standard, line.relocatable
        gpu = settings.identity, settings.target, settings.rocm, settings.macros
        return digest([gpu, self.source, self.hip, self.first_flags, options])[:24]


def remember(settings: Settings, unit: Unit, built: Path) -> None:
    """How to compile the kernels of an object, if it left them out."""
    if _PREFIX.encode() not in built.read_bytes():
        return
    path = Path(settings.cache, "emulate/units", unit.name(settings))
    path.parent.mkdir(exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_bytes(pickle.dumps((settings.macros, unit)))
    draft.replace(path)


def offer(settings: Settings, built: Path, files: Sequence[str]) -> None:
    """Tells this run's programs where the kernels of an object's present source are kept."""
    content = built.read_bytes()
    if (at := content.find(_PREFIX.encode())) < 0:
        return
    name = content[at - 25 : at - 1].decode()
    kept = Path(settings.cache, "emulate/kernels")
    folder = kept / digest([name, *(Path(file).read_bytes() for file in sorted(files))])
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "symbols").write_bytes(b"\n".join(sorted(set(_LISTED.findall(content)))))
    os.utime(folder)
    link = Path(settings.toolkit, "kernels", name)
    link.parent.mkdir(exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(folder)
    for old in sorted(kept.iterdir(), key=lambda each: each.stat().st_mtime)[:-_MOST_UNITS]:
        shutil.rmtree(old, ignore_errors=True)


def compile_kernels(settings: Settings, name: str, exported: str) -> None:
    """Raises `CompileError`. Why a kernel cannot be emulated is left for the program to read."""
    from waveport.emulate.stand_ins.compiling import NotEmulatedError, compile_unit

    folder = Path(settings.toolkit, "kernels", name)
    wanted = exported.removeprefix(_PREFIX)
    macros, unit = pickle.loads(Path(settings.cache, "emulate/units", name).read_bytes())
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _place(folder, wanted).exists():
            return
        symbols = _batch(folder, wanted)
        library = _place(folder, wanted).with_suffix(".so")
        try:
            compile_unit(settings, unit, library, macros=macros, kernels=symbols)
        except NotEmulatedError as error:
            library.with_suffix(".reason").write_text(str(error))
            return
        held = library.read_bytes()
        for symbol in (folder / "symbols").read_text().split():
            if symbol == wanted or f"{_PREFIX}{symbol}\0".encode() in held:
                _place(folder, symbol).unlink(missing_ok=True)
                _place(folder, symbol).symlink_to(library.name)


def _batch(folder: Path, wanted: str) -> list[str]:
    """The more a suite has launched, the likelier it is to launch those of similar names too."""
    symbols = (folder / "symbols").read_text().split()
    missing = [each for each in symbols if not _place(folder, each).exists()]
    size = min(_LARGEST_BATCH, 1 + (len(symbols) - len(missing)) // 3)
    at = missing.index(wanted)  # they are sorted
    missing = [each for _, each in sorted(enumerate(missing), key=lambda pair: abs(pair[0] - at))]
    return missing[:size]


def _place(folder: Path, symbol: str) -> Path:
    """As kernels.cpp names it."""
    number = 0
    for byte in f"{_PREFIX}{symbol}".encode():
        number = (number * 1000003 + byte) % 2**64
    return folder / str(number)
