"""A check's source, as the project compiles it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from waveport.build.invocation import write_headers
from waveport.checks.table import Check
from waveport.policy import Policy
from waveport.project.compilation import Compilation
from waveport.project.flags import Flags
from waveport.project.project import Project
from waveport.trees.git import working_tree
from waveport.vendors.naming import names_amd
from waveport.vendors.targets import Target

_COMPUTED_INCLUDE = re.compile(r"#[ \t]*include[ \t]+[A-Za-z_]")


@dataclass(frozen=True)
class Checkout:
    """The project that a waveport.toml on disk belongs to."""

    root: Path  # the folder of waveport.toml
    top: Path  # where the project's tree starts
    project: Project

    @classmethod
    def at(cls, root: Path, policy: Policy) -> "Checkout":
        tree, prefix = working_tree(root)
        return cls(root, tree.root, Project(tree, policy.below(prefix)))

    def path_of(self, name: str) -> str:
        """In the tree, for a name that starts at the folder of waveport.toml."""
        return os.path.relpath(self.root.resolve() / name, self.top)


@dataclass(frozen=True)
class Sources:
    check: Check
    checkout: Checkout

    @property
    def main(self) -> Path:
        return self.checkout.root.absolute() / self.check.source

    @cached_property
    def compilation(self) -> Compilation:
        return self._compilation(None)

    def _compilation(self, target: Target | None) -> Compilation:
        folders = tuple(map(self.checkout.path_of, (*self.check.include, ".")))
        path = self.checkout.path_of(self.check.source)
        return self.checkout.project.compilation(path, target, Flags(include_folders=folders))

    @property
    def paths(self) -> list[str]:
        """In the tree: the source, and the headers that it includes in any branch."""
        return [self.compilation.path, *self.compilation.headers]

    @property
    def code(self) -> str:
        return self.compilation.code

    @property
    def folders(self) -> list[Path]:
        return self._on_disk(*self.compilation.stated.search_path)

    def guessed_folders(self, scratch: Path) -> list[Path]:
        """With one in `scratch`, for the headers that the project's build would generate."""
        write_headers(self.compilation.generated_headers, scratch / "generated")
        return [scratch / "generated", *self._on_disk(*self.compilation.guessed_folders)]

    @property
    def forced_includes(self) -> list[Path]:
        return self._on_disk(*self.compilation.stated.forced_includes)

    @property
    def complete(self) -> bool:
        """False where a macro or a flag chooses a file."""
        flags = (flag for flags in self.check.flags.values() for flag in flags)
        return not _COMPUTED_INCLUDE.search(self.code) and not any(
            flag.startswith(("-I", "-i", "-L", "--inc")) or flag[:1] != "-" for flag in flags
        )

    def macros(self, target: Target | None) -> dict[str, str | None]:
        """What the project's build defines for `target`, or else for NVIDIA."""
        if target:
            return dict(self._compilation(target).macros)
        project, compilation = self.checkout.project, self.compilation
        for_amd = {*project.policy.defines, *project.scripts.wave_size_macros(self.code)}
        shared = {} if compilation.exact else compilation.macros
        return {k: v for k, v in shared.items() if k not in for_amd and not names_amd(k)}

    def _on_disk(self, *paths: str) -> list[Path]:
        return [Path(os.path.normpath(self.checkout.top / path)) for path in paths]
