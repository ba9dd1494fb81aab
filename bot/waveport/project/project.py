"""A tree as the scanner sees it: which files hold GPU code, and how an AMD build reaches them."""

import re
from collections.abc import Iterable, Iterator

from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.outline import FunctionSpan, Outline
from waveport.cpp.preprocessor import Arms
from waveport.cpp.symbols import Symbols
from waveport.findings import Skipped
from waveport.policy import Policy
from waveport.project.buildfiles.reading import BuildFiles
from waveport.project.built import Answer, Built
from waveport.project.compilation import Compilation
from waveport.project.files import CPP_SUFFIXES, is_source, may_be_gpu_file
from waveport.project.flags import NO_FLAGS, Flags
from waveport.project.globs import matches as is_excluded
from waveport.project.gpu_code import GpuCode
from waveport.project.includes import IncludeGraph
from waveport.project.judgement import Judgement, named_for_nvidia
from waveport.project.parsed import Parsed
from waveport.project.passes import Passes
from waveport.project.scripts import Scripts
from waveport.project.statements import Statements
from waveport.trees.tree import Tree
from waveport.vendors.targets import Target

__all__ = ["Project", "is_excluded", "may_be_gpu_file", "named_for_nvidia"]

# Build files with a suffix of C++, and the programs with which CMake probes a compiler.
_NOT_THE_PROJECTS_CODE = re.compile(
    r"(?i)(^|/)((dockerfile|containerfile|(gnu)?makefile)\.[^/]*$|make\.inc$|cmakefiles/)"
)
_NESTED_TOO_DEEPLY = "nested too deeply"


class Project:
    def __init__(
        self,
        tree: Tree,
        policy: Policy,
        like: "Project | None" = None,
        builds_alike: bool = False,
        parsed: Parsed | None = None,
    ) -> None:
        """`like` is another version of it, which lends its compile_commands.json and its parses."""
        self.tree = tree
        self.policy = policy
        self.includes: IncludeGraph = IncludeGraph(
            tree, self, like.files.parsed if like else parsed
        )
        self.files: IncludeGraph = self.includes
        self.build_files: BuildFiles = (
            like.build_files if like and builds_alike else BuildFiles(self.files)
        )
        self.statements: Statements = Statements(
            tree, policy, self.build_files, like.statements if like else None
        )
        self.scripts: Scripts = like.scripts if like and builds_alike else Scripts(tree)
        self._passes = Passes(self.files)
        self._gpu_code = GpuCode(self.includes)
        self._judgement = Judgement(self)

    def compilation(
        self, path: str, target: Target | None = None, extra: Flags = NO_FLAGS
    ) -> Compilation:
        """For the first target, unless one is given. `extra` comes after what the project says."""
        return Compilation(self, path, target or self.policy.targets[0], extra)

    def gpu_files(self, paths: Iterable[str]) -> list[str]:
        """Those with device code or runtime calls, and the headers that such files include."""
        return self._gpu_code.among(self._own_code(paths))

    def kernel_files(self, paths: Iterable[str]) -> list[str]:
        """Of the GPU files, the CUDA and HIP sources and the headers that hold GPU code."""
        own = self._own_code(paths)
        return self._gpu_code.holding([p for p in own if not p.lower().endswith(CPP_SUFFIXES)])

    def _own_code(self, paths: Iterable[str]) -> list[str]:
        excluded = self.policy.exclude
        own = (p for p in paths if may_be_gpu_file(p) and not is_excluded(p, excluded))
        return [path for path in own if not _NOT_THE_PROJECTS_CODE.search(path)]

    def passes(
        self, path: str, compilation: Compilation, deadline: Deadline, arms: Arms = frozenset()
    ) -> tuple[Symbols, Symbols | None]:
        """The device pass over `path` in this compilation and, if it differs, the host pass."""
        return self._passes.of(path, compilation, deadline, arms)

    def release(self, path: str) -> None:
        self._passes.release(path)

    def outline(self, path: str) -> Outline | Skipped:
        try:
            device, host = self.passes(path, self.compilation(path), Deadline())
            view = device.main
            found = [f for f in view.functions if device.kind(f) != "host"]
            found += [f for f in (host or device).main.functions if device.kind(f) == "host"]
            functions = tuple(
                FunctionSpan(f.name, device.kind(f), f.span.line, view.file.line_of(f.span.end - 1))
                for f in sorted(found, key=lambda function: function.span.start)
            )
        except (UnanalysableError, RecursionError) as error:
            return skipped(path, error)
        inclusion = device.preprocessor.inclusions[path]
        includes = tuple((include.name, include.span.line) for include in inclusion.includes)
        ignores = tuple((ignore.line, ignore.text) for ignore in view.file.ignores)
        return Outline(view, tuple(inclusion.definitions), functions, includes, ignores)

    def built(self, path: str) -> Built:
        """Whether an AMD build compiles `path`."""
        return self._judgement.built(path)

    def nvidia_only(self, path: str) -> str | None:
        """Why no AMD build compiles `path`, where the project itself says so."""
        built = self.built(path)
        return built.reason if built.answer is Answer.NO else None

    def amd_includers(self, path: str) -> Iterator[str]:
        """The files through which an AMD build reaches the header `path`."""
        return iter(()) if is_source(path) else self._judgement.amd_includers(path)


def skipped(path: str, error: UnanalysableError | RecursionError) -> Skipped:
    return Skipped(path, _NESTED_TOO_DEEPLY if isinstance(error, RecursionError) else str(error))
