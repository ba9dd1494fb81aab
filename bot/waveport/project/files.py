"""The files of a tree, read in batches and once each."""

import re
from collections.abc import Iterable, Mapping

from waveport.cpp import guards
from waveport.cpp.conditions import Definition
from waveport.cpp.directives import Directives, Include, walk
from waveport.cpp.limits import UnanalysableError
from waveport.cpp.text import SourceFile
from waveport.findings import Skipped
from waveport.lazy import lazy
from waveport.trees.tree import Tree

SOURCE_SUFFIXES = (".cu", ".hip")
GPU_SUFFIXES = (*SOURCE_SUFFIXES, ".cuh")
HEADER_SUFFIXES = (
    ".h",
    ".hpp",
    ".hh",
    ".hxx",
    ".inl",
    ".inc",
    ".ipp",
    ".tpp",
    ".tcc",
    ".icc",
    ".cuinl",
)
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".c")

_MAY_INCLUDE = re.compile(rb"#[ \t]*include.*\n?")


def may_be_gpu_file(path: str) -> bool:
    return path.lower().endswith(GPU_SUFFIXES + HEADER_SUFFIXES)


def is_source(path: str) -> bool:
    """Whether a compiler is called on it, for the GPU or the host."""
    return path.lower().endswith(SOURCE_SUFFIXES + CPP_SUFFIXES)


def is_header(path: str) -> bool:
    return path.lower().endswith((".cuh", *HEADER_SUFFIXES))


def is_code(path: str) -> bool:
    return is_source(path) or is_header(path)


class Files:
    def __init__(self, tree: Tree) -> None:
        self.bytes_parsed = 0
        self.tree = tree
        self._contents: dict[str, bytes | Skipped] = {}
        self._directives: dict[str, Directives] = {}
        self._guards: dict[Directives, Mapping[str, Definition]] = {}
        self._configured: dict[tuple[str, str], Directives] = {}
        self._named: dict[str, list[tuple[str, bool]]] = {}

    @lazy
    def by_name(self) -> dict[str, list[str]]:
        named: dict[str, list[str]] = {}
        for path in self.tree.paths():
            named.setdefault(path.rpartition("/")[2], []).append(path)
        return named

    def load(self, paths: Iterable[str]) -> None:
        if missing := [path for path in dict.fromkeys(paths) if path not in self._contents]:
            self._contents.update(self.tree.read(missing))

    def content(self, path: str) -> bytes:
        self.load([path])
        content = self._contents[path]
        if isinstance(content, Skipped):
            raise UnanalysableError(content.reason)
        return content

    def content_or_empty(self, path: str) -> bytes:
        try:
            return self.content(path)
        except UnanalysableError:
            return b""

    def directives(self, path: str) -> Directives:
        if path not in self._directives:
            self._directives[path] = Directives(SourceFile(path, self.content(path)))
            self.bytes_parsed += len(self.content(path))
        return self._directives[path]

    def configured(self, template: str, text: str) -> Directives:
        """A header that the build writes. It stands for its template, line for line."""
        if (template, text) not in self._configured:
            content = text.encode(errors="replace")
            self._configured[template, text] = Directives(SourceFile(template, content))
        return self._configured[template, text]

    def named_headers(self, path: str) -> list[tuple[str, bool]]:
        """What the file includes in any branch, each with whether it stands in quotes."""
        if path not in self._named:
            content = self.content_or_empty(path)
            # Most includes stand at the top, so the rest of a file need not be read.
            end = max((line.end() for line in _MAY_INCLUDE.finditer(content)), default=0)
            try:
                read = self._directives.get(path) or Directives(SourceFile(path, content[:end]))
                nodes = read.nodes
            except UnanalysableError:
                nodes = []
            self._named[path] = [(n.name, n.quoted) for n in walk(nodes) if isinstance(n, Include)]
        return self._named[path]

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
