"""Builds one source of any tree for AMD, such as a port that is not on disk yet."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from waveport.build.call import CompilerOutput
from waveport.build.compiling import Compiling
from waveport.build.diagnostics import Diagnostic, Extent
from waveport.build.invocation import Planner
from waveport.build.pytorch.hipify import HipifyError
from waveport.build.toolchain import HipCompiler
from waveport.cache import cache_folder
from waveport.cpp.text import Range
from waveport.findings import Edit
from waveport.project.compilation import Compilation, Translation
from waveport.project.project import Project
from waveport.trees.tree import Tree


def build_source(
    compiler: HipCompiler,
    project: Project,
    compilation: Compilation,
    *,
    translation: Translation | None = None,
    host: bool = True,
    seconds: int = 600,
) -> CompilerOutput:
    """Paths in the answer are the tree's. `translation` overrules what the project shows.

    It reads `project`, so call it from one thread.
    """
    with tempfile.TemporaryDirectory(prefix="waveport-") as scratch:
        work = Path(scratch).resolve()
        top, cache = work / "tree", cache_folder(work)
        planner = Planner(compiler, cache)
        if lacked := planner.lacks(compilation):
            return CompilerOutput(trouble=f"It needs {lacked[0].what}.", missing=lacked[0])
        wanted = [compilation.path, *compilation.headers, *compilation.stated.forced_includes]
        written = _write(project.tree, wanted, top)
        try:
            attempts = planner.attempts(compilation, top, top, translation=translation)
        except HipifyError as failure:
            return CompilerOutput(trouble=f"{failure}.")
        compiling = Compiling(compiler, cache, work, seconds)
        while True:
            outcome = compiling.best_of(attempts, host=host)
            # An include through a macro names a file that the include graph does not know.
            error = outcome.errors[-1] if outcome.errors else None
            name = error and error.trail and error.missing_header
            header = error and name and project.includes.resolve(error.trail[0].path, name)
            if not header or header in written:
                return outcome
            written |= _write(project.tree, project.includes.reached_by([header]), top) | {header}


def edits_of(error: Diagnostic, tree: Tree) -> list[Edit]:
    """The compiler's own fix for it. Empty if it has none, or if part of it lies outside."""
    edits = []
    for at, text in error.fix_its:
        if not (offsets := offsets_of(at, tree)):
            return []
        edits.append(Edit(at.path, *offsets, text.encode().decode("latin-1")))
    return edits


def offsets_of(at: Extent, tree: Tree) -> Range | None:
    """None for a place outside the tree."""
    content = tree.read([at.path])[at.path] if at.path in tree.paths() else None
    if not isinstance(content, bytes):
        return None
    lines = content.splitlines(keepends=True)
    start = sum(map(len, lines[: at.line - 1])) + at.column - 1
    return start, sum(map(len, lines[: at.end_line - 1])) + at.end_column - 1


def _write(tree: Tree, paths: Iterable[str], top: Path) -> set[str]:
    inside = [path for path in paths if path in tree.paths() and ".." not in path.split("/")]
    top.mkdir(exist_ok=True)
    for path, content in tree.read(inside).items():
        if isinstance(content, bytes):
            (top / path).parent.mkdir(parents=True, exist_ok=True)
            (top / path).write_bytes(content)
    return set(inside)
