"""The tree as a build file sees it: with absolute paths, folders and globs."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from waveport.lazy import lazy
from waveport.project.buildfiles.values import NEVER, UNDECIDED, UNKNOWN, Truth
from waveport.project.files import Files

ROOT = "/waveport/source"
BUILD = "/waveport/build"

Question = tuple[Literal["text", "glob", "kind", "real"], str]


def absolute(path: str, folder: str = ROOT) -> str:
    return posixpath.normpath(posixpath.join(folder, path))


def in_tree(path: str) -> str | None:
    """The tree's own name for an absolute path. The root is "."."""
    if UNKNOWN in path or not f"{path}/".startswith(f"{ROOT}/"):
        return None
    return path[len(ROOT) + 1 :] or "."


class Folders:
    def __init__(self, files: Files) -> None:
        self.files = files

    @lazy
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {ROOT: []}
        for path in (*self.files.tree.paths(), *self.files.aliases):
            folder, _, name = f"{ROOT}/{path}".rpartition("/")
            while folder not in children:
                children[folder] = [name]
                folder, _, name = folder.rpartition("/")
            children[folder].append(name)
        return children

    def answer(self, question: Question) -> object:
        kind, path = question
        own = in_tree(path)
        real = own and self.files.real(own)
        is_file = real in self.files.tree.paths()
        if kind == "real":
            return real
        if kind == "text":
            return self.files.content_or_empty(real) if real and is_file else None
        if kind == "kind":
            return "file" if is_file else "folder" if path in self._children else None
        parts = own.split("/") if own else ()
        return tuple(sorted(set(self._matches(ROOT, parts)))) if parts else ()

    def _matches(self, folder: str, parts: Sequence[str]) -> Iterator[str]:
        level = {folder}
        for part in parts:
            if part == "**":
                starts = tuple(f"{each}/" for each in level)
                level |= {each for each in self._children if each.startswith(starts)}
            else:
                names = ((each, name) for each in level for name in self._children.get(each, ()))
                level = {f"{each}/{name}" for each, name in names if fnmatchcase(name, part)}
        yield from level

    def agree_with(self, answers: Mapping[Question, object]) -> bool:
        """Whether an evaluation that was given `answers` would be given the same here."""
        read = (in_tree(path) for kind, path in answers if kind == "text")
        self.files.load(path for path in read if path and path in self.files.tree.paths())
        return all(self.answer(question) == answer for question, answer in answers.items())


class Disk:
    """It remembers every answer, which is all that an evaluation depends on."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self.answers: dict[Question, object] = {}

    def _ask(self, question: Question) -> object:
        if question not in self.answers:
            self.answers[question] = self._folders.answer(question)
        return self.answers[question]

    def content(self, path: str) -> bytes | None:
        content = self._ask(("text", path))
        return content if isinstance(content, bytes) else None

    def text(self, path: str) -> str | None:
        content = self.content(path)
        if content is None:
            return None
        return content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")

    def glob(self, pattern: str) -> tuple[str, ...]:
        """`**` stands for any number of folders."""
        found = self._ask(("glob", pattern))
        assert isinstance(found, tuple)
        return found

    def real(self, path: str) -> str | None:
        """The tree's own name for it, past any link."""
        real = self._ask(("real", path))
        return real if isinstance(real, str) else None

    def is_file(self, path: str) -> bool:
        return self._ask(("kind", path)) == "file"

    def is_folder(self, path: str) -> bool:
        return self._ask(("kind", path)) == "folder"

    def exists(self, path: str, kind: str | None = None) -> Truth:
        """What the tree lacks may be generated, or lie in a submodule."""
        if found := self._ask(("kind", path)):
            return Truth(True, True) if kind in (None, found) else NEVER
        return Truth(False) if in_tree(path) else UNDECIDED
