"""The files of a tree, read in batches and once each."""

import re
from collections.abc import Iterable, Mapping

from waveport.cpp import guards
from waveport.cpp.conditions import Definition
from waveport.cpp.directives import Directives, Include
from waveport.cpp.limits import UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.text import SourceFile, mask, words_of
from waveport.findings import Skipped
from waveport.lazy import lazy
from waveport.project.parsed import Parsed
from waveport.trees.links import aliases
from waveport.trees.tree import Tree

SOURCE_SUFFIXES = (".cu", ".hip")
GPU_SUFFIXES = (*SOURCE_SUFFIXES, ".cuh")
HEADER_SUFFIXES = (
    *(".h", ".hpp", ".hh", ".hxx", ".h++", ".hp", ".hu", ".hcu", ".cuhpp", ".cuinl", ".cuda"),
    *(".inl", ".inc", ".ipp", ".icc", ".ixx", ".tpp", ".tcc", ".txx", ".impl", ".def"),
    *(".cu.in", ".cuh.in", ".hip.in"),
)
CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".cp", ".cppm", ".c")

_HIPS_NAME = re.compile(rb"hip[A-Z]")
_MAY_INCLUDE = re.compile(rb"#[ \t]*include.*\n?")


def may_be_gpu_file(path: str) -> bool:
    return path.lower().endswith(GPU_SUFFIXES + HEADER_SUFFIXES + CPP_SUFFIXES)


def is_source(path: str) -> bool:
    """Whether a compiler is called on it, for the GPU or the host."""
    return path.lower().endswith(SOURCE_SUFFIXES + CPP_SUFFIXES)


def is_header(path: str) -> bool:
    return path.lower().endswith((".cuh", *HEADER_SUFFIXES))


class Files:
    def __init__(self, tree: Tree, parsed: Parsed | None = None) -> None:
        self.parsed = parsed or Parsed()
        self.tree = tree
        self._contents: dict[str, bytes | Skipped] = {}
        self._configured: dict[tuple[str, str], Directives] = {}

    @lazy
    def aliases(self) -> Mapping[str, str]:
        return aliases(self.tree)

    def real(self, path: str) -> str:
        """The file that a link leads to, or else `path`."""
        return self.aliases.get(path, path)

    @lazy
    def by_name(self) -> dict[str, list[str]]:
        """With the names that links give."""
        named: dict[str, list[str]] = {}
        for path in (*self.tree.paths(), *self.aliases):
            named.setdefault(path.rpartition("/")[2], []).append(path)
        return named

    def load(self, paths: Iterable[str]) -> None:
        if missing := [path for path in dict.fromkeys(paths) if path not in self._contents]:
            self._contents.update(self.tree.read(missing))

    def content(self, path: str) -> bytes:
        if path not in self._contents:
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
        version, parsed = (path, self.content(path)), self.parsed
        if version not in parsed.directives:
            parsed.directives[version] = Directives(SourceFile(*version))
            parsed.bytes += len(version[1])
        return parsed.directives[version]

    def words(self, path: str) -> frozenset[str]:
        """Its identifiers, in any branch."""
        content = self.content_or_empty(path)
        if content not in self.parsed.words:
            self.parsed.words[content] = words_of(mask(content.decode("latin-1")))
            self.parsed.bytes += len(content) // 4
        return self.parsed.words[content]

    def configured(self, template: str, text: str) -> Directives:
        """A header that the build writes. It stands for its template, line for line."""
        if (template, text) not in self._configured:
            content = text.encode(errors="replace")
            self._configured[template, text] = Directives(SourceFile(template, content))
        return self._configured[template, text]

    def named_headers(self, path: str) -> list[tuple[str, bool]]:
        """What the file includes in any branch, each with whether it stands in quotes."""
        content, named = self.content_or_empty(path), self.parsed.named_headers
        if (path, content) not in named:
            # Most includes stand at the top, so the rest of a file need not be read.
            end = max((line.end() for line in _MAY_INCLUDE.finditer(content)), default=0)
            try:
                whole = self.parsed.directives.get((path, content))
                includes = (whole or Directives(SourceFile(path, content[:end]))).all(Include)
                named[path, content] = [(include.name, include.quoted) for include in includes]
            except UnanalysableError:
                named[path, content] = []
        return named[path, content]

    def macros(self, path: str) -> list[Macro]:
        """In any branch. A file that cannot be read has none."""
        try:
            return list(self.directives(path).all(Macro))
        except UnanalysableError:
            return []

    def mapped_to_hip(self, path: str) -> list[str]:
        """The names that it defines as one of HIP's."""
        macros = self.macros(path) if _HIPS_NAME.search(self.content_or_empty(path)) else ()
        return [each.name for each in macros if _HIPS_NAME.match(each.body.code.encode("latin-1"))]

    def guards(self, directives: Directives) -> Mapping[str, Definition]:
        if directives not in self.parsed.guards:
            self.parsed.guards[directives] = guards.guards_shown_by(directives)
        return self.parsed.guards[directives]
