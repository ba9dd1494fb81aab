"""What a change touches beyond the C++ that is read: Triton kernels, and the GPU code's build."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterable, Iterator

from waveport.findings import Skipped
from waveport.policy import Policy
from waveport.project import globs
from waveport.project.buildfiles.reading import is_build_file
from waveport.project.files import SOURCE_SUFFIXES
from waveport.review.sides import ReviewSides, Side
from waveport.trees.change import ChangedFile

MAX_FILES = 300

_OTHER_BUILD_FILE = re.compile(
    r"meson\.build|BUILD(\.bazel)?|.*\.bzl|.*\.(h|hpp|cuh|H)\.(in|cmake)"
)
_NAMES_A_GPU = re.compile(rb"(?i)cuda|nvcc|rocm|(?<![a-z])hip|\.cu\b")
_JIT = re.compile(r"(?:^|triton\.|gluon\.)jit\b")


def _paths(files: Iterable[ChangedFile]) -> list[str]:
    return list(dict.fromkeys(p for file in files for p in (file.head_path, file.base_path) if p))


def _is_of_a_build(path: str) -> bool:
    return is_build_file(path) or bool(_OTHER_BUILD_FILE.fullmatch(posixpath.basename(path)))


def may_matter(path: str) -> bool:
    """Whether anything here would read the file."""
    return path.endswith(".py") or _is_of_a_build(path)


def triton_kernels(sides: ReviewSides) -> list[Skipped]:
    """One entry for each file in which the change touches some."""
    exclude = sides.head.project.policy.exclude
    written = (file.head_path or "" for file in sides.change.files)
    paths = [p for p in written if p.endswith(".py") and not globs.matches(p, exclude)]
    sides.head.load(paths[:MAX_FILES])
    found = []
    for path in paths[:MAX_FILES]:
        kernels = _kernels(sides.head.content(path))
        if names := [
            name for name, first, last in kernels if sides.diff_to(path).touches(first, last)
        ]:
            listed = ", ".join(names[:5]) + f" and {len(names) - 5} more" * (len(names) > 5)
            noun = "kernels" if len(names) > 1 else "kernel"
            found.append(
                Skipped(path, f"not checked, as waveport does not read Triton: {noun} {listed}")
            )
    return found


def _kernels(content: bytes) -> Iterator[tuple[str, int, int]]:
    if b"triton" not in content or b"jit" not in content:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(content)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            called = (getattr(each, "func", each) for each in node.decorator_list)
            if any(
                isinstance(e, ast.Name | ast.Attribute) and _JIT.search(ast.unparse(e))
                for e in called
            ):
                yield node.name, node.decorator_list[0].lineno, node.end_lineno or node.lineno


def gpu_build_files(sides: ReviewSides) -> list[str]:
    """The changed files that say how GPU code is built."""
    paths = [path for path in _paths(sides.change.files) if may_matter(path)][:MAX_FILES]
    return [p for p in paths if any(_builds_gpu_code(side, p) for side in (sides.head, sides.base))]


def _builds_gpu_code(side: Side, path: str) -> bool:
    if path not in side.tree.paths():
        return False
    if not _is_of_a_build(path):
        scripts = side.project.build_files.above("", "setup.py")
        return any(path in s.judged.scripts for s in scripts) and bool(
            _NAMES_A_GPU.search(side.content(path))
        )
    folder = path[: path.rfind("/") + 1]
    below = (each for each in side.tree.paths() if each.startswith(folder))
    return bool(_NAMES_A_GPU.search(side.content(path))) or any(
        p.lower().endswith(SOURCE_SUFFIXES) for p in below
    )


def in_runner_paths(files: Iterable[ChangedFile], policy: Policy) -> list[str]:
    return [path for path in _paths(files) if globs.matches(path, policy.runner_paths)]
