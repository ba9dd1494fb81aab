"""Translates the flags that stand in a stretch of a build file, and leaves all else as it is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from waveport.vendors import nvcc_flags
from waveport.vendors.nvcc_flags import FOR_THE_HOST_COMPILER, LINK_LIBRARIES, PLAIN, VALUED


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True)))


_START, _END = r"""(?<![^\s"';:(,=])""", r"""(?![^\s"';>),\\])"""
_EXPANSION = r"\$\((?:[^()]|\([^()]*\))*\)|\$<(?:[^<>]|<[^<>]*>)*>"  # Make's, or CMake's
_VALUE = rf"""(?:\\?"[^"\n]*"|'[^'\n]*'|(?:{_EXPANSION}|[^\s"';>)\\])++)"""
_GAP = r"""(?:=|;|"\s+"|(?:\s|\\\r?\n)+)"""
_FLAG = re.compile(
    rf"""(?P<space>[ \t]*){_START}(?:
        (?P<prefix>{_any_of(FOR_THE_HOST_COMPILER)})[ =]?(?=,)
      | (?P<valued>{_any_of([*VALUED, *FOR_THE_HOST_COMPILER, "--linker-options"])})
        {_GAP}(?P<value>{_VALUE})
      | -std[ ](?P<standard>c\+\+\d\d) | --std[ ](?P<long_standard>c\+\+\d\d)
      | (?P<plain>{_any_of(PLAIN)}|-x[ =]?cu|-Werror[ =](?:all-warnings|cross-[\w,-]+))
    ){_END}""",
    re.VERBOSE,
)
_LIBRARY = re.compile(rf"[ \t]*{_START}-l({_any_of(LINK_LIBRARIES)}){_END}")
_TOOLKIT_FOLDER = re.compile(
    rf"""[ \t]*{_START}-(?:[IL]|isystem)[ ]?(?P<quote>(?:\\?")?)
    (?:\$[({{]CUDA_?(?:HOME|PATH|ROOT|INSTALL_\w+|TOOLKIT\w*)[)}}]|/(?:usr/local|opt)/cuda[-\d.]*)
    /(?:targets/[\w-]+/)?(?:include|lib(?:64)?)(?:/stubs)?/?(?P=quote){_END}""",
    re.VERBOSE,
)
_ONLY_NVCC_HAS = re.compile(
    r"-Xcompiler|-Xptxas|-gencode|use_fast_math|expt-|extended-lambda|-lineinfo|\bsm_"
)
_DEVICE_LINKAGE = re.compile(
    rb"extern\s+(?:const\s+)?__(?:device|constant|managed)__|__device__[^;{}=#]{1,300}\)\s*(?:const\s*)?;"
)
_LINKS_DEVICE_CODE = re.compile(r"-dc\b|-device-c\b|-rdc\b|relocatable-device|SEPARABLE_COMP")
# What shows that a library is called, and not only named on the link line.
_CALLS = {
    "hipblas": rb"cublas(?!Lt)[A-Z]\w+\s*\(",
    "hipblaslt": rb"cublasLt[A-Z]\w+\s*\(",
    "hiprand": rb"curandCreateGenerator",
    "hipfft": rb"cufft[A-Z]\w+\s*\(",
    "hipsparse": rb"cusparse[A-Z]\w+\s*\(",
    "hipsolver": rb"cusolver[A-Z]\w+\s*\(",
}


@dataclass(frozen=True)
class Sources:
    """What the ported code asks of its build."""

    unused_libraries: frozenset[str]
    links_device_code: bool  # one file calls another's device functions
    has_host_code: bool  # that a host compiler may read, and that needs HIP's headers
    targets: tuple[str, ...]

    @staticmethod
    def of(
        contents: Iterable[bytes], targets: tuple[str, ...], *, has_host_code: bool
    ) -> "Sources":
        text = b"\n".join(contents)
        unused = frozenset(name for name, call in _CALLS.items() if not re.search(call, text))
        return Sources(unused, bool(_DEVICE_LINKAGE.search(text)), has_host_code, targets)

    def built_by(self, build_files: str) -> "Sources":
        """Device code is linked only where NVIDIA's build does so, and the sources need it."""
        return replace(
            self,
            links_device_code=self.links_device_code
            and bool(_LINKS_DEVICE_CODE.search(build_files)),
        )

    def library(self, name: str) -> str:
        """What AMD's build links in place of `name`, if anything."""
        return "" if LINK_LIBRARIES[name] in self.unused_libraries else LINK_LIBRARIES[name]


def is_for_nvcc(text: str) -> bool:
    return bool(_ONLY_NVCC_HAS.search(text))


def for_clang(text: str, separator: str = " ") -> str:
    """`separator` stands between two flags that take the place of one."""

    def translated(flag: re.Match[str]) -> str:
        value = flag["value"] or ""
        if flag["valued"] in FOR_THE_HOST_COMPILER:
            new = re.sub(r"""\\?["']""", "", value)
            new = new if new.startswith("-Wl,") else re.sub(r",(?![^()]*\))", " ", new)
        elif flag["valued"] == "--linker-options":
            new = f"-Wl,{value}"
        elif flag["valued"]:
            new = VALUED[flag["valued"]].get(value, "")
        elif standard := flag["standard"] or flag["long_standard"]:
            new = PLAIN.get(f"-std={standard}", f"-std={standard}")
        else:
            new = (
                "-x hip" if (flag["plain"] or "").startswith("-x") else PLAIN.get(flag["plain"], "")
            )
        is_first = text[: flag.start()].endswith(("\n", "addprefix")) or not flag.start()
        return flag["space"] * bool(new or is_first) + separator.join(new.split(" "))

    return _FLAG.sub(translated, text)


def with_rocm_libraries(text: str, sources: Sources, runtime: str) -> str:
    """`runtime` is the text that links HIP's own library."""

    def translated(flag: re.Match[str]) -> str:
        name = sources.library(flag[1])
        space = flag[0][: flag[0].index("-")]
        return name and space + (runtime if name == "amdhip64" else f"-l{name}")

    return _LIBRARY.sub(translated, _TOOLKIT_FOLDER.sub("", text))


def relocatable(sources: Sources) -> str:
    return nvcc_flags.RELOCATABLE * sources.links_device_code
