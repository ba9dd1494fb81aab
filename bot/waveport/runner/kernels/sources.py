"""The files that a check's build can read, found without a compiler."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from waveport.runner.kernels.table import Check

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*(?:["<]([^">\n\0]{1,250})[">]|([A-Za-z_]))')
_MAX_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Sources:
    main: Path
    folders: Sequence[Path]  # the include path
    texts: dict[Path, str]  # the files that exist, by real path, in any preprocessor branch
    places: frozenset[Path]  # also where a header would be found if someone put it there
    complete: bool  # False where a macro or a flag chooses a file

    @property
    def text(self) -> str:
        return "\n".join(self.texts.values())


def find_sources(check: Check, root: Path) -> Sources:
    main = root.absolute() / check.source
    folders = [root.absolute() / folder for folder in (*check.include, ".")]
    flags = [flag for flags in check.flags.values() for flag in flags]
    complete = not any(
        flag.startswith(("-I", "-i", "-L", "--inc")) or flag[:1] != "-" for flag in flags
    )
    texts: dict[Path, str] = {}
    places: set[Path] = set()
    pending = [main]
    while pending:
        path = pending.pop()
        real = Path(os.path.realpath(path))
        places |= {real, Path(os.path.normpath(path))}
        if real in texts or not os.path.isfile(real):  # noqa: PTH113 - it never raises
            continue
        try:
            with real.open("rb") as file:
                content = file.read(_MAX_BYTES)
        except OSError:
            continue  # the compiler will say so
        texts[real] = content.decode("latin-1")
        for name, macro in _INCLUDE.findall(content):
            complete &= not macro
            if name:
                pending += [folder / os.fsdecode(name) for folder in (path.parent, *folders)]
    return Sources(main, folders, texts, frozenset(places), complete)
