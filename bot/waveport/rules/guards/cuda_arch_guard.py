import re
from collections.abc import Iterator

from waveport.analysis.fallbacks import Fallback, losses
from waveport.analysis.unit import Unit
from waveport.cpp.text import words_of
from waveport.findings import Assumption, Edit, Effect, Severity
from waveport.rules.rule import STOPPED, UNDECLARED, Report, changed, quote, rule

_ON_AMD = "defined(__HIP_DEVICE_COMPILE__)"
_OUTER_NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_DECLARED = re.compile(r"\b(?:int|float|double|unsigned|bool|auto|long|\w+_t)[\s*&]+(\w+)\s*[=;\[]")
_BUILT_IN = re.compile(
    r"(?:thread|block|grid)(?:Idx|Dim)|u?int\d*(?:_t)?|size_t|float[24]?|double|unsigned|bool|auto"
    r"|long|const|constexpr|else|break|continue|true|false|__shared__"
)
_CALL = re.compile(r"(\w+)\s*[(<]")
_PORTABLE = frozenset(
    {"if", "for", "while", "return", "sizeof", "min", "max", "__syncthreads", "atomicAdd", "__ldg"}
    | {"fmaxf", "fminf", "fmaf", "fabsf", "expf", "logf", "sqrtf", "rsqrtf", "tanhf"}
)

EMPTY = changed(
    """
    __global__ void twice(float* x) {
    #if __CUDA_ARCH__ >= 700
      x[threadIdx.x] *= 2;
    #endif
    }
    """,
    "700",
    "700 || defined(__HIP_DEVICE_COMPILE__)",
)
QUIET = (
    """
    __device__ float load(const float* p) {
    #if __CUDA_ARCH__ >= 350
      return __ldg(p);
    #else
      return *p;
    #endif
    }
    """,
    """
    __device__ void relax() {
    #if __CUDA_ARCH__ >= 700
      __nanosleep(20);
    #endif
    }
    """,
)


@rule(
    "cuda-arch-guard",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    EMPTY,
    quiet=QUIET,
    assumes=Assumption.CUDA_MACROS,
    compiler_says=rf"{UNDECLARED}|{STOPPED}",
    emulation_shows=True,
)
def cuda_arch_guard(unit: Unit) -> Iterator[Report]:
    """A test of `__CUDA_ARCH__` leaves AMD with an empty body, a stub or the host's branch.

    HIP does not define `__CUDA_ARCH__`, so in `#if` it counts as 0, in device code too. A guard
    with a working fallback is fine, and so is a project whose header defines the macro for HIP.
    """
    for loss in losses(unit, frozenset({"__CUDA_ARCH__"})):
        test = loss.choice.conditional.branches[0]
        where = f" in `{loss.function.name}`" if loss.function else ""
        own = unit.symbols.supplies(loss.macro)
        why = "The project's value is too low" if own else "HIP does not define `__CUDA_ARCH__`"
        # `#ifndef` and `< 700` hold on AMD, which then has to be kept out.
        addition = f"&& !{_ON_AMD}" if loss.choice.taken is test else f"|| {_ON_AMD}"
        yield Report(
            test.span,
            f"{unit.target.card} gets {loss.outcome} here",
            f"{why}, so {quote(test.span)} leaves an AMD build with {loss.outcome}{where}.",
            f"Add `{addition}` to the test if the code for NVIDIA is portable; otherwise give AMD "
            "a branch of its own.",
            key=test.test.code,
            causes=[(loss.at, "what AMD gets")],
            effect=effect_of(unit, loss),
            fix=_let_amd_in(unit, loss),
            severity=Severity.NOTE if _is_never_called(unit, loss) else None,
        )


def effect_of(unit: Unit, loss: Fallback) -> Effect:
    if any(error.span == loss.at for error in unit.inclusion.errors):
        return Effect.BUILD_ERROR
    return Effect.RUN_TIME_FAILURE if loss.at else Effect.WRONG_RESULT


def _is_never_called(unit: Unit, loss: Fallback) -> bool:
    function = loss.function
    if function is None or unit.kind(function) == "kernel":
        return False
    # Its own branch for NVIDIA may name it too, as a wrapper's does.
    in_itself = function.name in words_of(function.body.code)
    return not in_itself and unit.only_nvidia_uses(function)


def _let_amd_in(unit: Unit, loss: Fallback) -> list[Edit]:
    """Only where the guarded code is plain arithmetic, which is certain to build."""
    first = loss.choice.conditional.branches[0]
    if loss.lost is not first or first.keyword != "if" or first.nodes or "?" in first.test.code:
        return []
    code = first.body.code
    calls = set(_CALL.findall(re.sub(r"\s<|<<", " ", code)))
    exotic = re.search(r"::|half|bfloat|fp8|warpSize|\b(?:16|31|32)\b", code)
    if exotic or not calls <= _PORTABLE:
        return []
    # A name that stands under another test for NVIDIA would be undeclared.
    visible = {
        *_PORTABLE,
        *_DECLARED.findall(code),
        *(loss.function.words if loss.function else ()),
    }
    for name in set(_OUTER_NAME.findall(code)) - visible:
        if not (name in unit.symbols.names or _BUILT_IN.fullmatch(name)):
            return []
    return [first.test.followed_by(f" || {_ON_AMD}")]
