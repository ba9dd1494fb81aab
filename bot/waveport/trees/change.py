"""A change: two trees, and the files in which they differ."""

from dataclasses import dataclass

from waveport.trees.tree import Tree


@dataclass(frozen=True)
class ChangedFile:
    base_path: str | None  # None: added or copied
    head_path: str | None  # None: deleted
    patch: str | None = None  # the hunks, from the first "@@"; None: compare the blobs


@dataclass(frozen=True)
class Change:
    base: Tree  # the merge base
    head: Tree
    files: tuple[ChangedFile, ...]
    comments_need_patch: bool = True  # GitHub takes no line comment where it shows no patch

    @property
    def origins(self) -> dict[str, str]:
        """Each changed file of the head, with the path that it had if it was renamed."""
        return {f.head_path: f.base_path or f.head_path for f in self.files if f.head_path}
