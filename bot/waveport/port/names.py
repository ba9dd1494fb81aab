"""CUDA's headers and names become HIP's. Names that the project declares itself stay."""

import re
from collections.abc import Collection, Iterator

from waveport.hipnames import hip_header, hip_name, is_checked
from waveport.port.code import Code
from waveport.port.rewrites import Rewrite
from waveport.port.support import STAND_INS
from waveport.source.directives import Include
from waveport.source.text import Span
from waveport.source.vocabulary import TAKE_VOID_KERNEL

_PREFIXES = ("cu", "CU", "nv", "NV", "__nv", "__NV", "make_cu")
_CANDIDATE = re.compile(rf"\b(?:{'|'.join(_PREFIXES + tuple(STAND_INS))})\w*")
_NVIDIAS = re.compile(
    r"cuda[A-Z]\w+|cu(?:Ctx|Device|Func|Graph|Launch|Link|Mem|Module|Stream|TensorMap)[A-Z]\w*"
    r"|cu(?:blas|fft|rand|solver|sparse)[A-Z]\w+|CU_(?:CTX|DEVICE|FUNC|JIT|MEM|TENSOR)_\w+"
    r"|nvtx[A-Z]\w+|__nv_\w+"
)
_BEFORE_A_USE = frozenset(
    {"return", "case", "else", "do", "new", "throw", "const", "volatile", "static", "extern"}
    | {"inline", "constexpr", "typedef", "typename", "struct", "enum", "operator", "undef"}
    | {"and", "or", "not", "sizeof", "__restrict__"}
)
_LAST_WORD = re.compile(r"(?P<define>define\s+)?(?<!\w)(?P<word>\w+)\s*(?P<pointer>[*&][*&\s]*)?$")
_TYPE = re.compile(r"\w+_t|void|char|short|int|long|unsigned|float|double|bool|auto|half")
_CUB_HEADER = re.compile(r"cub/(?!detail/).+\.cuh")


def own_names(code: Code) -> set[str]:
    """Those that look like CUDA's, and that this file declares."""
    own = {macro.name for macro in code.macros if macro.name not in macro.words}
    for match, span in code.find(_CANDIDATE):
        if match[0] not in own and _is_declared(code, span):
            own.add(match[0])
    return own


def _is_declared(code: Code, name: Span) -> bool:
    after = code.after(name.end)
    if not after.startswith(tuple("=;,)[({")) or after.startswith("=="):
        return False
    before = code.before(name.start)[-60:]
    last = _LAST_WORD.search(before) if before[-1:].isalnum() or before[-1:] in "_*&" else None
    if not last or last["define"] or last["word"] == "define" or _ends_a_directive(code, name):
        return False
    if last["pointer"]:
        return bool(_TYPE.fullmatch(last["word"]))
    return last["word"] not in _BEFORE_A_USE or (last["word"] == "struct" and after[0] == "{")


def _ends_a_directive(code: Code, name: Span) -> bool:
    """Whether the word before `name` stands in a directive, or alone, on an earlier line."""
    start = max(0, name.start - 200)
    gap = start + len(code.before(name.start))
    line = code.text[code.text.rfind("\n", 0, gap) + 1 : gap].strip()
    return "\n" in code.text[gap : name.start] and (line[:1] == "#" or line.isupper())


def lacks_counterpart(name: str) -> bool:
    return bool(_NVIDIAS.fullmatch(name)) and hip_name(name) is None


def untranslated(code: Code, own: Collection[str]) -> Iterator[Span]:
    missing = {word for word in code.words if lacks_counterpart(word) and word not in own}
    for match, span in code.find(_CANDIDATE) if missing or "##" in code.text else ():
        pasted = match[0] in ("cuda", "cublas") and code.after(span.end).startswith("##")
        if pasted or (match[0] in missing and not code.before(span.start).endswith((".", "->"))):
            yield span


def renamed_names(code: Code, own: Collection[str]) -> Iterator[Rewrite]:
    for match, span in code.find(_CANDIDATE):
        name = match[0]
        new = hip_name(name) or STAND_INS.get(name)
        if name in ("cub", "cuda"):
            yield from _renamed_namespace(code, span)
        elif new is not None and _means_nvidias(code, span, own):
            if name in STAND_INS:
                what = "intrinsics that HIP lacks"
                yield Rewrite(what, (span.replaced_by(new),), needs=new)
            else:
                what = "names" if is_checked(name) else "library names"
                yield Rewrite(what, (span.replaced_by(new),))
            if name in TAKE_VOID_KERNEL:
                yield from _cast_kernel(code, span)


def _means_nvidias(code: Code, name: Span, own: Collection[str]) -> bool:
    before = code.before(name.start)
    if before.endswith((".", "->", "##")) or code.after(name.end).startswith("##"):
        return False
    if name.code not in own:
        return True
    # `::cudaFree(p)` in the project's own `cudaFree`, or a type that a variable is named after.
    is_global = before.endswith("::") and not before[-3:-2].isalnum()
    is_macro = any(macro.name == name.code for macro in code.macros)
    return not is_macro and is_global


def _renamed_namespace(code: Code, name: Span) -> Iterator[Rewrite]:
    before, after = code.before(name.start), code.after(name.end)
    if name.code == "cuda":
        if before.endswith(("thrust::", "thrust::system::")):
            yield Rewrite("library names", (name.replaced_by("hip"),))
    elif "hipcub" not in code.words or not re.search(r"\bcub\s+(=\s*)?hipcub\b", code.text):
        is_aliased = re.search(r"\bnamespace(\s+\w+\s*=)?$", before) and after[:1] == ";"
        if is_aliased or (after.startswith("::") and not re.search(r"\w::$", before)):
            yield Rewrite("library names", (name.replaced_by("hipcub"),))


def _cast_kernel(code: Code, function: Span) -> Iterator[Rewrite]:
    """HIP has no template that takes the kernel as it is."""
    call = re.compile(r"[\s\\]*\([\s\\]*(?=[\w&:])(?!\w+_cast\b)").match(code.text, function.end)
    if call:
        at = code.span(call.end(), call.end())
        yield Rewrite("casts of a kernel to `const void*`", (at.replaced_by("(const void*)"),))


def renamed_header(include: Include) -> str | None:
    if _CUB_HEADER.fullmatch(include.name):
        return "hipcub/hipcub.hpp"
    if include.name.startswith("thrust/system/cuda/"):
        return include.name.replace("/cuda/", "/hip/", 1)
    return hip_header(include.name)


def renamed_headers(code: Code, renamed: Collection[str]) -> Iterator[Rewrite]:
    """`renamed` has the paths of the `.cu` files that become `.hip` files."""
    for include, own in code.includes.items():
        if own in renamed:
            suffix = include.span._replace(start=include.span.end - len(".cu"))
            yield Rewrite("headers", (suffix.replaced_by(".hip"),))
        elif own is None and (new := renamed_header(include)):
            yield Rewrite("headers", (include.span.replaced_by(new),))
