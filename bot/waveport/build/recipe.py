"""What is to be compiled for one source of a change, on each side and for each target."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from waveport.build.invocation import Invocation, Planner
from waveport.build.sides import BuildSides
from waveport.project.compilation import Compilation
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.flags import Flags
from waveport.vendors.targets import Target

Attempts = tuple[Invocation, ...]


@dataclass(frozen=True)
class Recipe:
    compilation: Compilation  # of the head
    head: Attempts
    base: Attempts  # empty where the file is new
    doubt: str | None  # why an error in it may say nothing of the code

    @property
    def path(self) -> str:
        return self.compilation.path


def why_nvidia_only(compilation: Compilation, sides: BuildSides) -> str | None:
    if compilation.exact:
        return None
    if reason := sides.head.nvidia_only(compilation.path):
        return f"It is taken for NVIDIA-only: {reason}."
    if library := compilation.walk.unportable_include:
        return f"It includes {library.name}, of a library that only NVIDIA has."
    return None


def recipes_for(
    first: Compilation, targets: Sequence[Target], extra: Flags, sides: BuildSides, planner: Planner
) -> list[Recipe]:
    """One for each target. Raises `GitError` and `HipifyError`."""
    path, old, recipes = first.path, sides.base_path(first.path), []

    def in_base(flag: str) -> str:
        """What git does not hold, such as a folder of generated headers, stays where it is."""
        before, top, rest = flag.partition(str(sides.top))
        moved = f"{sides.base_top}{rest}"
        is_inside = top and rest[:1] in ("", "/")
        return before + moved if is_inside and os.path.lexists(moved) else flag

    for target in targets:
        now = first if target == first.target else sides.head.compilation(path, target, extra)
        base: Attempts = ()
        if old:
            before = sides.base.compilation(old, target, extra)
            base = planner.attempts(before, sides.top, sides.root, in_base)
        head = planner.attempts(now, sides.top, sides.root)
        recipes.append(Recipe(now, head, base, _doubt(path, sides)))
    return recipes


def _doubt(path: str, sides: BuildSides) -> str | None:
    statements = sides.head.statements
    if path in statements.commands:
        return None
    if not path.lower().endswith(SOURCE_SUFFIXES):
        return "No source includes it, and it does not build alone"
    if sides.head.files.direct_includers(path):
        return "Another file includes it, and it does not build alone"
    nearest = statements.nearest_command(path)
    if nearest and nearest.for_hip and sides.base_path(path) is not None:
        return "The HIP build in compile_commands.json leaves it out, and it does not build"
    return None
