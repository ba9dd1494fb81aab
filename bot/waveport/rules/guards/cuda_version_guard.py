from collections.abc import Iterator

from waveport.analysis.fallbacks import effect_of, fares_no_better, losses
from waveport.analysis.unit import Unit
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import STOPPED, UNDECLARED, Report, changed, quote, rule
from waveport.vendors.macros import CUDA_VERSION_MACROS, FIRST_CUDA_FOR_A100

_OPTIONAL = "CUDA 11 gets the same, so this seems to be an optional feature."

TOO_OLD = changed(
    """
    #include <cuda.h>
    #if CUDA_VERSION < 11080
    #error "CUDA 11.8 or later is required"
    #endif
    """,
    "#if CUDA",
    "#if !defined(__HIPCC__) && CUDA",
)
QUIET = (
    """
    void allocate(void** p, cudaStream_t s) {
    #if CUDART_VERSION >= 11020
      cudaMallocAsync(p, 256, s);
    #else
      cudaMalloc(p, 256);
    #endif
    }
    """,
)


@rule(
    "cuda-version-guard",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    TOO_OLD,
    quiet=QUIET,
    assumes=Assumption.CUDA_MACROS,
    compiler_says=rf"{UNDECLARED}|{STOPPED}",
)
def cuda_version_guard(unit: Unit) -> Iterator[Report]:
    """A test of the CUDA version takes an AMD build for a very old CUDA, and shuts it out.

    `CUDA_VERSION`, `CUDART_VERSION` and `__CUDACC_VER_MAJOR__` survive hipify and count as 0.
    PyTorch's translator turns the first into `TORCH_HIP_VERSION`, which is 701 for ROCm 7.1.
    """
    for loss in losses(unit, CUDA_VERSION_MACROS):
        test = loss.test
        if "__CUDA_ARCH__" not in loss.choice.conditional.words:  # that is cuda-arch-guard's
            is_optional = loss.only_skips_a_launch and fares_no_better(
                unit, loss, FIRST_CUDA_FOR_A100
            )
            yield Report(
                test.span,
                f"{unit.target.card} gets {loss.outcome} here",
                f"An AMD build has no `{loss.macro}` to speak of, so {quote(test.span)} takes it "
                f"for a very old CUDA and leaves it with {loss.outcome}.",
                "Test the vendor first, and the CUDA version only for NVIDIA.",
                key=test.test.code,
                causes=[(loss.at, "what AMD gets")],
                effect=effect_of(unit, loss),
                excuse=_OPTIONAL if is_optional else "",
            )
