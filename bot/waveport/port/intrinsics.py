"""Device functions that HIP lacks, or lacks for some types, and what stands in for them."""

import re
from collections.abc import Collection, Iterable, Iterator

from waveport.cpp.brackets import closing
from waveport.cpp.functions import updated_vector
from waveport.findings import Finding
from waveport.port.code import Code
from waveport.port.guarding import whole_lines
from waveport.port.ownership import Declared, is_own
from waveport.port.rewrites import Alias, Rewrite, supported
from waveport.vendors.headers import MATH_TRANSLATED_SUFFIXES

WHAT = "intrinsics that HIP lacks"

HALF, BFLOAT = "half", "bfloat16"
# cuBLAS's header includes both.
_HEADERS = {HALF: re.compile(r"_fp16\.h|^cublas"), BFLOAT: re.compile(r"_bf16\.h|^cublas")}
_TYPES = {
    HALF: re.compile(r"\b_*(?:nv_)?half2?\b"),
    BFLOAT: re.compile(r"\b_*(?:nv|hip)_bfloat162?\b"),
}
_TEMPLATE = re.compile(r"\btemplate\b")
_ALIASING = frozenset({"typedef", "using", "define"})
# By function and type, the piece of support that has the overload.
_OVERLOADS = {
    "atomicAdd": {HALF: "HALF_ATOMICS", BFLOAT: "BFLOAT16_ATOMICS"},
    "__ldg": {BFLOAT: "BFLOAT16_LOADS"},
}
_ANY_TYPE = "`min` and `max` of any type"
_HIPIFIED_MIN_MAX = re.compile(r"(?:::)?std::m(?:in|ax)(?=\((\s*\{)?)")
_WANTS_A_CONSTANT = re.compile(
    r"\b(?:constexpr|static_assert|__shared__|using|typedef|static\s+const)\b[^;{}]*$"
    r"|\w<(?!<)[^;{}()<>]*$"  # a template's argument
)
_STD_MIN_MAX = re.compile(r"std\s*::\s*(?:min|max)\b")
_FOR_DEVICE = ("__device__", "__global__")
_REGISTER_LIMIT = re.compile(r"\b__maxnreg__\s*(?=\()")


class NarrowFloats:
    """Tells where CUDA code may hold a 16-bit float. An overload too many does no harm."""

    def __init__(self) -> None:
        self._included: set[str] = set()
        self._aliased: set[str] = set()

    def add(self, other: "NarrowFloats") -> None:
        self._included |= other._included
        self._aliased |= other._aliased

    @staticmethod
    def of(code: Code) -> "NarrowFloats":
        found = NarrowFloats()
        for kind, header in _HEADERS.items():
            if any(header.search(include.name) for include in code.includes):
                found._included.add(kind)
            if kind in code.text and any(map(_TYPES[kind].search, _aliases(code))):
                found._aliased.add(kind)
        return found

    def may_be(self, kind: str, code: Code, offset: int) -> bool:
        if kind not in self._included:
            return False
        if kind in self._aliased or code.is_in_directive(code.span(offset, offset)):
            return True
        function = code.since_last_definition(offset)
        return bool(_TYPES[kind].search(function) or _TEMPLATE.search(function))


def _aliases(code: Code) -> Iterator[str]:
    for _, word in code.spellings(_ALIASING):
        yield code.text[word.end : word.end + 200].partition("\n")[0].partition(";")[0]


def overloads(code: Code, floats: NarrowFloats, own: Collection[str]) -> Iterator[Rewrite]:
    """For the functions that HIP has, though not for every 16-bit float."""
    for name, span in code.spellings(("__hmax2", "__hmin2")):
        if name not in own and floats.may_be(HALF, code, span.start):
            alias = Alias(name, f"ported{name[1:]}")
            yield Rewrite(WHAT, (span.replaced_by(alias.body),), alias.body, alias)
    wanted = set()
    for name, span in code.spellings(_OVERLOADS):
        for kind, piece in _OVERLOADS[name].items():
            is_new = piece not in wanted and not code.carries(piece) and name not in own
            if is_new and floats.may_be(kind, code, span.start):
                wanted.add(piece)
                yield supported(WHAT, span, piece)


