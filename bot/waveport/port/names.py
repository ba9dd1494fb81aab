"""CUDA's names become HIP's. Names that the project declares itself stay."""

import re
from collections.abc import Iterator

from waveport.cpp.text import Span
from waveport.port import intrinsics
from waveport.port.calls import renamed_call
from waveport.port.code import Code
from waveport.port.ownership import Declared, declared, is_own
from waveport.port.rewrites import Alias, Rewrite, supported
from waveport.port.stand_ins import STAND_INS
from waveport.vendors.hipnames import NVIDIAS_NAME, hip_name, is_checked, lacks_counterpart
from waveport.vendors.macros import CUDA_VERSION_MACROS
from waveport.vendors.vocabulary import COLLECTIVES

VERSIONS = ("CUDART_VERSION", "CUDA_VERSION")
_OTHERS = frozenset({*STAND_INS, *COLLECTIVES, "__hmax2", "__hmin2", "warpSize", "min", "max"})
_MARK = re.compile(
    r"nvtx(?:Range(?:Push|Pop|Start|End)|Mark|Name)(?!\w*_t$)\w*|cudaProfilerSt(?:art|op)"
)
_CANDIDATE = re.compile(
    rf"cu[A-Za-z]|CU|nv|NV|__nv|__NV|make_cu|(?=__|h)(?:{NVIDIAS_NAME.pattern})$"
)


def own_names(code: Code) -> Declared:
    return declared(code, _candidates(code) - {"__builtin_align__"})  # it stands where a name would


def _candidates(code: Code) -> set[str]:
    """The words that may be NVIDIA's."""
    return {*filter(_CANDIDATE.match, code.words), *code.words & _OTHERS}


def untranslated(code: Code, own: Declared) -> Iterator[Span]:
    lacking = filter(lacks_counterpart, _candidates(code))
    unknown = {"__CUDA_ARCH__", *CUDA_VERSION_MACROS, *lacking}
    for _, span in code.spellings(unknown):
        if _means_nvidias(code, span, own):
            yield span
    for _, span in code.spellings(("cuda", "cublas") if "##" in code.text else ()):
        if code.after(span.end).startswith("##"):
            yield span


def renamed_names(code: Code, own: Declared) -> Iterator[Rewrite]:
    known = {word for word in _candidates(code) if hip_name(word) or word in STAND_INS}
    for name, span in code.spellings(known):
        if not _means_nvidias(code, span, own):
            continue
        if new := hip_name(name):
            what = "names" if is_checked(name) else "library names"
            yield from renamed_call(code, span, new, what)
        elif not name.isalpha() or not name.islower() or code.after(span.end).startswith("("):
            # Uncalled, a name like `umin` may be a variable's.
            stand_in = STAND_INS[name]
            edits = (span.replaced_by(stand_in),)
            yield Rewrite(intrinsics.WHAT, edits, stand_in, Alias(name, stand_in))


def profiler_marks(code: Code, own: Declared) -> Iterator[Rewrite]:
    """Without rocTX, which the build would have to find and link."""
    for name, span in code.spellings(set(filter(_MARK.fullmatch, _candidates(code)))):
        if _means_nvidias(code, span, own):
            alias = Alias(
                name, "ported_no_mark" if name.startswith("nvtx") else "ported_no_profiler"
            )
            yield Rewrite(
                "profiler marks, now empty", (span.replaced_by(alias.body),), alias.body, alias
            )


def cuda_versions(code: Code, own: Declared) -> Iterator[Rewrite]:
    """Outside `#if`, the version is that of the path which the port follows."""
    for name, span in code.spellings(VERSIONS):
        if _means_nvidias(code, span, own):
            yield supported("names", span, name)


def _means_nvidias(code: Code, name: Span, own: Declared) -> bool:
    before = code.before(name.start)
    if before.endswith((".", "->", "##")) or code.after(name.end).startswith("##"):
        return False
    if before.endswith("::"):
        scope = re.search(r"(\w*)::$", before[-60:])
        if scope and scope[1]:
            return hip_name(scope[1]) is not None  # `cudaError::cudaSuccess`
        # `::cudaFree(p)` in the project's own `cudaFree`
        return not any(macro.name == name.code for macro in code.macros)
    return not is_own(code, name, own)
