from collections.abc import Iterator

from waveport.analysis.names import members_used
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import UNDECLARED, Example, Report, lacking, quote, rule
from waveport.vendors import absent

_HINTS = {
    absent.ASYNC_COPIES: "On HIP, use plain loads followed by `__syncthreads()`.",
    absent.CLUSTERS: "On HIP, use a kernel that needs no cluster.",
    absent.TENSOR_MAPS: "On HIP, copy the tiles with plain loads.",
    absent.DEPENDENT_LAUNCHES: (
        "Compile it out on HIP, where kernels in a stream simply run in order."
    ),
}
_BY_NAME, _BY_HEADER = absent.by_name(*_HINTS), absent.by_header(*_HINTS)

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

    These features of Ampere and Hopper are absent from HIP 7.2. `cudaMemcpyAsync` and grid-wide
    synchronisation are portable.
    """
    found = [
        (_BY_HEADER[include.name], include.span, f"`{include.name}`")
        for include in unit.includes
        if include.name in _BY_HEADER and not unit.ships(include)
    ]
    found += [(_BY_NAME[name], span, f"`{name}`") for name, span in unit.uses(_BY_NAME)]
    for _, span in members_used(unit, "cuda", absent.LIBCUDACXX_ASYNC_COPIES):
        found.append((absent.ASYNC_COPIES, span, quote(span)))
    for feature, span, name in found:
        yield Report(
            span,
            lacking(unit, feature.name),
            f"{name} exists only in NVIDIA's toolkit, and an AMD build reaches it.",
            _HINTS[feature],
            key=feature.name,
            common=feature.name,
        )
