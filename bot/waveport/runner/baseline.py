"""The merge base of a change: which checks the change can affect, and a copy to time."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from waveport.checks.sources import Sources
from waveport.config import CONFIG_FILE, Config, ConfigError, parse_config
from waveport.runner.declared import Declared, declare
from waveport.trees.git import GitError, Repository


@dataclass
class Baseline:
    root: Path  # the folder of waveport.toml, in the working tree
    sha: str
    work: Path

    @classmethod
    def of(cls, root: Path, ref: str, work: Path) -> "Baseline":
        """Raises `GitError`."""
        baseline = cls(root.resolve(), Repository(root).merge_base(ref), work)
        _ = baseline.changed  # now, before a command adds files of its own
        return baseline

    @cached_property
    def config(self) -> Config:
        try:
            content = Repository(self.root).run("cat-file", "blob", f"{self.sha}:./{CONFIG_FILE}")
            return parse_config(content)
        except (GitError, ConfigError):
            return Config()

    @cached_property
    def entries(self) -> dict[str, Declared]:
        try:
            return {each.name: each for each in declare(self.config.command, self.config.check)}
        except ConfigError:
            return {}

    def affects(self, sources: Sources, config: Config) -> bool:
        check, top, graph = sources.check, sources.checkout.top, sources.checkout.project.includes
        is_built_alike = (self.config.defines, self.config.targets) == (
            config.defines,
            config.targets,
        )
        if self.entries.get(check.name) != check or not is_built_alike:
            return True
        if self.changed and not sources.complete:
            return True
        # A changed file may have been, or may now be, the one that an include finds.
        names = (name for path in sources.paths for name, _ in graph.named_headers(path))
        endings = tuple(f"/{name.rpartition('../')[2].removeprefix('./')}" for name in names)
        if any(path.as_posix().endswith(endings) for path in self.changed):
            return True
        # A changed folder is a submodule, or a link.
        files = [each for path in sources.paths for each in (top / path, (top / path).resolve())]
        if any(not self.changed.isdisjoint((file, *file.parents)) for file in files):
            return True
        if check.unported:
            return not self.changed.isdisjoint(
                top / path for path in Sources(check.unported, sources.checkout).paths
            )
        return check.reference is not None and self._affects_reference(check.reference)

    @cached_property
    def checkout(self) -> Path:
        """The counterpart of `root`. The repository itself, its index included, stays as it is."""
        copy = self.work / "base"
        copy.mkdir()
        git_folder = os.fsdecode(self._top.run("rev-parse", "--absolute-git-dir")).rstrip("\n")
        Repository(copy).run(
            *(f"--git-dir={git_folder}", f"--work-tree={copy}", "restore", f"--source={self.sha}"),
            *("--worktree", "--overlay", "--no-recurse-submodules", "--", "."),
        )
        for name in self._top.run("ls-tree", "-r", "-d", "-z", self.sha).split(b"\0"):
            about, _, path = os.fsdecode(name).partition("\t")
            ours, theirs = self._top.root / path, copy / path
            if about.startswith("160000") and ours not in self.changed and theirs.is_dir():
                theirs.rmdir()  # a submodule that the change leaves alone
                theirs.symlink_to(ours)
        return copy / self.root.relative_to(self._top.root)

    @cached_property
    def _top(self) -> Repository:
        top = Repository(self.root).run("rev-parse", "--show-toplevel")
        return Repository(Path(os.fsdecode(top).removesuffix("\n")).resolve())

    @cached_property
    def changed(self) -> set[Path]:
        diff = ("diff", "-z", "--name-only", "--no-renames", "--no-relative", self.sha, "--")
        return self._paths(*diff) | self._paths("ls-files", "-z", "--others", "--exclude-standard")

    def _affects_reference(self, reference: str) -> bool:
        """Python can read any file, so one counts if the reference or its modules name it."""
        modules = self._paths("ls-files", "-z", "--", "*.py") | self.changed
        pending, seen = [(self.root / reference.rpartition(":")[0]).resolve()], set()
        while pending:
            if (file := pending.pop()) in self.changed:
                return True
            if file in seen or not file.is_file():
                continue
            seen.add(file)
            text = file.read_text(errors="replace")
            if any(path.name in text for path in self.changed):
                return True
            imports = re.findall(r"^[ \t]*(?:from|import)\b(?:[^(\n]*\([^)]*|.*)", text, re.M)
            named = set(re.findall(r"\w+", " ".join(imports)))
            pending += [
                path
                for path in modules
                if path.suffix == ".py"
                and (path.parent.name if path.stem == "__init__" else path.stem) in named
            ]
        return False

    def _paths(self, *arguments: str) -> set[Path]:
        names = self._top.run(*arguments).split(b"\0")[:-1]
        return {self._top.root / os.fsdecode(name) for name in names}
