"""CUDA's headers become HIP's, and the namespaces that came from them follow."""

import re
from collections.abc import Collection, Iterator

from waveport.cpp.directives import Include
from waveport.findings import Edit
from waveport.port.code import Code
from waveport.port.guarding import whole_lines
from waveport.port.rewrites import Alias, Rewrite
from waveport.vendors.headers import (
    INCLUDE_GUARDS,
    hip_counterpart,
    is_nvidia_header,
    standard_counterpart,
)

FLOAT_HEADERS = {
    "hip/hip_fp16.h": ("half", "half2", "__half", "__half2"),
    "hip/hip_bf16.h": tuple(
        f"{maker}_bfloat16{pair}" for maker in ("nv", "__nv", "__hip") for pair in ("", "2")
    ),
}

CUB = Alias("cub", "hipcub")
_OF_STRING_H = frozenset(
    {"memchr", "memcmp", "memcpy", "memmove", "memset", "strcasecmp", "strcat", "strchr", "strcmp"}
    | {"strcpy", "strdup", "strerror", "strlen", "strncmp", "strncpy", "strrchr", "strstr"}
)
# <cmath> has these only in std.
_OF_MATH_H = frozenset({"fpclassify", "isfinite", "isinf", "isnan", "isnormal", "signbit"})
_IF_PRESENT = re.compile(r'__has_include\s*\(\s*[<"]([^>"]+)')
_STD = re.compile(r"\s*::\s*(?=std\b)")


def needs_libcudacxx(code: Code) -> bool:
    """Whether `cuda::std` must stay, as the standard library cannot stand in for all of it."""
    names = (i.name for i, own in code.includes.items() if not own)
    return any(name.startswith("cuda/") and not standard_counterpart(name) for name in names)


def float_header(type_name: str) -> str | None:
    return next((header for header, names in FLOAT_HEADERS.items() if type_name in names), None)


def implied(code: Code) -> Iterator[str]:
    """The headers that nvcc reads unasked, and that HIP's runtime does not bring along."""
    included = {include.name for include in code.includes}
    if included.isdisjoint(("string.h", "cstring")) and not code.words.isdisjoint(_OF_STRING_H):
        yield "string.h"
    if "math.h" not in included and not code.words.isdisjoint(_OF_MATH_H):
        yield "math.h"


def new_names(code: Code, keeps_libcudacxx: bool) -> dict[Include, str]:
    """Of the includes that are not the project's own."""
    found = ((i, _counterpart(i.name, keeps_libcudacxx)) for i in code.includes)
    return {include: new for include, new in found if new and not code.includes[include]}


def _counterpart(name: str, keeps_libcudacxx: bool) -> str | None:
    return hip_counterpart(name) or (None if keeps_libcudacxx else standard_counterpart(name))


def untranslated(code: Code) -> Iterator[Include]:
    """rocThrust's headers have the names of Thrust's."""
    optional = _IF_PRESENT.findall(code.file.text)
    foreign = (i for i, own in code.includes.items() if not own and i.name not in optional)
    return (i for i in foreign if is_nvidia_header(i.name) and not i.name.startswith("thrust/"))


def guards_after(include: Include, tested: Collection[str]) -> str:
    """Lines that tell the project's tests that this header, or its counterpart, has been read."""
    header = "" if include.name.startswith("cuda_runtime") else include.name
    return "".join(f"#define {name}\n" for name in sorted(tested) if INCLUDE_GUARDS[name] == header)


def renamed(
    code: Code, moved: Collection[str], keeps_libcudacxx: bool, tested: Collection[str]
) -> Iterator[Rewrite]:
    """`moved` has the paths of the `.cu` files that become `.hip` files."""
    for include, own in code.includes.items():
        if own and own in moved:
            suffix = include.span._replace(start=include.span.end - len(own.rpartition(".")[2]))
            yield Rewrite("headers", (suffix.replaced_by("hip"),))
    seen: set[str] = set()
    for include, new in new_names(code, keeps_libcudacxx).items():
        lines = whole_lines(code, include.span.start, include.span.end)
        is_alone = code.is_amd_only(0) and code.file.text[slice(*lines)].rstrip().endswith(
            (">", '"')
        )
        if new in seen and is_alone:  # two of CUDA's headers may be one of HIP's
            yield Rewrite("headers", (Edit(code.path, *lines, ""),))
        else:
            edits = [include.span.replaced_by(new)]
            if guards := guards_after(include, tested):
                end = len(code.file.text[: lines[1]].rstrip("\r\n"))
                edits.append(code.inserting(end, "\n" + guards.rstrip()))
            yield Rewrite("headers", tuple(edits))
        seen |= {new} if include in code.directives.nodes else set()


def renamed_namespaces(code: Code, keeps_libcudacxx: bool) -> Iterator[Rewrite]:
    maps_cub = "hipcub" in code.words and re.search(r"\bcub\s+(=\s*)?hipcub\b", code.text)
    for word, name in code.spellings(("cub", "cuda")):
        before, after = code.before(name.start), code.after(name.end)
        is_nested = re.search(r"\w::$", before[-3:])
        if word == "cub":
            is_aliased = after[:1] == ";" and re.search(r"\bnamespace(\s+\w+\s*=)?$", before)
            if not maps_cub and (is_aliased or (after.startswith("::") and not is_nested)):
                yield Rewrite("library names", (name.replaced_by("hipcub"),), alias=CUB)
        elif before.endswith(("thrust::", "thrust::system::")):
            yield Rewrite("library names", (name.replaced_by("hip"),))
    yield from standard_names(code, keeps_libcudacxx)


def standard_names(code: Code, keeps_libcudacxx: bool) -> Iterator[Rewrite]:
    """`cuda::std` becomes `std`, which no translator does."""
    for _, name in () if keeps_libcudacxx else code.spellings(("cuda",)):
        is_nested = re.search(r"\w::$", code.before(name.start)[-3:])
        if not is_nested and (std := _STD.match(code.text, name.end)):
            edits = code.replacing(name.start, std.end())
            yield Rewrite("names", tuple(edits), alias=Alias("", "CUDA_STD"))
