import re
from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.cpp.text import Span
from waveport.findings import Effect, Severity
from waveport.rules.rule import UNDECLARED, Example, Report, quote, rule

_COPIES, _CLUSTERS = "asynchronous copies", "thread-block clusters"
_MAPS, _DEPENDENT = "tensor maps", "dependent launches"
_HEADERS = frozenset(
    {"cuda_pipeline.h", "cuda_pipeline_primitives.h", "cuda_awbarrier.h"}
    | {"cuda_awbarrier_primitives.h", "cuda/pipeline", "cuda/barrier"}
)
_FEATURE_OF = {
    **{f"__pipeline_{n}": _COPIES for n in ("memcpy_async", "commit", "wait_prior", "arrive_on")},
    **dict.fromkeys(("__cluster_dims__", "this_cluster", "cluster_group"), _CLUSTERS),
    **dict.fromkeys(("CUtensorMap", "cuTensorMapEncodeTiled"), _MAPS),
    "cudaGridDependencySynchronize": _DEPENDENT,
    "cudaTriggerProgrammaticLaunchCompletion": _DEPENDENT,
}
_LIBCU_WORDS = frozenset({"pipeline", "make_pipeline", "barrier", "memcpy_async"})
_LIBCU = re.compile(r"cuda(?<!\w{5})\s*::\s*(?:pipeline|make_pipeline|barrier|memcpy_async)\b")
_HINTS = {
    _COPIES: "On HIP, use plain loads followed by `__syncthreads()`.",
    _CLUSTERS: "On HIP, use a kernel that needs no cluster.",
    _MAPS: "On HIP, copy the tiles with plain loads.",
    _DEPENDENT: "Compile it out on HIP, where kernels in a stream simply run in order.",
}

PIPELINE = Example(
    """
    #include <cuda_pipeline.h>

    __device__ void stage(float4* tile, const float4* in) {
      __pipeline_memcpy_async(tile + threadIdx.x, in + threadIdx.x, sizeof(float4));
      __pipeline_commit();
      __pipeline_wait_prior(0);
      __syncthreads();
    }
    """,
    """
    __device__ void stage(float4* tile, const float4* in) {
      tile[threadIdx.x] = in[threadIdx.x];
      __syncthreads();
    }
    """,
)
QUIET = ("void copy(void* to, void* from) { cudaMemcpyAsync(to, from, 4, cudaMemcpyDefault); }",)


@rule(
    "async-copy-or-cluster",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    PIPELINE,
    quiet=QUIET,
    compiler_says=UNDECLARED,
    rewrite="asynchronous copies and clusters have no AMD counterpart",
)
def async_copy_or_cluster(unit: Unit) -> Iterator[Report]:
    """An AMD build reaches pipelines, tensor maps, clusters or dependent launches.

    These features of Ampere and Hopper are absent from HIP 7.1. `cudaMemcpyAsync` and grid-wide
    synchronisation are portable.
    """
    found: list[tuple[str, Span, str]] = [
        (_COPIES, include.span, f"`{include.name}`")
        for include in unit.includes
        if include.name in _HEADERS and not unit.ships(include)
    ]
    found += [(_FEATURE_OF[name], span, f"`{name}`") for name, span in unit.uses(_FEATURE_OF)]
    if not unit.words.isdisjoint(_LIBCU_WORDS):
        found += [(_COPIES, span, quote(span)) for _, span in unit.matches(_LIBCU)]
    for feature, span, name in found:
        yield Report(
            span,
            f"Does not build for {unit.target.card}: HIP has no {feature}",
            f"{name} exists only in NVIDIA's toolkit, and an AMD build reaches it.",
            _HINTS[feature],
            key=feature,
        )
