"""From the paths on the command line to a tree, a policy and the files to look at."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from waveport.cli.usage import UsageError
from waveport.findings import Finding, Location
from waveport.policy import Policy
from waveport.project.files import Files, may_be_gpu_file
from waveport.project.globs import matches
from waveport.project.parsed import Parsed
from waveport.project.project import Project
from waveport.review.scope import Scope
from waveport.trees.change import Change
from waveport.trees.folder import FolderTree, walk
from waveport.trees.git import GitError, Repository, everything_added

if TYPE_CHECKING:
    from waveport.config import Config

CONFIG_FILE = "waveport.toml"  # as in waveport.config, which imports pydantic


@dataclass(frozen=True)
class Workspace:
    root: Path  # where includes are looked for
    in_git: bool
    config_file: Path | None
    scope: Scope

    @cached_property
    def tree(self) -> FolderTree:
        files = None
        if self.in_git:
            with suppress(GitError):
                files = set(Repository(self.root).working_files())
        if files is None:
            files = set(walk(self.root, is_needed=self._is_asked_for))
        # One that is hidden or ignored, yet asked for or worked in, may be a project of its own.
        here = Path(os.path.relpath(Path.cwd(), self.root)).as_posix()
        asked = (*self.scope.folders, *self.scope.named)
        around = [here] if any(path.startswith(f"{here}/") for path in asked) else []
        for folder in (*around, *self.scope.folders):
            if folder and not any(path.startswith(f"{folder}/") for path in files):
                files.update(walk(self.root, folder, self._is_asked_for))
        named = list(self.scope.named)
        if not self.in_git:
            sources = [path for path in files if self.scope.covers(path) and may_be_gpu_file(path)]
            beside = _included_beside(self.root, [*sources, *named], self._parsed) - files
            files.update(beside)
            named += (p for p in beside if not (self.root / p).resolve().is_relative_to(self.root))
        return FolderTree(self.root, files, named=named)

    def project(self) -> Project:
        return Project(self.tree, self.policy, parsed=self._parsed)

    @cached_property
    def _parsed(self) -> Parsed:
        return Parsed()

    def _is_asked_for(self, folder: str) -> bool:
        return self.scope.covers(f"{folder}/") and not matches(f"{folder}/_", self.policy.exclude)

    @cached_property
    def config(self) -> "Config | None":
        if self.config_file is None:
            return None
        from waveport.config import ConfigError
        from waveport.review.settings import read_config

        try:
            return read_config(FolderTree(self.config_file.parent, [CONFIG_FILE]))
        except ConfigError as error:  # its message starts with the file's bare name
            folder = self.shown(self.config_path).removesuffix(CONFIG_FILE)
            raise ConfigError(f"{folder}{error}") from None

    @property
    def config_path(self) -> str:
        return _inside(self.root, self.config_file) if self.config_file else CONFIG_FILE

    @cached_property
    def policy(self) -> Policy:
        if self.config is None:
            return Policy()
        return self.config.policy.below(self.config_path.removesuffix(CONFIG_FILE))

    def repository(self, needed_by: str) -> Repository:
        if not self.in_git:
            raise UsageError(f"{needed_by} needs a git repository, and {self.root} is not in one")
        return Repository(self.root)

    def change(self, base: str | None) -> Change:
        if base is None:
            return everything_added(self.tree, list(filter(self.scope.covers, self.tree.paths())))
        return self.repository("--base").working_change(base, self.tree)

    def shown(self, path: str) -> str:
        """A path of the tree, as the user sees it from the working directory."""
        return Path(os.path.relpath(self.root / path)).as_posix()

    def relocated(self, finding: Finding) -> Finding:
        if self.root == Path.cwd():
            return finding

        def moved(location: Location) -> Location:
            return replace(location, path=self.shown(location.path))

        return replace(
            finding,
            at=moved(finding.at),
            causes=tuple(map(moved, finding.causes)),
            repeats=tuple(map(moved, finding.repeats)),
            fix=tuple(replace(edit, path=self.shown(edit.path)) for edit in finding.fix),
            others=tuple(map(self.relocated, finding.others)),
        )


def workspaces(paths: Sequence[Path]) -> list[Workspace]:
    """One for each repository and configuration that the paths fall under."""
    targets: dict[tuple[Path, bool, Path | None], list[Path]] = defaultdict(list)
    for path in paths:
        target = _existing(path)
        targets[_surroundings(target)].append(target)
    return [
        Workspace(
            root,
            in_git,
            config_file,
            Scope(
                folders=tuple(_inside(root, target) for target in found if target.is_dir()),
                named=tuple(_inside(root, target) for target in found if target.is_file()),
            ),
        )
        for (root, in_git, config_file), found in targets.items()
    ]


def _existing(path: Path) -> Path:
    try:
        path.stat()
        if path.is_dir():
            os.scandir(path).close()
            return path.resolve()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if not path.is_file():
        raise UsageError(f"{path}: not a file or a folder")
    return path.parent.resolve() / path.name  # a link to a file keeps its own name


def _surroundings(target: Path) -> tuple[Path, bool, Path | None]:
    """The root, whether it is a repository's, and the nearest configuration."""
    start = target if target.is_dir() else target.parent
    config_file = None
    for folder in (start, *start.parents):
        if config_file is None and (folder / CONFIG_FILE).is_file():
            config_file = folder / CONFIG_FILE
        if (folder / ".git").exists():
            return folder, True, config_file
    root = Path.cwd() if start.is_relative_to(Path.cwd()) else start
    if config_file and root.is_relative_to(config_file.parent):
        root = config_file.parent
    return root, False, config_file


def _included_beside(root: Path, sources: list[str], parsed: Parsed) -> set[str]:
    """With no repository to bound the tree, `#include "../x.h"` may lead out of the root."""
    files = Files(FolderTree(root, ()), parsed)
    tried = set(sources)
    while sources:
        path = sources.pop()
        names = (name for name, quoted in files.named_headers(path) if quoted and name[0] != "/")
        beside = {posixpath.normpath(posixpath.join(path, "..", name)) for name in names}
        sources += beside - tried
        tried |= beside
    return set(filter(files.content_or_empty, tried))


def _inside(root: Path, path: Path) -> str:
    return "" if path == root else path.relative_to(root).as_posix()
