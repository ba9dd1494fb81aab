"""The flags for one source. What nobody states is taken as the scanner takes it."""

from collections.abc import Sequence
from dataclasses import dataclass

from waveport.build.sides import BuildSides
from waveport.cpp.preprocessor import Preprocessor
from waveport.project.compilation import Compilation
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.flags import Flags


@dataclass(frozen=True)
class Recipe:
    path: str
    flags: dict[str, list[str]]  # by target
    base_flags: dict[str, list[str]]  # with paths of the working tree, still to be moved
    with_cuda_names: tuple[bool, ...]  # the attempts, in order
    exact: bool  # the project's own HIP build gave the flags
    doubt: str | None  # why an error in it may say nothing of the code
    read: Preprocessor  # the scanner's walk through it


def recipe_for(path: str, sides: BuildSides, extra: Flags) -> Recipe | str:
    """Or why no AMD build compiles it."""
    head = sides.head
    now = [head.compilation(path, target, extra) for target in head.policy.targets]
    exact, read = now[0].exact, now[0].walk
    if not exact:
        if reason := head.nvidia_only(path):
            return f"It is taken for NVIDIA-only: {reason}."
        if library := read.unportable_include:
            return f"It includes {library.name}, of a library that only NVIDIA has."
    old = sides.base_path(path)
    includes = (include.name for each in read.inclusions.values() for include in each.includes)
    knows_hip = any("hip/hip_runtime" in name for name in includes)
    attempts: tuple[bool, ...] = (True, False) if knows_hip else (True,)
    if path.lower().endswith(".hip") or (exact and knows_hip):
        attempts = (False,)
    is_listed, nearest = path in head.statements.commands, head.statements.nearest_command(path)
    doubt = None
    if not is_listed and not path.lower().endswith(SOURCE_SUFFIXES):
        doubt = "No source includes it, and it does not build alone"
    elif not is_listed and head.files.direct_includers(path):
        doubt = "Another file includes it, and it does not build alone"
    elif nearest and nearest.for_hip and not is_listed and old is not None:
        doubt = "The HIP build in compile_commands.json leaves it out, and it does not build"
    before = [sides.base.compilation(old, each.target, extra) for each in now] if old else []

    def flags(compilations: Sequence[Compilation]) -> dict[str, list[str]]:
        return {each.target.name: each.arguments(sides.top) for each in compilations}

    return Recipe(path, flags(now), flags(before), attempts, exact, doubt, read)
