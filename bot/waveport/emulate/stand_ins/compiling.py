"""Compiles one source for the emulator or the host, unless the cache holds the result."""

import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from waveport.cache import BuildCache
from waveport.depfile import prerequisites
from waveport.emulate.settings import Settings
from waveport.emulate.stand_ins.kernels import Unit, offer, remember

_MOST_CACHED_FILES = 10_000


class CompileError(Exception):
    """Its message is the compiler's."""


class NotEmulatedError(Exception):
    pass


def cached(
    settings: Settings, recipe: object, output: Path, build: Callable[[], Iterable[str]]
) -> list[str]:
    """The files that went into `output`. `build` writes it, and lists them."""
    cache = BuildCache(Path(settings.cache, "emulate/built"), _MOST_CACHED_FILES)
    output.unlink(missing_ok=True)
    if stored := cache.find(recipe):
        listing, _, content = stored.read_bytes().partition(b"\n")
        output.write_bytes(content)
        return list(json.loads(listing))
    started = time.time()
    files = list(build())
    with tempfile.NamedTemporaryFile() as entry:
        Path(entry.name).write_bytes(f"{json.dumps(files)}\n".encode() + output.read_bytes())
        cache.keep(recipe, Path(entry.name), files, started)
    return files


def device_object(settings: Settings, unit: Unit, output: Path) -> list[str]:
    """Raises `CompileError` and `NotEmulatedError`."""
    files = cached(
        settings, unit.name(settings), output, lambda: compile_unit(settings, unit, output)
    )
    offer(settings, output, files)
    return files


def compile_unit(
    settings: Settings,
    unit: Unit,
    output: Path,
    *,
    macros: Mapping[str, str | None] | None = None,
    kernels: Sequence[str] = (),
) -> list[str]:
    """Its object, or a library of `kernels`. Raises `CompileError` and `NotEmulatedError`."""
    from waveport.emulator import BuildFailed, Gpu, NotEmulated
    from waveport.emulator.objects import compile_object
    from waveport.vendors.targets import TARGETS

    source, line, (major, minor) = unit.source, unit.line, settings.rocm
    if not _is_cmake_probe(source):
        what = f"kernels of {settings.shown(source)}" if kernels else settings.shown(source)
        settings.record("compiling", what)
    toolkit = Path(settings.toolkit)
    outcome = compile_object(
        source,
        output,
        gpu=Gpu(TARGETS[settings.target] if settings.target else None, (major, minor)),
        cache=Path(settings.cache),
        includes=[each for each in map(Path, line.includes) if not each.is_relative_to(toolkit)],
        forced_includes=line.forced_includes,
        defines={**line.macros, **(settings.macros if macros is None else macros)},
        standard=line.standard,
        first_flags=unit.first_flags,
        hip=unit.hip,
        relocatable=line.relocatable,
        unit=unit.name(settings),
        kernels=kernels,
    )
    if isinstance(outcome, BuildFailed):
        raise CompileError(outcome.output)
    if isinstance(outcome, NotEmulated):
        raise NotEmulatedError(f"{settings.shown(source)}: {outcome.reason}")
    if not kernels:
        remember(settings, unit, output)
    return [os.fspath(source), *map(os.fspath, outcome.depends_on)]


def host_object(
    settings: Settings, compiler: str, flags: Sequence[str], source: Path, output: Path
) -> list[str]:
    """Raises `CompileError`."""
    words = [compiler, *flags, *host_flags(settings), "-c", os.fspath(source)]

    def build() -> list[str]:
        if not _is_cmake_probe(source):
            settings.record("compiling", settings.shown(source))
        try:
            return run_compiler([*words, "-o", os.fspath(output)])
        except CompileError as error:
            if "waveport needs C++17" not in str(error):
                raise
        return run_compiler([*words, "-std=gnu++17", "-o", os.fspath(output)])

    is_relative = not source.is_absolute() or any(re.match("-I[^/]|[^-/]", each) for each in flags)
    searched = [os.environ.get(name) for name in ("CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH")]
    recipe = settings.identity, Path(compiler).stat().st_mtime, words, searched
    return cached(settings, (recipe, is_relative and Path.cwd()), output, build)


def _is_cmake_probe(source: Path) -> bool:
    return source.name.startswith("CMake") or "CMakeFiles" in source.absolute().parts


def host_flags(settings: Settings) -> list[str]:
    """The toolkit's headers come before a real one's, and only those that the source includes."""
    folders = [f"-isystem{folder}" for folder in settings.host_includes]
    return [*macro_flags(settings.host_macros), *folders]


def macro_flags(macros: Mapping[str, str | None]) -> list[str]:
    flags = []
    for name, value in macros.items():
        flags.append(f"-U{name.partition('(')[0]}")
        if value is not None:
            flags.append(f"-D{name}={value}")
    return flags


def run_compiler(words: Sequence[str]) -> list[str]:
    """The files that it read. Raises `CompileError`."""
    with tempfile.NamedTemporaryFile(suffix=".d") as listing:
        run_tool([*words, "-MD", "-MF", listing.name])
        return list(
            map(os.path.abspath, prerequisites(os.fsdecode(Path(listing.name).read_bytes())))
        )


def run_tool(words: Sequence[str]) -> str:
    """What it printed. Raises `CompileError`."""
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    output = done.stdout.decode(errors="replace")
    if done.returncode:
        raise CompileError(output or f"{words[0]} ended with status {done.returncode}")
    return output
