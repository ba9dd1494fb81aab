"""The include graph: which file of the project an `#include` names, and who includes whom."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from waveport.cpp.conditions import Definition
from waveport.cpp.directives import Directives, Include
from waveport.cpp.limits import MAX_HEADERS, UnanalysableError
from waveport.lazy import lazy
from waveport.project.files import GPU_SUFFIXES, Files, is_source, may_be_gpu_file
from waveport.project.parsed import Parsed
from waveport.trees.tree import Tree
from waveport.vendors.libraries import library_of_header
from waveport.vendors.system_headers import is_system_header, is_toolkit_header

if TYPE_CHECKING:
    from waveport.project.project import Project

MAX_INDEXED_FILES = 5_000

_GPU_WORD = re.compile(r"(?i)cuda|hip|rocm|gpu")
_LEADING_DOTS = re.compile(r"^(\.\.?/)+")


class IncludeGraph(Files):
    def __init__(self, tree: Tree, project: "Project", parsed: Parsed | None) -> None:
        super().__init__(tree, parsed)
        self._project = project
        self._found: dict[tuple[object, ...], str | None] = {}
        self._guesses: dict[tuple[str, str], str | None] = {}
        self._included: dict[str, list[str]] = {}

    def find(self, includer: str, name: str, quoted: bool, folders: Sequence[str]) -> str | None:
        """The file to read for an include: where a compiler would look, else a guess."""
        if (key := (includer, name, quoted, *folders)) not in self._found:
            found = self.spelled(includer, name, quoted, folders)
            self._found[key] = found and self.real(found)
        return self._found[key]

    def spelled(self, includer: str, name: str, quoted: bool, folders: Sequence[str]) -> str | None:
        """As `find`, by the path that a compiler would take, which may lead through a link."""
        namesakes = self.by_name.get(name.rpartition("/")[2])
        if not namesakes or ("/" in name and library_of_header(name)):
            return None  # a vendor's library is never read, even where the project holds a copy
        for folder in (posixpath.dirname(includer), *folders) if quoted else folders:
            path = posixpath.normpath(posixpath.join(folder, name))
            if path in namesakes and (quoted or path != includer):
                return path
        # A project's copy of these is a stub for another platform, or would hide the real one.
        if is_system_header(name) or is_toolkit_header(name, quoted) or library_of_header(name):
            return None
        return self._guess(includer, name)

    def resolve(self, includer: str, name: str) -> str | None:
        """The project's file that `includer` means by `name`, even if it is a vendor's."""
        found = self.find(includer, name, True, self._project.statements.search_path(includer))
        found = found or (None if is_system_header(name) else self._guess(includer, name))
        return found and self.real(found)

    def _guess(self, includer: str, name: str) -> str | None:
        """The nearest file whose path ends in `name`."""
        if (includer, name) not in self._guesses:
            self._guesses[includer, name] = min(
                (path for path in self._ending_in(name) if path != includer),
                key=lambda path: (-len(posixpath.commonprefix([path, includer])), len(path), path),
                default=None,
            )
        return self._guesses[includer, name]

    def _ending_in(self, name: str) -> list[str]:
        suffix = "/" + _LEADING_DOTS.sub("", name)
        namesakes = self.by_name.get(name.rpartition("/")[2], ())
        return [path for path in namesakes if f"/{path}".endswith(suffix)]

    def header(self, include: Include) -> Directives | None:
        """As the file that holds `include` would find it, if it were compiled alone."""
        return Search(self, self._project.statements.search_path(include.span.file.path)).header(
            include
        )

    def included_by(self, path: str) -> list[str]:
        """The project's files that `path` may name, in any branch and any compilation."""
        if path not in self._included:
            named = self.named_headers(path)
            found = (each for name, quoted in named for each in self._meanings(path, name, quoted))
            self._included[path] = list(dict.fromkeys(found))
        return self._included[path]

    def _meanings(self, includer: str, name: str, quoted: bool) -> list[str]:
        """A header's includes are looked for on the path of whichever source includes it."""
        if not (namesakes := self.by_name.get(name.rpartition("/")[2])):
            return []
        found = self.find(includer, name, quoted, ())
        beside = posixpath.normpath(posixpath.join(includer, "..", name))
        if found and (len(namesakes) == 1 or (quoted and found == beside)):
            return [found]
        if own := self._project.statements.search_path(includer):
            found = self.find(includer, name, quoted, own)
        if own and is_source(includer):
            return [found] if found else []
        folders = (folder_for(path, name) for path in self._ending_in(name))
        stated = [
            folder for folder in folders if folder and self._project.statements.is_searched(folder)
        ]
        others = (self.find(includer, name, quoted, [folder]) for folder in stated)
        return [path for path in (found, *others) if path]

    def reached_by(self, paths: Collection[str], limit: int | None = None) -> list[str]:
        """These files and all that they may include, the nearest first.

        They are read in one batch for each level, since a batch may be a request to GitHub.
        """
        seen, level = dict.fromkeys(paths), list(paths)
        while level and (limit is None or len(seen) < len(paths) + limit):
            self.load(level)
            found = {header for path in level for header in self.included_by(path)}
            level = sorted(found - seen.keys())
            seen.update(dict.fromkeys(level))
        return list(seen)

    def load_with_headers(self, paths: Collection[str]) -> None:
        self.reached_by(paths, MAX_HEADERS)

    @lazy
    def indexed(self) -> list[str]:
        """The files whose includes are known. Past the limit, the likeliest to be for a GPU."""

        def rank(path: str) -> tuple[bool, bool, bool, str]:
            is_for_gpu = path.lower().endswith(GPU_SUFFIXES)
            return not is_for_gpu, not _GPU_WORD.search(path), is_source(path), path

        paths = sorted(filter(may_be_gpu_file, self.tree.paths()), key=rank)[:MAX_INDEXED_FILES]
        self.load(paths)
        return paths

    @lazy
    def _includers(self) -> dict[str, list[str]]:
        includers: dict[str, list[str]] = {}
        for path in self.indexed:
            for header in self.included_by(path):
                includers.setdefault(header, []).append(path)
        return includers

    def direct_includers(self, header: str) -> list[str]:
        return self._includers.get(header, [])

    def includers(self, headers: Iterable[str]) -> list[str]:
        """Every file that reaches one of `headers`, the nearest first."""
        starts = list(headers)
        order = list(starts)
        seen = set(order)
        for path in order:
            for includer in self.direct_includers(path):
                if includer not in seen:
                    seen.add(includer)
                    order.append(includer)
        return order[len(starts) :]


@dataclass(frozen=True)
class Search:
    """The project's headers, as one compilation finds them."""

    graph: IncludeGraph
    folders: Sequence[str]
    generated: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # see `Compilation`

    def header(self, include: Include) -> Directives | None:
        path = self.graph.find(include.span.file.path, include.name, include.quoted, self.folders)
        try:
            if (
                path is None
                and self.generated
                and (name := generated_name(self.generated, include.name))
            ):
                return self.graph.configured(*self.generated[name])
            return self.graph.directives(path) if path else None
        except UnanalysableError:
            return None  # what it would define stays unknown

    def guards(self, directives: Directives) -> Mapping[str, Definition]:
        return self.graph.guards(directives)


def generated_name(generated: Collection[str], name: str) -> str | None:
    ending = "/" + _LEADING_DOTS.sub("", name)
    return next((path for path in generated if path.endswith(ending)), None)


def folder_for(header: str, name: str) -> str | None:
    """The include folder in which `name` finds `header`."""
    if not f"/{header}".endswith(f"/{name}"):
        return None
    return header.removesuffix(name).rstrip("/") or "."
