"""Reads a command line for nvcc, hipcc or clang."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from waveport.vendors.options import macro_of, options

Mode = Literal["link", "compile", "dependencies", "preprocess", "archive", "empty"]

_MODES: dict[str, Mode] = {
    **dict.fromkeys(("-c", "--compile", "-dc", "--device-c", "-dw", "--device-w"), "compile"),
    **dict.fromkeys(("-M", "-MM", "--generate-dependencies"), "dependencies"),
    **dict.fromkeys(("-E", "--preprocess"), "preprocess"),
    **dict.fromkeys(("-lib", "--lib"), "archive"),
    # The objects are linked as they are, and nothing here can load a GPU's own code.
    **dict.fromkeys(("-dlink", "--device-link", "--genco", "--cuda-device-only"), "empty"),
    **{f"{dash}{kind}": "empty" for dash in ("-", "--") for kind in ("ptx", "cubin", "fatbin")},
}
_RELOCATABLE = ("-dc", "--device-c", "-fgpu-rdc")
_FOR_THE_LINKER = re.compile(r"-Wl,.*|-shared|-rdynamic|-pthread|-fopenmp|-static-lib\S+|-nostd\w+")
_FOR_THE_HOST = re.compile(
    r"-O[0-3s]?|-pthread|-fopenmp|-fvisibility=\w+|-march=\S+|-m(avx|sse|fma|f16c|bmi)\S*"
)
_DEVICE_SUFFIXES = (".cu", ".hip")
_HOST_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")


@dataclass(frozen=True)
class Source:
    path: Path
    language: Literal["device", "c++", "c"]


@dataclass
class CommandLine:
    mode: Mode = "link"
    inputs: list[Source | str] = field(default_factory=list)  # the rest is for the linker, in order
    output: str | None = None
    output_folder: str = ""
    macros: dict[str, str | None] = field(default_factory=dict)
    includes: list[str] = field(default_factory=list)
    forced_includes: list[str] = field(default_factory=list)
    host_flags: list[str] = field(default_factory=list)
    switches: set[str] = field(default_factory=set)  # its own, unlike the -v of `-Xptxas -v`
    standard: int = 17
    relocatable: bool = False
    writes_dependencies: bool = False
    dependency_file: str | None = None
    dependency_target: str | None = None
    run: bool = False
    run_arguments: list[str] = field(default_factory=list)

    @property
    def sources(self) -> list[Source]:
        return [each for each in self.inputs if isinstance(each, Source)]


def read_command_line(words: Iterable[str], *, hip: bool) -> CommandLine:
    """An option that means nothing to the emulator is left out."""
    line, language = CommandLine(), ""
    for option, value in _options(words, hip):
        match option:
            case "-o":
                line.output = value
            case "-odir":
                line.output_folder = value
            case "-x":
                language = "" if value == "none" else value
            case "-D" | "-U":
                line.macros.update([macro_of(option, value)])
            case "-I" | "-isystem":
                line.includes.append(os.path.abspath(value))  # noqa: PTH100
            case "-include":
                found = Path(value).absolute()
                line.forced_includes.append(os.fspath(found) if found.is_file() else value)
            case "-L" | "-l":
                line.inputs.append(option + value)
            case "-Xlinker":
                line.inputs.append(f"-Wl,{value}")
            case "-std":
                line.standard = 20 if re.search(r"\+\+2", value) else 17
            case "-MF":
                line.dependency_file = value
            case "-MT":
                line.dependency_target = value
            case "-rdc":
                line.relocatable = value == "true"
            case "-run-args":
                line.run_arguments += value.split(",")
            case "input":
                line.inputs.append(_input(value, language, hip))
            case "switch":
                _switch(line, value)
    return line


def _switch(line: CommandLine, word: str) -> None:
    line.switches.add(word)
    if word in _MODES and line.mode in ("link", "compile"):
        line.mode = _MODES[word]
    line.relocatable |= word in _RELOCATABLE
    line.writes_dependencies |= word in ("-MD", "-MMD", "--generate-dependencies-with-compile")
    line.run |= word in ("-run", "--run")
    word = {"--shared": "-shared", "-fopenmp=libomp": "-fopenmp"}.get(word, word)
    if _FOR_THE_LINKER.fullmatch(word):
        line.inputs.append(word)
    if _FOR_THE_HOST.fullmatch(word):
        line.host_flags.append(word)


def _input(word: str, language: str, hip: bool) -> Source | str:
    path, suffix = Path(os.path.abspath(word)), Path(word).suffix.lower()  # noqa: PTH100
    if re.search(r"\.(o|obj|a|so(\.[\d.]+)?)$", word):
        return word
    if language in ("cu", "cuda", "hip") or (not language and suffix in _DEVICE_SUFFIXES):
        return Source(path, "device")
    if language == "c" or (not language and word.endswith(".c")):
        return Source(path, "c")
    if language or suffix in _HOST_SUFFIXES:
        return Source(path, "device" if hip and not language else "c++")  # as hipcc does
    return word


def _options(words: Iterable[str], hip: bool) -> Iterator[tuple[str, str]]:
    """With those that option files hold."""
    for option, value in options(words, hip=hip):
        if option == "@":
            yield from _options(shlex.split(os.fsdecode(Path(value).read_bytes())), hip)
        elif option == "-Xlinker":
            yield from ((option, each) for each in value.split())
        else:
            yield option, value
