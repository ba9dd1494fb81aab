"""compile_commands.json: how the project's own build compiles each GPU source."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from waveport.findings import Skipped
from waveport.lazy import lazy
from waveport.policy import Policy
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.flags import Flags, read_flags
from waveport.trees.folder import FolderTree
from waveport.trees.tree import Tree

FILE_NAME = "compile_commands.json"
MAX_BYTES = 256 * 2**20

_IN_BUILD_FOLDER = f"*build*/{FILE_NAME}"
_FOR_HIP = re.compile(r"(?:^|[\s/\"])(?:hipcc\b|-x\s*hip\b|--offload-arch=gfx|--amdgpu-target=)")


class CompileCommandsError(Exception):
    """The message says what is wrong with the file, without naming it."""


@dataclass(frozen=True)
class CompileCommand:
    """How one file is compiled."""

    words: Sequence[str]
    folder: str  # where the compiler ran
    for_hip: bool  # else for NVIDIA
    written_in: str  # where the project lay when the file was written
    tree: Tree

    @lazy
    def flags(self) -> Flags:
        return read_flags(
            self.words, self._located, for_hip=self.for_hip, option_file=self._option_file
        )

    def _located(self, flag: str, value: str) -> str | None:
        path = self._path(value)
        if flag == "-include":
            is_there = posixpath.isabs(value) or isinstance(self.tree.read([path])[path], bytes)
            return path if is_there else value  # the compiler looks for it on the include path
        is_toolkit = not self.for_hip and os.path.lexists(f"{path}/crt/host_config.h")
        return None if is_toolkit else path

    def _path(self, value: str) -> str:
        path = posixpath.normpath(posixpath.join(self.folder, value))
        if f"{path}/".startswith(f"{self.written_in}/"):
            return posixpath.relpath(path, self.written_in or "/")
        return path

    def _option_file(self, name: str) -> list[str]:
        """Without it, include folders are worked out as if there were no database."""
        path = self._path(name)
        content = self.tree.read([path])[path]
        try:
            return _words(os.fsdecode(content)) if isinstance(content, bytes) else []
        except CompileCommandsError:
            return []


class CompileCommands:
    """The entries for GPU code, by path in the tree. Raises `CompileCommandsError`."""

    def __init__(self, tree: Tree, path: str) -> None:
        self.path = path
        self.listed: dict[str, CompileCommand] = {}
        self._nearest: dict[str, CompileCommand | None] = {}
        top = str(tree.root.resolve()) if isinstance(tree, FolderTree) else ""
        home = posixpath.dirname(posixpath.join(top or "/", path))
        for number, entry in enumerate(_entries(tree, path), 1):
            line, folder, name = _parts(entry, number)
            text = line if isinstance(line, str) else " ".join(line)
            for_hip = bool(_FOR_HIP.search(text)) or name.lower().endswith(".hip")
            if not for_hip and not name.lower().endswith(SOURCE_SUFFIXES):
                continue
            folder = posixpath.join(home, folder)
            whole = posixpath.normpath(posixpath.join(folder, name))
            if (source := _in_project(whole, top, tree.paths())) is None:
                continue
            if source not in self.listed or for_hip > self.listed[source].for_hip:
                written_in = whole.removesuffix(source).rstrip("/")
                command = CompileCommand(_words(line), folder, for_hip, written_in, tree)
                self.listed[source] = command

    def nearest(self, path: str) -> CompileCommand | None:
        """A new file is likely to be compiled as its neighbours are."""
        if path in self.listed:
            return self.listed[path]
        folder = posixpath.dirname(path)
        if folder not in self._nearest:
            shared = {other: len(posixpath.commonpath([folder, other])) for other in self.listed}
            best = max(shared, key=shared.__getitem__, default=None)
            self._nearest[folder] = self.listed[best] if best else None
        return self._nearest[folder]


def find_compile_commands(tree: Tree, policy: Policy) -> str | None:
    """Its path. On disk it is found even if git ignores it, as git mostly does."""
    if policy.compile_commands is not None:
        return posixpath.normpath(posixpath.join(policy.folder, policy.compile_commands))
    if isinstance(tree, FolderTree):
        root = tree.root / policy.folder
        places = (root / FILE_NAME, *sorted(root.glob(_IN_BUILD_FOLDER)))
        found = [place.relative_to(root).as_posix() for place in places if os.path.isfile(place)]  # noqa: PTH113 - it never raises
    else:
        named = (p for p in tree.paths() if p.endswith(FILE_NAME) and p.startswith(policy.folder))
        below = sorted(path.removeprefix(policy.folder) for path in named)
        found = [path for path in below if path == FILE_NAME]
        found += [p for p in below if p.count("/") == 1 and fnmatchcase(p, _IN_BUILD_FOLDER)]
    return policy.folder + found[0] if found else None


def _entries(tree: Tree, path: str) -> list[object]:
    large = FolderTree(tree.root, (), MAX_BYTES) if isinstance(tree, FolderTree) else tree
    content = large.read([path])[path]
    if isinstance(content, Skipped):
        raise CompileCommandsError(content.reason)
    try:
        entries = json.loads(content)
    except UnicodeDecodeError:
        raise CompileCommandsError("it is not UTF-8, as JSON requires") from None
    except (ValueError, RecursionError) as error:
        raise CompileCommandsError(f"it is not valid JSON: {error}") from None
    if not isinstance(entries, list):
        raise CompileCommandsError("it should hold a list of entries")
    return entries


def _parts(entry: object, number: int) -> tuple[str | list[str], str, str]:
    if isinstance(entry, dict):
        line = entry.get("arguments") or entry.get("command")
        folder, name = entry.get("directory", "."), entry.get("file")
        texts = [*(line if isinstance(line, list) else [line]), folder, name]
        if all(isinstance(text, str) and "\0" not in text for text in texts):
            assert isinstance(line, str | list)
            return line, folder, str(name)
    raise CompileCommandsError(
        f'entry {number} needs a "file", and a "command" or "arguments", as text'
    )


def _words(line: str | Sequence[str]) -> list[str]:
    if not isinstance(line, str):
        return list(line)
    try:
        return shlex.split(line) if re.search(r"""["'\\]""", line) else line.split()
    except ValueError as error:
        raise CompileCommandsError(f"a command cannot be read: {str(error).lower()}") from None


def _in_project(whole: str, top: str, paths: Collection[str]) -> str | None:
    """By its longest ending, as the file may have been written on another machine."""
    if top and whole.startswith(f"{top}/"):
        endings = [whole.removeprefix(f"{top}/")]
    else:
        parts = whole.split("/")
        endings = ["/".join(parts[start:]) for start in range(1, len(parts))]
    return next((ending for ending in endings if ending in paths), None)
