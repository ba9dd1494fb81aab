"""The project before and after a change, and the sources that the change reaches."""

import os
import posixpath
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from waveport.policy import Policy
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project, is_excluded
from waveport.project.scripts import Scripts
from waveport.runner.baseline import Baseline
from waveport.trees.change import ChangedFile
from waveport.trees.folder import FolderTree
from waveport.trees.git import GitError, Repository, everything_added


class BuildSides:
    """Paths are below `top`. With no baseline, everything counts as added."""

    def __init__(self, root: Path, policy: Policy, baseline: Baseline | None) -> None:
        self.root = self.top = root.resolve()
        self.baseline = baseline
        self._exclude = policy.exclude
        listing = None
        with suppress(GitError):
            named = Repository(root).run("rev-parse", "--show-toplevel")
            top = Path(os.fsdecode(named).removesuffix("\n")).resolve()
            files = Repository(top).working_files()
            # A folder that git ignores is a project of its own.
            if baseline or any((top / path).is_relative_to(self.root) for path in files):
                self.top, listing = top, files
        self.tree = FolderTree(self.top, listing)
        self.scripts = Scripts(self.tree)
        self._prefix = "" if self.top == self.root else f"{self.root.relative_to(self.top)}/"
        if baseline:
            change = Repository(self.top).working_change(baseline.sha, self.tree)
        else:
            change = everything_added(self.tree, self.tree.paths())
        self.base_tree = change.base
        self.head, self.base = Project(self.tree, policy), Project(change.base, policy)
        self._changed = {file.head_path: file for file in change.files if file.head_path}
        self.removed = [f.base_path for f in change.files if f.base_path not in (None, f.head_path)]
        self._added_lines: dict[str, frozenset[int]] = {}

    @cached_property
    def base_top(self) -> Path:
        """A copy of the base on disk. Raises `GitError`."""
        assert self.baseline
        return (self.baseline.checkout / os.path.relpath(self.top, self.root)).resolve()

    def base_path(self, path: str) -> str | None:
        if path in self._changed:
            return self._changed[path].base_path
        return path if path in self.base_tree.paths() else None

    def is_own(self, path: str) -> bool:
        """Whether the project answers for it: it is in the tree, and not excluded."""
        below_root = path.removeprefix(self._prefix)
        return path in self.tree.paths() and not is_excluded(below_root, self._exclude)

    def is_added(self, path: str, line: int) -> bool:
        if (file := self._changed.get(path)) is None:
            return False
        if path not in self._added_lines:
            self._added_lines[path] = _added_lines(file)
        return file.base_path is None or line in self._added_lines[path]

    def shown(self, path: str) -> str:
        return os.fsencode(os.path.relpath(self.top / path)).decode(errors="replace")

    def reached(self, also_sources: Collection[str], *, has_include_path: bool) -> list[str]:
        """What to compile: changed sources, their includers, then headers that have none."""

        def is_source(path: str) -> bool:
            return path.lower().endswith(SOURCE_SUFFIXES) or path in also_sources

        def in_scope(paths: Iterable[str]) -> list[str]:
            unique = dict.fromkeys(paths)
            return [path for path in unique if path.startswith(self._prefix) and self.is_own(path)]

        changed = sorted(self._changed)
        if self.baseline is None:
            return in_scope(filter(is_source, changed))
        files = self.head.files
        gone = [path for path in self.removed if path]
        # An include path may choose another file of that name than the scanner does.
        names = [posixpath.basename(path) for path in changed if has_include_path]
        namesakes = [path for name in dict.fromkeys(names) for path in files.by_name.get(name, ())]
        affected = [*changed, *files.includers(dict.fromkeys([*changed, *namesakes]))]
        affected += self.base.files.includers(gone) if gone else ()
        # The index of includers knows only GPU files and headers.
        others = [path for path in also_sources if not path.lower().endswith(SOURCE_SUFFIXES)]
        files.load(others)
        known = set(affected)
        affected += (path for path in others if not known.isdisjoint(files.included_by(path)))
        included = {header for path in others for header in files.included_by(path)}
        used = {posixpath.basename(path) for path in namesakes if files.direct_includers(path)}
        included.update(path for path in namesakes if posixpath.basename(path) in used)
        headers = self.head.gpu_files(in_scope(path for path in affected if not is_source(path)))
        alone = [h for h in headers if h not in included and not files.direct_includers(h)]
        return in_scope(filter(is_source, affected)) + alone


def _added_lines(file: ChangedFile) -> frozenset[int]:
    try:
        patches = PatchSet(f"--- a/file\n+++ b/file\n{file.patch or ''}")
    except UnidiffParseError:
        return frozenset()
    lines = (line for patch in patches for hunk in patch for line in hunk)
    return frozenset(line.target_line_no or 0 for line in lines if line.is_added)
