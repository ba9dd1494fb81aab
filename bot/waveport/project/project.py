"""A tree as the scanner sees it: which files hold GPU code, and how an AMD build reaches them."""

import gc
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from waveport.analysis.unit import Unit
from waveport.cpp import guards
from waveport.cpp.conditions import Definition
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.outline import FunctionSpan, Outline, PreprocessedFile
from waveport.cpp.preprocessor import Inclusion, Preprocessor
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import Range
from waveport.findings import Skipped
from waveport.lazy import lazy
from waveport.policy import Policy
from waveport.project import cmake
from waveport.project.files import GPU_SUFFIXES, SOURCE_SUFFIXES, Files, may_be_gpu_file
from waveport.trees.tree import Tree
from waveport.vendors.targets import Target

__all__ = ["Project", "is_excluded", "may_be_gpu_file", "named_for_nvidia"]

_GPU_CODE = re.compile(
    rb"__device__|__global__|threadIdx|<<<.*>>>|(?:WARP_?SIZE|[wW]arp_?[sS]ize)[ \t=]{1,20}32\b"
    rb'|#[ \t]*include[ \t]*["<](?:cuda|hip/|mma\.h|cub/|cutlass/|cute/|cublas|cudnn|nvml|cooperat)'
)
_NVIDIA_PATH = re.compile(
    r"(?<![a-z0-9])(?:sm_?(?:[7-9]\d|1[0-2]\d)a?|ampere|hopper|blackwell|cutlass|cudnn)(?![a-z0-9])",
    re.IGNORECASE,
)
_MOST_BYTES_KEPT = 20 * 2**20  # of text, whose model takes about six times that
_MOST_BUILD_FILES = 200
_MOST_INCLUDERS_TRIED = 40
_NESTED_TOO_DEEPLY = "nested too deeply"


@lru_cache(maxsize=256)
def _glob(pattern: str) -> re.Pattern[str]:
    """As in .gitignore: without a slash it matches at any depth, and a folder takes all in it."""
    trimmed = pattern.removeprefix("./").rstrip("/")
    meanings = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"(\*\*/)+\*\*+|\*{3,}", "**", trimmed))
    body = "".join(meanings.get(part) or re.escape(part) for part in parts).removeprefix("/")
    return re.compile(("" if "/" in trimmed else "(?:.*/)?") + body + "(?:/.*)?", re.DOTALL)


def is_excluded(path: str, globs: Iterable[str]) -> bool:
    return any(_glob(pattern).fullmatch(path) for pattern in globs)


def named_for_nvidia(path: str) -> str | None:
    named_for = _NVIDIA_PATH.search(path)
    return f"its path names {named_for[0]}" if named_for else None


