"""Stands in for g++ and gcc: it gives them the toolkit's headers, and caches their objects."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from waveport.depfile import make_rule
from waveport.emulate.settings import Settings
from waveport.emulate.stand_ins import compiling

_SOURCE = re.compile(r"[^-].*\.(c|cc|cpp|cxx|C)")
_WITH_VALUE = re.compile(
    r"-[oDUILlTuez]|-M[FTQ]|-i(nclude|macros|system|quote|dirafter|sysroot)|-X\w+|--param"
)
_OF_DEPENDENCIES = ("-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ")
# With these, the compiler reads or writes more than the source, its headers and one object.
_UNCACHED = re.compile(
    r"-[ESMv]|-MM|-|-###|(@|-x|-Wp,|-M[FTQ].|-o.|-save-temps|-fsyntax|-fprofile|-ftest|-fmodules"
    r"|-fdump|-fplugin|-gsplit|--coverage|-print|--version|--help).*"
)


def host_compiler(settings: Settings, name: str, words: Sequence[str]) -> int:
    compiler = shutil.which(name) or name
    groups = _grouped(words)
    sources = [group[0] for group in groups if _SOURCE.fullmatch(group[0])]
    options = {group[0]: group[-1] for group in groups}
    if any(option.startswith(("-lcu", "-lamdhip", "-lhip")) for option in options):
        words = [f"-L{settings.toolkit}/lib", *words]  # before a real toolkit's folder
    if not sources or any(map(_UNCACHED.fullmatch, options)):
        _hand_over(settings, compiler, words)
    flags = [
        word
        for group in groups
        if group[0].startswith("-") and group[0] not in ("-c", "-o", *_OF_DEPENDENCIES)
        if not group[0].startswith(("-l", "-L", "-Wl,"))
        for word in group
    ]
    with tempfile.TemporaryDirectory(prefix="waveport-") as scratch:
        objects = {source: Path(scratch, f"{number}.o") for number, source in enumerate(sources)}
        for source, built in objects.items():
            files = compiling.host_object(settings, compiler, flags, Path(source), built)
            if "-c" in options:
                output = Path(options.get("-o") or Path(source).with_suffix(".o").name)
                shutil.copyfile(built, output)
                _write_dependencies(options, output, files)
        if "-c" not in options:
            linked = [os.fspath(objects.get(word, word)) for word in words]
            compiling.run_tool([compiler, *linked])
    return 0


def _grouped(words: Sequence[str]) -> list[list[str]]:
    rest = iter(words)
    return [[word, next(rest, "")] if _WITH_VALUE.fullmatch(word) else [word] for word in rest]


def _hand_over(settings: Settings, compiler: str, words: Sequence[str]) -> NoReturn:
    os.execv(compiler, [compiler, *words, *compiling.host_flags(settings)])


def _write_dependencies(options: dict[str, str], output: Path, files: list[str]) -> None:
    if "-MD" in options or "-MMD" in options:
        rule = make_rule(options.get("-MT") or options.get("-MQ") or str(output), files)
        Path(options.get("-MF") or output.with_suffix(".d")).write_bytes(os.fsencode(rule))
