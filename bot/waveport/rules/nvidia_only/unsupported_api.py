from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import UNDECLARED, Report, changed, rule

_FEATURES = {
    "persisting L2 cache": "cudaCtxResetPersistingL2Cache cuCtxResetPersistingL2Cache"
    " cudaLimitPersistingL2CacheSize CU_LIMIT_PERSISTING_L2_CACHE_SIZE",
    "conditional graph nodes": "cudaGraphConditionalHandleCreate cudaGraphSetConditional"
    " cudaGraphConditionalHandle cudaGraphNodeTypeConditional cudaConditionalNodeParams",
    "NvSci interoperability": "cudaDeviceGetNvSciSyncAttributes NvSciBufObj NvSciSyncObj",
    "EGL interoperability": "cudaGraphicsEGLRegisterImage cudaEGLStreamConsumerConnect"
    " cudaEGLStreamProducerConnect cudaGraphicsResourceGetMappedEglFrame cudaEglFrame",
}
_FEATURE_OF = {name: feature for feature, names in _FEATURES.items() for name in names.split()}

L2 = changed(
    """
    void reset() {
      cudaCtxResetPersistingL2Cache();
    }
    """,
    "  cudaCtxResetPersistingL2Cache();\n",
    "#ifndef __HIPCC__\n  cudaCtxResetPersistingL2Cache();\n#endif\n",
)
QUIET = ("void begin(cudaStream_t s) { cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal); }",)


@rule(
    "unsupported-api", Severity.HIGH, Effect.BUILD_ERROR, L2, quiet=QUIET, compiler_says=UNDECLARED
)
def unsupported_api(unit: Unit) -> Iterator[Report]:
    """An AMD build reaches a runtime call that has no HIP form.

    The list is short: the persisting L2 cache, conditional graph nodes, NvSci and EGL. Graphs,
    memory pools, managed memory and IPC are all portable.
    """
    for name, span in unit.uses(_FEATURE_OF):
        yield Report(
            span,
            f"Does not build for {unit.target.card}: HIP has no {_FEATURE_OF[name]}",
            f"`{name}` has no HIP counterpart, so hipify leaves it undeclared.",
            "Compile it out with `#ifndef __HIPCC__`.",
            key=_FEATURE_OF[name],
        )
