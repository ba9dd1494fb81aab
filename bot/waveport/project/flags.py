"""What a build tells the compiler, read from a command line for nvcc, hipcc or clang."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from waveport.vendors.macros import is_nvidia_macro
from waveport.vendors.naming import vendor_by_name

# Each spelling of a flag that takes a value, and clang's own. The longest comes first.
_VALUED = {
    "--undefine-macro": "-U",
    "--system-include": "-isystem",
    "--define-macro": "-D",
    "--include-path": "-I",
    "--options-file": "@",
    "--pre-include": "-include",
    "-include-pch": "",
    "-idirafter": "-isystem",
    "-Xcompiler": "",
    "-Xlinker": "",
    "-include": "-include",
    "-imacros": "-include",
    "-isystem": "-isystem",
    "-Xclang": "",
    "-Xptxas": "",
    "-iquote": "-I",
    "-mllvm": "-mllvm",
    "--std": "-std=",
    "-optf": "@",
    "-std": "-std=",
    "-D": "-D",
    "-I": "-I",
    "-U": "-U",
    "@": "@",
}
_SPELLINGS = tuple(_VALUED)
_NAMES_A_PATH = ("-I", "-isystem", "-include")
# What changes the code that clang generates, or the code that it accepts.
_OF_CLANG = re.compile(
    r"-Wno-[\w+-]+|-O[0-3sz]?|-Ofast|--gpu-max-threads-per-block=\d+|-ffp-contract=[\w-]+"
    r"|-m(no-)?(unsafe-fp-atomics|wavefrontsize64|cumode|tgsplit)|-mcode-object-version=\d"
    r"|-f(no-)?(fast-math|finite-math-only|unsafe-math-optimizations|math-errno|signed-zeros"
    r"|gpu-flush-denormals-to-zero|gpu-approx-transcendentals|gpu-defer-diag|ms-extensions"
    r"|hip-fp32-correctly-rounded-divide-sqrt|offload-uniform-block|unroll-loops|slp-vectorize"
    r"|strict-aliasing|exceptions|rtti|char8_t|(template|constexpr|bracket)-(depth|steps)=\d+)"
)


@dataclass(frozen=True)
class Flags:
    """A path is relative to the tree's root, or absolute where it lies outside the tree."""

    macros: Mapping[str, str | None] = field(default_factory=dict)  # None undefines
    include_folders: tuple[str, ...] = ()
    system_folders: tuple[str, ...] = ()
    forced_includes: tuple[str, ...] = ()
    other: tuple[str, ...] = ()  # as clang spells them

    def __or__(self, later: "Flags") -> "Flags":
        return Flags(
            {**self.macros, **later.macros},
            tuple(dict.fromkeys(self.include_folders + later.include_folders)),
            tuple(dict.fromkeys(self.system_folders + later.system_folders)),
            tuple(dict.fromkeys(self.forced_includes + later.forced_includes)),
            self.other + later.other,
        )

    @property
    def search_path(self) -> tuple[str, ...]:
        return self.include_folders + self.system_folders


NO_FLAGS = Flags()


def read_flags(
    words: Iterable[str],
    locate: Callable[[str, str], str | None],
    *,
    for_hip: bool,
    option_file: Callable[[str], list[str]] | None = None,
) -> Flags:
    """What bears on an AMD build. `locate` maps a flag and its path to the path to keep, if any."""
    macros: dict[str, str | None] = {}
    paths: dict[str, list[str]] = {flag: [] for flag in _NAMES_A_PATH}
    other: list[str] = []
    for flag, value in _pairs(words, for_hip, option_file):
        if flag in paths:
            if (path := locate(flag, value)) is not None:
                paths[flag].append(path)
        elif flag in ("-D", "-U"):
            name, equals, body = value.partition("=")
            if flag == "-U":  # as PyTorch's BuildExtension does for ROCm
                name = name.replace("__CUDA_NO_HALF", "__HIP_NO_HALF")
            if name and (for_hip or not _means_nvidia(name)):
                macros[name] = None if flag == "-U" else body if equals else "1"
        elif flag == "-mllvm":
            if value.startswith("-amdgpu-"):
                other += flag, value
        elif value:
            other.append(flag + value)
    folders, system, forced = (tuple(dict.fromkeys(each)) for each in paths.values())
    return Flags(macros, folders, system, forced, tuple(other))


def _pairs(
    words: Iterable[str], for_hip: bool, option_file: Callable[[str], list[str]] | None
) -> Iterator[tuple[str, str]]:
    """Each flag and its value. A flag without one comes as a value."""
    rest = iter(words)
    for word in rest:
        if not word.startswith(_SPELLINGS) or word.startswith("-stdlib"):
            if for_hip and _OF_CLANG.fullmatch(word):
                yield "", word
            continue
        spelled = next(each for each in _VALUED if word.startswith(each))
        flag = _VALUED[spelled]
        value = word.removeprefix(spelled).removeprefix("=") or next(rest, "")
        lists = not for_hip and flag in (*_NAMES_A_PATH, "@")  # nvcc takes "a,b"
        for each in value.split(",") if lists else [value]:
            if flag == "@" and option_file:
                yield from _pairs(option_file(each), for_hip, None)
            elif flag not in ("", "@"):
                yield flag, each


def _means_nvidia(macro: str) -> bool:
    return is_nvidia_macro(macro) or vendor_by_name(macro) is False
