"""What a kernel takes, and the names that its file and headers give a meaning."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from waveport.checks.dtypes import DTYPES
from waveport.cpp.brackets import closing, split_arguments
from waveport.cpp.outline import FunctionSpan, Outline

_QUALIFIERS = re.compile(
    r"\b(?:const|volatile|struct|(?:__)?(?i:restrict)(?:__)?|\w+_RESTRICT|__grid_constant__)\b"
    r"|std::|&|\[\[.*?\]\]"
)
# A reference could not name such an argument.
_PYTHON_ONLY = r"as|async|await|def|del|from|global|in|is|lambda|pass|with|yield"
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+(\S.*)", re.MULTILINE)
_CONSTANT = re.compile(r"^(?:\w+ )*const(?:expr)? [\w: ]*?(\w+)\s*=([^;{]+);", re.MULTILINE)
_USING = re.compile(r"^using\s+(\w+)\s*=([^;{]+);", re.MULTILINE)
_TYPEDEF = re.compile(r"^typedef\s([^;{(]+)\s(\w+)\s*;", re.MULTILINE)
_SCOPE = re.compile(r"\bnamespace\s+([\w:]+)\s*\{|[{}]")

_DTYPE_OF = {spelling: name for name, dtype in DTYPES.items() for spelling in dtype.spellings} | {
    spelling: name
    for name, spellings in {
        "float16": "half",
        "bfloat16": "nv_bfloat16",
        "int8": "signed char",
        "int16": "short,short int",
        "int32": "int,signed int",
        "int64": "long,long int,long long int,longlong,ptrdiff_t,ssize_t",
        "uint8": "unsigned char,uchar",
        "uint16": "unsigned short,unsigned short int,ushort",
        "uint32": "unsigned,unsigned int,uint",
        "uint64": "unsigned long,unsigned long int,unsigned long long int,ulong,ulonglong,size_t",
    }.items()
    for spelling in spellings.split(",")
}


@dataclass(frozen=True)
class KernelParameter:
    name: str
    type: str  # without qualifiers and stars
    stars: int
    const: bool
    default: str


@dataclass(frozen=True)
class KernelSignature:
    name: str
    namespace: str  # "a::b::"
    template: list[KernelParameter]
    parameters: list[KernelParameter]
    body: str


def kernels_in(outline: Outline) -> list[FunctionSpan]:
    """The first of each name."""
    first: dict[str, FunctionSpan] = {}
    for function in outline.functions:
        if function.kind == "kernel":
            first.setdefault(function.name, function)
    return list(first.values())


def read_kernel(outline: Outline, span: FunctionSpan) -> KernelSignature:
    lines, name = outline.code.split("\n"), re.escape(span.name)
    text = "\n".join(lines[span.line - 1 : span.end_line])
    named = re.search(rf"\b{name}\s*(?:<[^()]*>\s*)?\(", text)
    opening = named.end() - 1 if named else text.find("(")
    head = re.split(r"[;}]", text[:opening])[-1]
    rest = re.sub(rf"\b(?:{_PYTHON_ONLY}|{name})\b", r"\g<0>_", text[opening:])
    end = closing(rest, 0)
    declared = re.sub(r"(?m)^[ \t]*#.*", "", rest[1 : end - 1])
    template = re.search(r"\btemplate\s*<(.*)>", head.partition("__global__")[0], re.DOTALL)
    return KernelSignature(
        span.name,
        _namespace("\n".join([*lines[: span.line - 1], text[:opening]])),
        _parameters(template[1] if template else ""),
        _parameters(declared),
        rest[end : closing(rest, rest.find("{", end))],
    )


def meanings_in(code: str) -> dict[str, str]:
    """Macros, constants and type aliases outside any function."""
    pairs = [pair for pattern in (_MACRO, _CONSTANT, _USING) for pair in pattern.findall(code)]
    pairs += [(name, meaning) for meaning, name in _TYPEDEF.findall(code)]
    return {name: " ".join(meaning.split()) for name, meaning in reversed(pairs)}


def element_of(spelled: str, meanings: Mapping[str, str]) -> tuple[str, int] | None:
    """The dtype of a C++ type, and how many of them it holds: 4 for `float4`."""
    for _ in range(10):
        spelled = " ".join(_QUALIFIERS.sub(" ", spelled).split())
        if spelled in _DTYPE_OF:
            return _DTYPE_OF[spelled], 1
        if spelled[:-1] in _DTYPE_OF and spelled[-1] in "234":
            return _DTYPE_OF[spelled[:-1]], int(spelled[-1])
        spelled = meanings.get(spelled, "")
    return None


def parts_of(listing: str) -> list[str]:
    ranges = split_arguments(listing, 0, len(listing))
    return [" ".join(listing[start:end].split()) for start, end in ranges]


def _parameters(listing: str) -> list[KernelParameter]:
    found = []
    for position, part in enumerate(parts_of(listing)):
        declaration, _, default = _without_attributes(part).partition("=")
        words = _QUALIFIERS.sub(" ", re.sub(r"\[.*\]|\*", " ", declaration)).split()
        if words == ["void"] and "*" not in declaration:
            continue
        has_name = len(words) > 1 and words[-1].isidentifier() and words[-1] not in _DTYPE_OF
        name = words.pop() if has_name else f"unnamed{position}"
        stars = declaration.count("*") + ("[" in declaration)
        const = bool(re.search(r"\bconst\b", declaration.partition("*")[0]))
        found.append(KernelParameter(name, " ".join(words), stars, const, default.strip()))
    return found


def _without_attributes(declaration: str) -> str:
    return re.sub(r"\[\[.*?\]\]|__attribute__\s*\(\(.*?\)\)", " ", declaration)


def _namespace(before: str) -> str:
    scopes: list[str | None] = []
    for mark in _SCOPE.finditer(before):
        if mark[0] == "}":
            del scopes[-1:]
        else:
            scopes.append(mark[1])
    return "".join(f"{name}::" for name in scopes if name)
