from collections.abc import Iterator

from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.analysis.values import Role
from waveport.cpp.text import Span
from waveport.findings import Edit, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import TAKE_VOID_KERNEL

ATTRIBUTE = changed(
    """
    #include <hip/hip_runtime.h>

    __global__ void work(float* x) {}
    hipError_t prepare() {
      return hipFuncSetAttribute(work, hipFuncAttributeMaxDynamicSharedMemorySize, 1024);
    }
    """,
    "(work,",
    "((const void*)work,",
    path="kernel.hip",
)
QUIET = (
    """
    #include <torch/extension.h>
    __global__ void work(float* x) {}
    void prepare(int* n) { cudaOccupancyMaxActiveBlocksPerMultiprocessor(n, work, 64, 0); }
    """,
)


@rule(
    "func-pointer-cast",
    Severity.HIGH,
    Effect.BUILD_ERROR,
    ATTRIBUTE,
    quiet=QUIET,
    compiler_says="no matching function|cannot initialize",
)
def func_pointer_cast(unit: Unit) -> Iterator[Report]:
    """A kernel is passed without a cast where HIP takes only `const void*`.

    CUDA has templates for `cudaFuncSetAttribute`, `cudaFuncGetAttributes`, `cudaFuncSetCacheConfig`
    and `cudaLaunchKernel`; HIP has not. hipify-perl adds the cast, so in a plain `.cu` file this is
    a note. PyTorch's translator and `#define` renames do not.
    """
    for trace in unit.host_traces:
        for call in trace.all(Call):
            listed = call.arguments[call.name.endswith("GetAttributes") :]
            takes_kernel = listed and call.name in TAKE_VOID_KERNEL and unit.owns(call.site)
            kernel = listed[0] if takes_kernel else None
            if kernel and kernel.value.role is Role.KERNEL:
                untranslated = unit.is_pytorch_extension or call.name.startswith("hip")
                yield Report(
                    kernel.site,
                    f"Does not build for {unit.target.card}: this kernel needs a cast",
                    f"HIP's form of `{call.name}` takes only `const void*`, and "
                    f"{quote(kernel.site)} is a function.",
                    "Cast it to `const void*`, which is right for both vendors.",
                    fix=_cast(kernel.site.span) if kernel.site.is_plain else (),
                    severity=None if untranslated else Severity.NOTE,
                )


def _cast(kernel: Span) -> list[Edit]:
    start = kernel._replace(end=kernel.start)
    if "?" in kernel.code:
        return [start.replaced_by("(const void*)("), kernel.followed_by(")")]
    return [start.replaced_by("(const void*)")]
