"""The options of nvcc, hipcc and clang, under one name each."""

import re
import shlex
from collections.abc import Iterable, Iterator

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
        "-mllvm": "-mllvm",
        "-rdc": "-rdc --relocatable-device-code",
        "-run-args": "-run-args --run-args",
        "@": "-optf --options-file",
        "": """-arch --gpu-architecture -code --gpu-code -gencode --generate-code -ccbin
            --compiler-bindir -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin -Xcudafe
            -Xcicc -Xarchive --archive-options -Xclang -Xoffload-linker -t
            --threads -maxrregcount --maxrregcount --default-stream -default-stream -cudart --cudart
            -cudadevrt --cudadevrt --keep-dir -keep-dir -Werror --Werror --diag-suppress
            -diag-suppress --diag-error -diag-error --diag-warn -diag-warn -ftz --ftz -fmad --fmad
            -prec-div --prec-div -prec-sqrt --prec-sqrt --optimize --machine -m --split-compile
            -split-compile --offload-arch --amdgpu-target -target --time -time -dopt --dopt
            -compress-mode --compress-mode -ldir --libdevice-directory -target-dir --sysroot
            -static-global-template-stub --static-global-template-stub -include-pch""",
    }.items()
    for spelling in spellings.split()
}
_JOINED = re.compile(
    r"(-isystem|-iquote|-idirafter|-include|-imacros|-MF|-MT|-[DUILlox])(.+)|(@)(.+)", re.DOTALL
)
_NO_LIBRARY = ("-lineinfo", "-lto", "-ltoir", "-link", "-lib")
_TAKE_LISTS = ("-I", "-isystem", "-include", "-L", "-l", "-U", "@")  # nvcc takes "a,b"


def options(words: Iterable[str], *, hip: bool) -> Iterator[tuple[str, str]]:
    """Each with its value. Any other word is the value of a `switch` or of an `input`."""
    pending = list(words)[::-1]
    while pending:
        spelled, equals, value = (word := pending.pop()).partition("=")
        if word == "-Werror" and (hip or not pending or pending[-1].startswith("-")):
            continue  # only nvcc's takes a value
        if spelled in _VALUED:
            option, value = _VALUED[spelled], value if equals or not pending else pending.pop()
        elif word not in _NO_LIBRARY and (joined := _JOINED.fullmatch(word)):
            option, value = _VALUED.get(joined[1], "@"), joined[2] or joined[4]
        else:
            option, value = "switch" if word.startswith("-") else "input", word
        if option == "-Xcompiler":
            yield from options(_for_the_host(value), hip=True)
            continue
        for each in value.split(",") if option in _TAKE_LISTS and not hip else [value]:
            yield option, each


def _for_the_host(value: str) -> list[str]:
    parts = value if "-Wl," in value else re.sub(r",(?=\s*-)", " ", value)
    try:
        return shlex.split(parts.strip(", "))
    except ValueError:  # an open quote, which the compiler will speak of
        return []


def macro_of(option: str, value: str) -> tuple[str, str | None]:
    """The name and the body that `-D` gives. `-U` gives None."""
    name, equals, body = value.partition("=")
    return name, None if option == "-U" else body if equals else "1"
