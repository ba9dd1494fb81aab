"""The files that a check's build can read, found without a compiler."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from waveport.checks.table import Check
from waveport.vendors.hipnames import hip_header

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*(?:(["<])([^">\n\0]{1,250})[">]|([A-Za-z_]))')
_COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?')
_MAX_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Sources:
    main: Path
    folders: Sequence[Path]  # the include path, which ends with the folder of waveport.toml
    texts: dict[Path, str]  # the files that exist, by real path, in any preprocessor branch
    places: frozenset[Path]  # also where a header would be found if someone put it there
    sought: frozenset[str]  # the file names of headers that were looked for in the whole project
    complete: bool  # False where a macro or a flag chooses a file

    @cached_property
    def code(self) -> str:
        return "\n".join(map(without_comments, self.texts.values()))


def without_comments(text: str) -> str:
    """And without strings."""
    return _COMMENT_OR_STRING.sub(" ", text)


def find_sources(check: Check, root: Path) -> Sources:
    main = root.absolute() / check.source
    folders = [root.absolute() / folder for folder in (*check.include, ".")]
    flags = [flag for flags in check.flags.values() for flag in flags]
    complete = not any(
        flag.startswith(("-I", "-i", "-L", "--inc")) or flag[:1] != "-" for flag in flags
    )
    texts: dict[Path, str] = {}
    places: set[Path] = set()
    pending, headers = [main], _Headers(folders[-1])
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
        for bracket, spelled, macro in _INCLUDE.findall(content):
            complete &= not macro
            if not (name := os.fsdecode(spelled)):
                continue
            candidates = [folder / name for folder in (path.parent, *folders)]
            lost = bracket == b'"' and not any(map(os.path.isfile, candidates))
            if lost and (folder := headers.folder_of(name)):
                folders.insert(-1, folder)
                candidates.append(folder / name)
            pending += candidates
    return Sources(main, folders, texts, frozenset(places), frozenset(headers.sought), complete)


@dataclass(frozen=True)
class _Headers:
    root: Path
    sought: set[str] = field(default_factory=set)

    def folder_of(self, name: str) -> Path | None:
        """The one folder of the project in which `name` is found. A vendor's header has none."""
        if hip_header(name) or name.startswith("hip/"):
            return None
        self.sought.add(Path(name).name)
        found = [f for f in self._files.get(Path(name).name, ()) if f.endswith(f"/{name}")]
        return Path(found[0].removesuffix(name)) if len(found) == 1 else None

    @cached_property
    def _files(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for folder, subfolders, names in os.walk(self.root):
            subfolders[:] = [each for each in subfolders if not each.startswith(".")]
            if "pyvenv.cfg" in names:
                subfolders.clear()
            for name in names:
                by_name.setdefault(name, []).append(f"{folder}/{name}")
        return by_name
