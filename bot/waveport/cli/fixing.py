"""Writing the findings' fixes into the files, as far as the gate lets them pass."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from waveport.checks.sources import Checkout
from waveport.cli.workspace import Workspace
from waveport.findings import Finding, apply_edits
from waveport.port.fixing import with_header
from waveport.port.rewrites import compatible, edits_of, fixes, needs_header
from waveport.project.files import SOURCE_SUFFIXES
from waveport.report.markdown import printable
from waveport.verify.candidate import Candidate
from waveport.verify.compilers import cuda_compiler, hip_compiler
from waveport.verify.gate import verify
from waveport.writing import write_all

_INCLUDERS_TRIED = 2


class Fixer:
    """Findings have paths as the user sees them. A file whose fixes were refused is left alone."""

    def __init__(self, workspaces: Sequence[Workspace]) -> None:
        self._workspaces = workspaces
        self._has_compiler = bool(hip_compiler() or cuda_compiler())
        self._refused: set[str] = set()

    def add_header(self, findings: Iterable[Finding]) -> bool:
        """Mends masks and intrinsics. Whether anything was written."""
        paths = {finding.at.path for finding in findings if needs_header(finding)}
        written = False
        for workspace in self._workspaces:
            inside = {path for shown in paths if (path := _inside(workspace, shown))}
            project = workspace.project()
            edits = with_header(project, inside).written
            if edits and self._passes(workspace, edits):
                write_all({workspace.root / path: content for path, content in edits.items()})
                paths -= set(map(workspace.shown, inside))
                written = True
        return written

    def apply(self, findings: Iterable[Finding]) -> tuple[int, int]:
        """How many fixes were applied, and how many wait because they overlap a worse one's."""
        real_names: dict[Path, str] = {}  # a link and its target are one file, to be edited once
        wanted = [
            fix
            for fix in fixes(findings)
            if real_names.setdefault(Path(fix.path).resolve(), fix.path) == fix.path
        ]
        contents = {}
        chosen = compatible(fix for fix in wanted if fix.path not in self._refused)
        for shown, rewrites in chosen.items():
            content = apply_edits(Path(shown).read_bytes(), edits_of(rewrites))
            homes = ((each, path) for each in self._workspaces if (path := _inside(each, shown)))
            workspace, path = next(homes, (None, ""))
            if workspace and not self._passes(workspace, {path: content}):
                self._refused.add(shown)
            else:
                contents[shown] = content
        write_all({Path(shown): content for shown, content in contents.items()})
        applied = sum(len(chosen[shown]) for shown in contents)
        return applied, sum(fix.path not in self._refused for fix in wanted) - applied

    def _passes(self, workspace: Workspace, edits: Mapping[str, bytes]) -> bool:
        """With no compiler, a fix is as safe as its construction makes it."""
        if not self._has_compiler:
            return True
        project = workspace.project()
        present = [path for path in edits if path in project.tree.paths()]
        includers = filter(_is_source, project.includes.includers(present))
        sources = list(filter(_is_source, present)) or list(includers)[:_INCLUDERS_TRIED] or present
        base = Checkout(workspace.root, workspace.root, project)
        if harm := verify(base, Candidate(edits, sources)).harm():
            names = ", ".join(map(workspace.shown, present))
            print(printable(f"Not fixed: {names}, as {harm}"), file=sys.stderr)
        return not harm


def _is_source(path: str) -> bool:
    return path.lower().endswith(SOURCE_SUFFIXES)


def _inside(workspace: Workspace, shown: str) -> str | None:
    path = os.path.relpath(shown, workspace.root)
    return path if path in workspace.tree.paths() else None
