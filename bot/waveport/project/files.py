"""The files of a tree, read in batches and once each, and which of them includes which."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping

from waveport.cpp import guards
from waveport.cpp.conditions import Definition
from waveport.cpp.directives import Directives, Include
from waveport.cpp.limits import MAX_HEADERS, UnanalysableError
from waveport.cpp.text import SourceFile
from waveport.findings import Skipped
from waveport.lazy import lazy
from waveport.trees.tree import Tree
from waveport.vendors.libraries import library_of_header

SOURCE_SUFFIXES = (".cu", ".hip")
GPU_SUFFIXES = (*SOURCE_SUFFIXES, ".cuh")
HEADER_SUFFIXES = (".h", ".hpp", ".hh", ".hxx", ".inl", ".inc")
MAX_INDEXED_FILES = 5_000

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*(["<])([^">\n]{1,300})[">]')
# A project's copy of these is a stub for another platform, or would only hide the real one.
_TOOLKIT_HEADER = re.compile(r"hip/.*|cuda(_runtime(_api)?|_fp16|_bf16)?\.h|[a-z_]+")


def may_be_gpu_file(path: str) -> bool:
    return path.lower().endswith(GPU_SUFFIXES + HEADER_SUFFIXES)


class Files:
    def __init__(self, tree: Tree) -> None:
        self.bytes_parsed = 0
        self._tree = tree
        self._contents: dict[str, bytes | Skipped] = {}
        self._directives: dict[str, Directives] = {}
        self._guards: dict[Directives, Mapping[str, Definition]] = {}
        self._resolved: dict[tuple[str, str, bool], str | None] = {}
        self._included: dict[str, list[str]] = {}

    @lazy
    def by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for path in self._tree.paths():
            named.setdefault(path.rpartition("/")[2], []).append(path)
        return named

    def load(self, paths: Iterable[str]) -> None:
        if missing := [path for path in dict.fromkeys(paths) if path not in self._contents]:
            self._contents.update(self._tree.read(missing))

    def load_with_headers(self, paths: Collection[str]) -> None:
        """One batch per level of includes, since a batch may be a request to GitHub."""
        seen, level = set(paths), list(paths)
        while level and len(seen) < len(paths) + MAX_HEADERS:
            self.load(level)
            level = sorted({found for path in level for found in self.included_by(path)} - seen)
            seen.update(level)

    def content(self, path: str) -> bytes:
        self.load([path])
        content = self._contents[path]
        if isinstance(content, Skipped):
            raise UnanalysableError(content.reason)
        return content

    def directives(self, path: str) -> Directives:
        if path not in self._directives:
            self._directives[path] = Directives(SourceFile(path, self.content(path)))
            self.bytes_parsed += len(self.content(path))
        return self._directives[path]

    def forget(self, path: str) -> None:
        if directives := self._directives.pop(path, None):
            self._guards.pop(directives, None)

    def forget_all(self) -> None:
        self._directives.clear()
        self._guards.clear()
        self.bytes_parsed = 0

    def guards(self, directives: Directives) -> Mapping[str, Definition]:
        if directives not in self._guards:
            self._guards[directives] = guards.guards_shown_by(directives)
        return self._guards[directives]

    def header(self, include: Include) -> Directives | None:
        path = self._followed(include.span.file.path, include.name, include.quoted)
        try:
            return self.directives(path) if path else None
        except UnanalysableError:
            return None  # what it would define stays unknown

    def resolve(self, includer: str, name: str) -> str | None:
        """Beside the includer, else the nearest file whose path ends in `name`."""
        folder = posixpath.dirname(includer)
        namesakes = self.by_name.get(name.rpartition("/")[2], ())
        beside = posixpath.normpath(posixpath.join(folder, name))
        if beside in namesakes:
            return beside
        suffix = "/" + re.sub(r"^(\.\.?/)+", "", name)
        matching = [path for path in namesakes if f"/{path}".endswith(suffix) and path != includer]
        return min(
            matching,
            key=lambda path: (-len(posixpath.commonprefix([path, includer])), len(path), path),
            default=None,
        )

    def _followed(self, includer: str, name: str, quoted: bool) -> str | None:
        key = (includer, name, quoted)
        if key not in self._resolved:
            vendor = library_of_header(name) or (not quoted and _TOOLKIT_HEADER.fullmatch(name))
            found = None if vendor else self.resolve(includer, name)
            self._resolved[key] = found if quoted or found != includer else None
        return self._resolved[key]

    def included_by(self, path: str) -> list[str]:
        """The project's files that `path` names in any branch."""
        if path not in self._included:
            content = self._contents[path]
            named = _INCLUDE.findall(content) if isinstance(content, bytes) else []
            found = (
                self._followed(path, name.decode(errors="replace").replace("\\", "/"), mark == b'"')
                for mark, name in named
            )
            self._included[path] = [header for header in found if header]
        return self._included[path]

    @lazy
    def _includers(self) -> dict[str, list[str]]:
        candidates = [path for path in self._tree.paths() if may_be_gpu_file(path)]
        candidates.sort(key=lambda path: (not path.lower().endswith(GPU_SUFFIXES), path))
        self.load(candidates[:MAX_INDEXED_FILES])
        includers: dict[str, list[str]] = {}
        for path in candidates[:MAX_INDEXED_FILES]:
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
