import re
from collections.abc import Iterator

from waveport.findings import Edit, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.source.losses import Loss, losses
from waveport.source.unit import Unit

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


@rule("cuda-arch-guard", Severity.HIGH, EMPTY, quiet=QUIET)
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
        yield Report(
            test.span,
            f"{unit.target.card} gets {loss.outcome} here",
            f"{why}, so {quote(test.span)} leaves an AMD build with {loss.outcome}{where}.",
            "Add `|| defined(__HIP_DEVICE_COMPILE__)` if the guarded code is portable; otherwise "
            "give AMD a branch of its own.",
            key=test.test.code,
            causes=[(loss.at, "what AMD gets")],
            fix=_let_amd_in(loss),
        )


def _let_amd_in(loss: Loss) -> list[Edit]:
    """Only where the guarded code is plain arithmetic, which is certain to build."""
    first = loss.choice.conditional.branches[0]
    if loss.lost is not first or first.keyword != "if" or first.nodes or "?" in first.test.code:
        return []
    code = first.body.code
    calls = set(_CALL.findall(re.sub(r"\s<|<<", " ", code)))
    exotic = re.search(r"::|half|bfloat|fp8|warpSize|\b(?:16|31|32)\b", code)
    if exotic or not calls <= _PORTABLE:
        return []
    return [first.test.followed_by(" || defined(__HIP_DEVICE_COMPILE__)")]
