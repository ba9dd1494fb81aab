"""The flags for one source. What nobody states is taken as the scanner takes it."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from waveport.build.sides import BuildSides
from waveport.build.toolchain import SYNC_BUILTINS
from waveport.checks.sources import find_sources
from waveport.checks.table import Check
from waveport.config import Config
from waveport.cpp import guards
from waveport.cpp.conditions import Absent
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.preprocessor import Preprocessor
from waveport.project.compile_commands import CompileCommands
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project

_DECLARED = r"\b(?:int|unsigned|long|bool|float|double|auto|\w+_t)\s+"


@dataclass(frozen=True)
class Recipe:
    path: str
    flags: tuple[str, ...]
    base_flags: tuple[str, ...]  # with paths of the working tree, still to be moved
    with_cuda_names: tuple[bool, ...]  # the attempts, in order
    exact: bool  # the project's own HIP build gave the flags
    doubt: str | None  # why an error in it may say nothing of the code
    read: Preprocessor  # the scanner's walk through it
    widths: tuple[str, ...]  # macros that the project's build sets to the target's wave size


def recipe_for(
    path: str,
    sides: BuildSides,
    config: Config,
    database: CompileCommands | None,
    checks: Sequence[Check],
) -> Recipe | str:
    """Or why no AMD build compiles it. Raises `CompileCommandsError`."""
    listed = database.nearest(path) if database else None
    is_listed = database is not None and path in database.listed
    for_hip = listed is not None and listed.for_hip
    exact = is_listed and for_hip
    read = _walk(sides.head, path)
    if not exact:
        if reason := sides.head.nvidia_only(path):
            return f"It is taken for NVIDIA-only: {reason}."
        if library := read.unportable_include:
            return f"It includes {library.name}, of a library that only NVIDIA has."
    stated = [*(listed.flags() if listed else ()), *_configured(path, sides, config, checks)]

    def flags(project: Project, main: str, walked: Preprocessor) -> tuple[str, ...]:
        macros = () if exact else _vendor_macros(walked, project)
        return (*macros, *stated, *_include_folders(main, project, sides.top))

    old = sides.base_path(path)
    includes = (include.name for each in read.inclusions.values() for include in each.includes)
    knows_hip = any("hip/hip_runtime" in name for name in includes)
    attempts: tuple[bool, ...] = (True, False) if knows_hip else (True,)
    if path.lower().endswith(".hip") or (exact and knows_hip):
        attempts = (False,)
    doubt = None
    if not is_listed and not path.lower().endswith(SOURCE_SUFFIXES):
        doubt = "No source includes it, and it does not build alone"
    elif not is_listed and sides.head.files.direct_includers(path):
        doubt = "Another file includes it, and it does not build alone"
    elif for_hip and not is_listed and old is not None:
        doubt = "The HIP build in compile_commands.json leaves it out, and it does not build"
    before = flags(sides.base, old, _walk(sides.base, old)) if old else ()
    now = flags(sides.head, path, read)
    code = "\n".join(each.directives.file.masked for each in read.inclusions.values())
    widths = () if exact else sides.scripts.wave_size_macros(code)
    return Recipe(path, now, before, attempts, exact, doubt, read, widths)


def _walk(project: Project, path: str) -> Preprocessor:
    policy = project.policy
    macros = guards.build_macros(policy) | guards.device_pass_macros(policy.targets[0])
    preprocessor = Preprocessor(project.files, macros, Deadline())
    with suppress(UnanalysableError, RecursionError):  # the compiler has limits of its own
        preprocessor.read(project.files.directives(path))
    return preprocessor


def _configured(
    path: str, sides: BuildSides, config: Config, checks: Sequence[Check]
) -> Iterator[str]:
    """From waveport.toml, with what the first check of this source needs."""
    folders, flags = list(config.build.include), list(config.build.flags)
    macros: dict[str, object] = dict(config.defines)
    for check in checks:
        if (sides.root / check.source).resolve() == sides.top / path:
            text = find_sources(check, sides.root).code
            knobs = check.loaded_knobs.defaults.items()
            # A macro would break the source's own `template <int BLOCK>`.
            macros |= {k: v for k, v in knobs if not re.search(rf"{_DECLARED}{k}\b", text)}
            macros |= check.defines
            folders += *check.include, "."
            flags += check.flags.get("hip", ())
            break
    for folder in folders:
        yield from ("-I", str(sides.root / folder))
    for name, value in macros.items():
        yield f"-D{name}={int(value) if isinstance(value, bool) else value}"
    yield from flags


def _vendor_macros(read: Preprocessor, project: Project) -> list[str]:
    """The guards that lead to the code which the scanner reads, such as USE_ROCM."""
    values = {SYNC_BUILTINS: "1"}
    known = guards.build_macros(project.policy)
    for inclusion in read.inclusions.values():
        known = {**project.files.guards(inclusion.directives), **known}
    for name in sorted(read.tested):
        from_compiler = name.startswith(("__", "HIP_VERSION")) and name != "__CUDACC__"
        macro = known.setdefault(name, guards.assumed(name))
        if isinstance(macro, Macro) and name not in read.macros and not from_compiler:
            values[name] = macro.body.code.strip()
    for inclusion in read.inclusions.values():
        for choice in inclusion.choices:
            tokens = choice.taken.tokens if choice.taken and choice.certain else ()
            words = [token.text for token in tokens if token.text not in ("defined", "(", ")")]
            is_switch = len(words) == 1 and words[0].isidentifier() and words[0][:2] != "__"
            if is_switch and known.get(words[0]) is Absent.UNKNOWN and words[0] not in read.macros:
                values[words[0]] = "1"  # as `#ifdef WITH_CUDA` around a whole file
    return [f"-D{n}={value}" for n, value in values.items() if n not in project.policy.defines]


def _include_folders(main: str, project: Project, top: Path) -> Iterator[str]:
    """Searched last, so that a guess hides no header of the system or of a stated folder."""
    folders: dict[str, None] = {}
    pending, seen = [main], {main}
    for includer in pending:  # also the branches that the scanner does not take
        try:
            names = re.findall(rb'include[ \t]*["<]([^">\n]+)', project.files.content(includer))
        except UnanalysableError:
            continue
        followed = project.files.included_by(includer)
        for name in (each.decode(errors="replace") for each in names):
            found = project.files.resolve(includer, name)
            if found in followed and found and f"/{found}".endswith(f"/{name}"):
                folders[found.removesuffix(name)] = None
        pending += (header for header in dict.fromkeys(followed) if header not in seen)
        seen.update(followed)
    for folder in folders:
        yield from ("-idirafter", posixpath.normpath(top / folder))
