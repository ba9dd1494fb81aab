from collections.abc import Iterator

from waveport.analysis.names import is_called
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import UNDECLARED, Example, Report, rule
from waveport.vendors.absent import IMAGE_ACCESSES

FETCH = Example(
    """
    __global__ void copy(cudaTextureObject_t in, float* out) {
      out[threadIdx.x] = tex1Dfetch<float>(in, threadIdx.x);
    }
    """,
    """
    __global__ void copy(const float* __restrict__ in, float* out) {
      out[threadIdx.x] = in[threadIdx.x];
    }
    """,
)
QUIET = (
    """
    #ifndef __HIP_NO_IMAGE_SUPPORT
    __device__ float fetch(cudaTextureObject_t in) { return tex2D<float>(in, 0.5f, 0.5f); }
    #endif
    """,
)


@rule(
    "texture-unsupported",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    FETCH,
    quiet=QUIET,
    compiler_says=f"{UNDECLARED}|unavailable|texture|image",
    rewrite="texture code has to be rewritten",
)
def texture_unsupported(unit: Unit) -> Iterator[Report]:
    """A texture or surface is used on a GPU that has no image instructions.

    HIP refuses every fetch, even `tex1Dfetch`, for gfx942 and gfx950. gfx90a and Radeons have them.
    """
    for name, span in unit.uses(() if unit.target.has_textures else IMAGE_ACCESSES):
        if is_called(span):
            yield Report(
                span,
                f"Does not build for {unit.target.card}: it has no texture instructions",
                f"HIP rejects `{name}` for {unit.target.name}.",
                "Load through a pointer, and do any clamping or interpolation by hand.",
                key="",
            )
