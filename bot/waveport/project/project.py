"""A tree as the scanner sees it: which files hold GPU code, and how an AMD build reaches them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.outline import FunctionSpan, Outline
from waveport.cpp.preprocessor import Arms
from waveport.cpp.symbols import Symbols
from waveport.findings import Skipped
from waveport.lazy import lazy
from waveport.policy import Policy
from waveport.project import cmake
from waveport.project.built import Answer, Built
from waveport.project.compilation import Compilation
from waveport.project.files import GPU_SUFFIXES, SOURCE_SUFFIXES, may_be_gpu_file
from waveport.project.flags import NO_FLAGS, Flags
from waveport.project.includes import IncludeGraph
from waveport.project.passes import Passes
from waveport.project.scripts import Scripts
from waveport.project.statements import Statements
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
    def __init__(self, tree: Tree, policy: Policy, like: "Project | None" = None) -> None:
        """`like` is another version of it, whose compile_commands.json holds for this one too."""
        self.tree = tree
        self.policy = policy
        self.statements: Statements = like.statements if like else Statements(tree, policy)
        self.files = self.includes = IncludeGraph(tree, self.statements)
        self.scripts = Scripts(tree)
        self._passes = Passes(self.files)
        self._reached: dict[str, frozenset[str]] = {}

    def compilation(
        self, path: str, target: Target | None = None, extra: Flags = NO_FLAGS
    ) -> Compilation:
        """For the first target, unless one is given. `extra` comes after what the project says."""
        return Compilation(self, path, target or self.policy.targets[0], extra)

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

    def passes(
        self,
        path: str,
        target: Target,
        deadline: Deadline,
        root: str | None = None,
        arms: Arms = frozenset(),
    ) -> tuple[Symbols, Symbols | None]:
        """The device pass and, if it differs, the host pass: alone, or as included by `root`."""
        return self._passes.of(path, self.compilation(root or path, target), deadline, arms)

    def release(self, path: str) -> None:
        self._passes.release(path)

    def outline(self, path: str) -> Outline | Skipped:
        try:
            device, host = self.passes(path, self.policy.targets[0], Deadline())
            view = device.main
            found = [f for f in view.functions if device.kind(f) != "host"]
            found += [f for f in (host or device).main.functions if device.kind(f) == "host"]
            functions = tuple(
                FunctionSpan(f.name, device.kind(f), f.span.line, view.file.line_of(f.span.end - 1))
                for f in sorted(found, key=lambda function: function.span.start)
            )
        except (UnanalysableError, RecursionError) as error:
            return skipped(path, error)
        named = device.preprocessor.inclusions[path].includes
        includes = tuple((include.name, include.span.line) for include in named)
        ignores = tuple((ignore.line, ignore.text) for ignore in view.file.ignores)
        return Outline(view.live, functions, includes, ignores)

    def built(self, path: str) -> Built:
        """Whether an AMD build compiles `path`."""
        if (command := self.statements.commands.get(path)) and command.for_hip:
            where = self.statements.compile_commands_path
            return Built(Answer.YES, f"{where} compiles it as HIP", where)
        if reason := self._why_nvidia_only(path):
            return Built(Answer.NO, reason)
        return Built(Answer.UNKNOWN, "nothing says that it is for NVIDIA alone")

    def nvidia_only(self, path: str) -> str | None:
        """Why no AMD build compiles `path`, where the project itself says so."""
        built = self.built(path)
        return built.reason if built.answer is Answer.NO else None

    def _why_nvidia_only(self, path: str) -> str | None:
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
            self._reached[root] = frozenset(self.compilation(root).walk.inclusions)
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


def skipped(path: str, error: UnanalysableError | RecursionError) -> Skipped:
    return Skipped(path, _NESTED_TOO_DEEPLY if isinstance(error, RecursionError) else str(error))
