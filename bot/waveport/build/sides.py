"""The project before and after a change, and the sources that the change reaches."""

import os
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Protocol

from waveport.policy import Policy
from waveport.project.files import SOURCE_SUFFIXES, is_header
from waveport.project.project import Project, is_excluded
from waveport.trees.git import Repository, everything_added, working_tree
from waveport.trees.sides import Sides


class MergeBase(Protocol):
    sha: str

    @property
    def checkout(self) -> Path: ...


class BuildSides(Sides[Project]):
    """Paths are below `top`. With no baseline, everything counts as added."""

    def __init__(self, root: Path, policy: Policy, baseline: MergeBase | None) -> None:
        self.root = root.resolve()
        self.baseline = baseline
        self.tree, self._prefix = working_tree(root)
        self.top = self.tree.root
        if baseline:
            change = Repository(self.top).working_change(baseline.sha, self.tree)
        else:
            change = everything_added(self.tree, self.tree.paths())
        head = Project(self.tree, policy.below(self._prefix))
        super().__init__(change, Project(change.base, head.policy, like=head), head)
        self.base_tree = change.base
        self.scripts = self.head.scripts
        self.removed = [f.base_path for f in change.files if f.base_path not in (None, f.head_path)]

    @cached_property
    def base_top(self) -> Path:
        """A copy of the base on disk. Raises `GitError`."""
        assert self.baseline
        return (self.baseline.checkout / os.path.relpath(self.top, self.root)).resolve()

    def base_path(self, head_path: str) -> str | None:
        path = super().base_path(head_path)
        return path if path in self.base_tree.paths() else None

    def is_added(self, path: str, line: int) -> bool:
        is_new = path in self.tree.paths() and self.base_path(path) is None
        return is_new or line in self.diff_to(path).added

    def is_own(self, path: str) -> bool:
        """Whether the project answers for it: it is in the tree, and not excluded."""
        return path in self.tree.paths() and not is_excluded(path, self.head.policy.exclude)

    def shown(self, path: str) -> str:
        return os.fsencode(os.path.relpath(self.top / path)).decode(errors="replace")

    def reached(self, also_sources: Collection[str]) -> list[str]:
        """What to compile: changed sources, their includers, then headers that have none."""

        def is_source(path: str) -> bool:
            return path.lower().endswith(SOURCE_SUFFIXES) or path in also_sources

        def in_scope(paths: Iterable[str]) -> list[str]:
            unique = dict.fromkeys(paths)
            return [path for path in unique if path.startswith(self._prefix) and self.is_own(path)]

        changed = sorted(file.head_path for file in self.change.files if file.head_path)
        if self.baseline is None:
            return in_scope(filter(is_source, changed))
        files = self.head.files
        gone = [path for path in self.removed if path]
        affected = [*changed, *files.includers(changed)]
        affected += self.base.files.includers(gone) if gone else ()
        headers = self.head.kernel_files(in_scope(path for path in affected if not is_source(path)))
        alone = [
            header
            for header in headers
            if not any(is_source(p) or is_header(p) for p in files.direct_includers(header))
        ]
        return in_scope(filter(is_source, affected)) + alone