def min_and_max(code: Code, own: Declared, *, on_host_alone: bool) -> Iterator[Rewrite]:
    """nvcc has them for every type, unasked. HIP's host takes `max(0.25f, 0.75f)` for 0."""
    for _, span in () if code.carries("MIN_MAX") else code.spellings(("min", "max")):
        before = code.before(span.start)
        if before.endswith((".", "->")) or re.search(r"[\w>]\s*::$", before[-60:]):
            continue
        function = code.view and code.view.function_at(span.start)
        is_device = function and not function.specifier_words.isdisjoint(_FOR_DEVICE)
        if on_host_alone and function and is_device and "__host__" not in function.specifier_words:
            continue
        if len(code.arguments(span) or ()) == 2 and not is_own(code, span, own):
            yield supported(_ANY_TYPE, span, "MIN_MAX")
            return


def hipified_min_and_max(code: Code, findings: Iterable[Finding]) -> Iterator[Rewrite]:
    """PyTorch's translator drops the `std` of `std::max`. The scanner knows where that harms."""
    for at in (finding.at for finding in findings):
        if call := _STD_MIN_MAX.match(code.text, code.file.line_start(at.line) + at.column - 1):
            yield supported(_ANY_TYPE, code.span(*call.span()), "MIN_MAX")


def kept_from_hipify(code: Code) -> Iterator[Rewrite]:
    """HIP's `::max` is no constant and takes no list. The translator passes `(std::max)` by."""
    calls = code.find(_HIPIFIED_MIN_MAX) if code.path.endswith(MATH_TRANSLATED_SUFFIXES) else ()
    for call, span in calls:
        function = code.view.function_at(span.start) if code.view else None
        is_constant = function and "constexpr" in function.specifier_words
        if call[1] or is_constant or _WANTS_A_CONSTANT.search(code.before(span.start)):
            edit = span.replaced_by(f"({span.code})")
            yield Rewrite("`std::min` and `std::max` that must stay", (edit,), suits_nvidia=True)


def dropped_register_limits(code: Code, own: Collection[str]) -> Iterator[Rewrite]:
    is_used = "__maxnreg__" in code.words and "__maxnreg__" not in own
    for _, span in code.find(_REGISTER_LIMIT) if is_used else ():
        yield Rewrite(
            WHAT,
            tuple(code.replacing(span.start, closing(code.text, code.text.index("(", span.end)))),
        )


def guarded_vector_operators(code: Code) -> Iterator[Rewrite]:
    """A plain `float3 += float3` is ambiguous beside HIP's own, which does the same."""
    for function in code.view.functions if "operator" in code.words and code.view else ():
        if not (vector := updated_vector(function)) or function.templates:
            continue
        (a, b), symbol = (each.name for each in function.parameters), function.name[-2:]
        plain = "".join(f"{a}.{m}{symbol}{b}.{m};" for m in "xyzw"[: int(vector[-1])])
        is_plain = "".join(function.body.code.split()) == f"{{{plain}}}"
        start, end = whole_lines(code, *function.span[1:])
        stands_alone = (
            code.span(start, end).code == function.span.code and code.text[end - 1] == "\n"
        )
        if (
            is_plain
            and stands_alone
            and {"__host__", "__device__", "void"} <= function.specifier_words
        ):
            edits = (
                code.inserting(start, "#ifndef __HIPCC__\n"),
                code.inserting(end - 1 - code.text.endswith("\r\n", 0, end), "\n#endif"),
            )
            yield Rewrite("vector operators that HIP has itself", edits, suits_nvidia=True)