class Project:
    def __init__(self, tree: Tree, policy: Policy) -> None:
        self.policy = policy
        self.files = Files(tree)
        self._views: dict[str, dict[tuple[Range, ...], PreprocessedFile]] = {}
        self._bytes_viewed = 0
        self._build_macros = guards.build_macros(policy)
        self._device_macros = {t: guards.device_pass_macros(t) for t in policy.targets}
        self._reached: dict[str, frozenset[str]] = {}

    def gpu_files(self, paths: Iterable[str]) -> list[str]:
        """A C++ header counts if it has device code or a warp's size, or includes a GPU header."""
        excluded = self.policy.exclude
        candidates = [p for p in paths if may_be_gpu_file(p) and not is_excluded(p, excluded)]
        headers = {path for path in candidates if not path.lower().endswith(GPU_SUFFIXES)}
        self.files.load(sorted(headers))
        return [path for path in candidates if path not in headers or self._holds_gpu_code(path)]

    def _holds_gpu_code(self, path: str) -> bool:
        try:
            content = self.files.content(path)
        except UnanalysableError:
            return False
        return bool(_GPU_CODE.search(content.replace(b"\0", b""))) or any(
            header.lower().endswith(GPU_SUFFIXES) for header in self.files.included_by(path)
        )

    def includers(self, headers: Collection[str], limit: int) -> tuple[list[str], int]:
        """At most `limit` GPU files that reach one of `headers`, and how many were left out."""
        found = self.gpu_files(self.files.includers(sorted(headers))) if headers else []
        return found[:limit], max(0, len(found) - limit)

    def unit(self, path: str, target: Target, deadline: Deadline, root: str | None = None) -> Unit:
        """`path` as it is compiled for `target`: alone, or as included by `root`."""
        device_macros = self._device_macros[target]
        device = self._preprocess(root or path, device_macros, deadline)
        host = None
        if not device.tested.isdisjoint(device_macros):
            host = self._preprocess(root or path, guards.HOST_PASS_MACROS, deadline)
        return Unit(
            self.files,
            self.policy,
            target,
            deadline,
            self._symbols(device, path, deadline),
            self._symbols(host, path, deadline) if host and path in host.inclusions else None,
        )

    def release(self, path: str) -> None:
        """Drops what only the scan of a source file needed. Headers stay, up to a limit."""
        if path.lower().endswith(SOURCE_SUFFIXES):
            self._views.pop(path, None)
            self.files.forget(path)
        if self.files.bytes_parsed + self._bytes_viewed > _MOST_BYTES_KEPT:
            self._views.clear()
            self._bytes_viewed = 0
            self.files.forget_all()
            gc.collect()  # a view and its functions refer to each other

    def outline(self, path: str) -> Outline | Skipped:
        try:
            unit = self.unit(path, self.policy.targets[0], Deadline())
            line_of = unit.file.line_of
            functions = tuple(
                FunctionSpan(f.name, unit.kind(f), f.span.line, line_of(f.span.end - 1))
                for f in unit.functions
            )
        except (UnanalysableError, RecursionError) as error:
            return skipped(path, error)
        includes = tuple((include.name, include.span.line) for include in unit.includes)
        ignores = tuple((ignore.line, ignore.text) for ignore in unit.file.ignores)
        return Outline(unit.view.live, functions, includes, ignores)

    def nvidia_only(self, path: str) -> str | None:
        """Why no AMD build compiles `path`, where the project itself says so."""
        if reason := named_for_nvidia(path) or self._listed_for_cuda_only(path):
            return reason
        if path.lower().endswith(SOURCE_SUFFIXES):
            return None
        includers = self._top_includers(path)
        if includers and next(self.amd_includers(path), None) is None:
            return "only code that is built for NVIDIA includes it"
        if not any(p.lower().endswith(SOURCE_SUFFIXES) for p in includers):  # or generated ones do
            beside = self._sources_by_folder.get(posixpath.dirname(path), ())
            if beside and all(map(self._listed_for_cuda_only, beside)):
                return "every source beside it is built for CUDA only"
        return None

    @lazy
    def _sources_by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for name, paths in self.files.by_name.items():
            for path in paths if name.lower().endswith(SOURCE_SUFFIXES) else ():
                folders.setdefault(posixpath.dirname(path), []).append(path)
        return folders

    def amd_includers(self, path: str) -> Iterator[str]:
        """The files through which an AMD build reaches the header `path`."""
        candidates = [p for p in self._top_includers(path) if not self._listed_for_cuda_only(p)]
        for includer in candidates[:_MOST_INCLUDERS_TRIED]:
            if path in self._reached_from(includer):
                yield includer
        if len(candidates) > _MOST_INCLUDERS_TRIED:
            yield path  # we cannot tell, so it stands for itself

    def _top_includers(self, path: str) -> list[str]:
        if path.lower().endswith(SOURCE_SUFFIXES):
            return []
        includers = self.files.includers([path])
        sources = [p for p in includers if p.lower().endswith(SOURCE_SUFFIXES)]
        return sources or [p for p in includers if not self.files.direct_includers(p)]

    def _reached_from(self, root: str) -> frozenset[str]:
        if root not in self._reached:
            macros = self._device_macros[self.policy.targets[0]]
            try:
                self._reached[root] = frozenset(
                    self._preprocess(root, macros, Deadline()).inclusions
                )
            except (UnanalysableError, RecursionError):
                self._reached[root] = frozenset()
            self.release(root)
        return self._reached[root]

    def _listed_for_cuda_only(self, path: str) -> str | None:
        listings = [
            (script, reachable)
            for listed, script, reachable in self._listings.get(posixpath.basename(path), ())
            if f"/{path}".endswith(f"/{listed}")
        ]
        if listings and not any(reachable for _, reachable in listings):
            return f"{listings[0][0]} builds it for CUDA only"
        return None

    @lazy
    def _listings(self) -> dict[str, list[tuple[str, str, bool]]]:
        """By file name: the path as listed, the CMake file, and whether an AMD build may see it."""
        by_name = self.files.by_name
        scripts = [p for name in by_name if name.endswith(".cmake") for p in by_name[name]]
        scripts += by_name.get("CMakeLists.txt", ())
        scripts = sorted(scripts, key=lambda path: (path.count("/"), path))[:_MOST_BUILD_FILES]
        self.files.load(scripts)
        listings: dict[str, list[tuple[str, str, bool]]] = {}
        for script in scripts:
            try:
                text = self.files.content(script).decode("latin-1")
            except UnanalysableError:
                continue
            callers = listings.get(posixpath.basename(script), ())
            runs = not callers or any(reachable for _, _, reachable in callers)
            for listed, reachable in cmake.listed_files(text).items() if ".c" in text else ():
                entry = (listed.lstrip("./"), script, runs and reachable)
                listings.setdefault(posixpath.basename(listed), []).append(entry)
        return listings

    def _preprocess(
        self, path: str, pass_macros: dict[str, Definition], deadline: Deadline
    ) -> Preprocessor:
        preprocessor = Preprocessor(self.files, self._build_macros | pass_macros, deadline)
        preprocessor.read(self.files.directives(path))
        return preprocessor

    def _symbols(self, preprocessor: Preprocessor, path: str, deadline: Deadline) -> Symbols:
        if path not in preprocessor.inclusions:  # the includer leaves it out for this target
            preprocessor.read(self.files.directives(path), certain=False)
        views = {
            name: self._view(inclusion, deadline)
            for name, inclusion in preprocessor.inclusions.items()
        }
        return Symbols(preprocessor, views, views[path])

    def _view(self, inclusion: Inclusion, deadline: Deadline) -> PreprocessedFile:
        views = self._views.setdefault(inclusion.directives.file.path, {})
        dead = tuple(inclusion.dead)
        if dead not in views:
            views[dead] = PreprocessedFile(inclusion.directives, dead, deadline)
            self._bytes_viewed += len(views[dead].live)
        return views[dead]


def skipped(path: str, error: UnanalysableError | RecursionError) -> Skipped:
    return Skipped(path, _NESTED_TOO_DEEPLY if isinstance(error, RecursionError) else str(error))
