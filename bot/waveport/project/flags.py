"""What a build tells the compiler, read from a command line for nvcc, hipcc or clang."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from waveport.vendors.macros import is_nvidia_macro
from waveport.vendors.naming import vendor_by_name
from waveport.vendors.options import macro_of, options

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
            name, body = macro_of(flag, value)
            if flag == "-U":  # as PyTorch's BuildExtension does for ROCm
                name = name.replace("__CUDA_NO_HALF", "__HIP_NO_HALF")
            if name and (for_hip or not _means_nvidia(name)):
                macros[name] = body
        elif flag == "-mllvm" and value.startswith("-amdgpu-"):
            other += flag, value
        elif flag == "-std" and value:
            other.append(f"-std={value}")
        elif flag == "switch" and for_hip and _OF_CLANG.fullmatch(value):
            other.append(value)
    folders, system, forced = (tuple(dict.fromkeys(each)) for each in paths.values())
    return Flags(macros, folders, system, forced, tuple(other))


def _pairs(
    words: Iterable[str], for_hip: bool, option_file: Callable[[str], list[str]] | None
) -> Iterator[tuple[str, str]]:
    for flag, value in options(words, hip=for_hip):
        if flag == "@" and option_file:
            yield from options(option_file(value), hip=for_hip)
        else:
            yield flag, value


def _means_nvidia(macro: str) -> bool:
    return is_nvidia_macro(macro) or vendor_by_name(macro) is False
