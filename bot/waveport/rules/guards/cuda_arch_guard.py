from collections.abc import Iterator

from waveport.analysis.fallbacks import (
    Fallback,
    effect_of,
    fares_no_better,
    is_never_called,
    is_plain_arithmetic,
    losses,
)
from waveport.analysis.unit import Unit
from waveport.findings import Assumption, Edit, Effect, Severity
from waveport.rules.rule import STOPPED, UNDECLARED, Report, changed, quote, rule
from waveport.vendors.macros import A100

_ON_AMD = "defined(__HIP_DEVICE_COMPILE__)"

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
    Code that an A100 does not get either is taken to be for newer GPUs by design.
    """
    for loss in losses(unit, frozenset({"__CUDA_ARCH__"})):
        test = loss.test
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
            excuse=_excuse(unit, loss),
        )


def _excuse(unit: Unit, loss: Fallback) -> str:
    if is_never_called(unit, loss):
        return "No code that AMD builds calls it."
    if fares_no_better(unit, loss, {"__CUDA_ARCH__": str(A100)}):
        return "An A100 gets the same, so this seems to be meant."
    return ""


def _let_amd_in(unit: Unit, loss: Fallback) -> list[Edit]:
    test = loss.test
    is_simple = test.keyword == "if" and not test.nodes and all(t.text != "?" for t in test.tokens)
    if loss.lost is test and is_simple and is_plain_arithmetic(unit, loss):
        return [test.test.followed_by(f" || {_ON_AMD}")]
    return []
