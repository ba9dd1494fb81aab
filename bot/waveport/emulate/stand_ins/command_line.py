"""Reads a command line for nvcc, hipcc or clang."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Mode = Literal["link", "compile", "dependencies", "preprocess", "archive", "empty"]

# Each option that takes a value, under the name that it has below.
_VALUED = {
    spelling: name
    for name, spellings in {
        "-o": "-o --output-file",
        "-odir": "-odir --output-directory",
        "-x": "-x --x",
        "-D": "-D --define-macro",
        "-U": "-U --undefine-macro",
        "-I": "-I --include-path -iquote",
        "-isystem": "-isystem --system-include -idirafter",
        "-include": "-include --pre-include -imacros",
        "-L": "-L --library-path",
        "-l": "-l --library",
        "-std": "-std --std",
        "-MF": "-MF --dependency-output",
        "-MT": "-MT -MQ --dependency-target-name",
        "-Xcompiler": "-Xcompiler --compiler-options -Xarch_host",
        "-Xlinker": "-Xlinker --linker-options",
        "-rdc": "-rdc --relocatable-device-code",
        "-run-args": "-run-args --run-args",
        "@": "-optf --options-file",
        "": """-arch --gpu-architecture -code --gpu-code -gencode --generate-code -ccbin
            --compiler-bindir -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin -Xcudafe
            -Xcicc -Xarchive --archive-options -Xclang -Xarch_device -Xoffload-linker -mllvm -t
            --threads -maxrregcount --maxrregcount --default-stream -default-stream -cudart --cudart
            -cudadevrt --cudadevrt --keep-dir -keep-dir -Werror --Werror --diag-suppress
            -diag-suppress --diag-error -diag-error --diag-warn -diag-warn -ftz --ftz -fmad --fmad
            -prec-div --prec-div -prec-sqrt --prec-sqrt --optimize --machine -m --split-compile
            -split-compile --offload-arch --amdgpu-target -target --time -time -dopt --dopt
            -compress-mode --compress-mode -ldir --libdevice-directory -target-dir --sysroot
            -static-global-template-stub --static-global-template-stub""",
    }.items()
    for spelling in spellings.split()
}
_JOINED = re.compile(r"(-isystem|-iquote|-idirafter|-MF|-MT|-[DUILlox])(.+)|(@)(.+)", re.DOTALL)
_NO_LIBRARY = ("-lineinfo", "-lto", "-ltoir", "-link", "-lib")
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
            case "-D":
                name, equals, body = value.partition("=")
                line.macros[name] = body if equals else "1"
            case "-U":
                line.macros[value] = None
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
    rest = iter(words)
    for word in rest:
        spelled, equals, value = word.partition("=")
        if hip and word == "-Werror":  # nvcc's takes a value
            continue
        if spelled in _VALUED:
            option, value = _VALUED[spelled], value if equals else next(rest, "")
        elif word not in _NO_LIBRARY and (joined := _JOINED.fullmatch(word)):
            option, value = _VALUED.get(joined[1], "@"), joined[2] or joined[4]
        else:
            yield "switch" if word.startswith("-") else "input", word
            continue
        if option == "@":
            yield from _options(shlex.split(os.fsdecode(Path(value).read_bytes())), hip)
        elif option == "-Xcompiler":
            parts = value if "-Wl," in value else re.sub(r",(?=\s*-)", " ", value)
            yield from _options(shlex.split(parts.strip(", ")), True)
        elif option == "-Xlinker":
            yield from ((option, each) for each in value.split())
        elif option in ("-I", "-isystem", "-L", "-l", "-U") and not hip:  # nvcc takes "a,b"
            yield from ((option, each) for each in value.split(","))
        else:
            yield option, value
