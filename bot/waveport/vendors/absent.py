"""What NVIDIA's toolkit has and HIP lacks, and what ROCm itself has dropped, by release."""

from dataclasses import dataclass

from waveport.findings import Release
from waveport.vendors.hipnames import absent_names
from waveport.vendors.vocabulary import ATOMICS

NEWEST_CHECKED = (7, 2)  # the release whose headers the tables were compared with


@dataclass(frozen=True)
class Feature:
    name: str
    names: str = ""  # separated by spaces, as are the headers
    headers: str = ""
    since: Release | None = None  # None: no release has it

    def is_in(self, rocm: Release) -> bool:
        return self.since is not None and rocm >= self.since


def by_name(*features: Feature) -> dict[str, Feature]:
    return {name: feature for feature in features for name in feature.names.split()}


def by_header(*features: Feature) -> dict[str, Feature]:
    return {header: feature for feature in features for header in feature.headers.split()}


ASYNC_COPIES = Feature(
    "asynchronous copies",
    "__pipeline_memcpy_async __pipeline_commit __pipeline_wait_prior __pipeline_arrive_on",
    "cuda_pipeline.h cuda_pipeline_primitives.h cuda_awbarrier.h cuda_awbarrier_primitives.h"
    " cuda/pipeline cuda/barrier",
)
LIBCUDACXX_ASYNC_COPIES = ("pipeline", "make_pipeline", "barrier", "memcpy_async")
CLUSTERS = Feature("thread-block clusters", "__cluster_dims__ this_cluster cluster_group")
TENSOR_MAPS = Feature("tensor maps", "CUtensorMap cuTensorMapEncodeTiled")
DEPENDENT_LAUNCHES = Feature(
    "dependent launches",
    "cudaGridDependencySynchronize cudaTriggerProgrammaticLaunchCompletion"
    " cudaLaunchAttributeProgrammaticStreamSerialization",
)
RUNTIME_FEATURES = (
    Feature(
        "persisting L2 cache",
        "cudaCtxResetPersistingL2Cache cuCtxResetPersistingL2Cache"
        " cudaLimitPersistingL2CacheSize CU_LIMIT_PERSISTING_L2_CACHE_SIZE",
    ),
    Feature(
        "conditional graph nodes",
        "cudaGraphConditionalHandleCreate cudaGraphSetConditional cudaGraphConditionalHandle"
        " cudaGraphNodeTypeConditional cudaConditionalNodeParams",
    ),
    Feature("NvSci interoperability", "cudaDeviceGetNvSciSyncAttributes NvSciBufObj NvSciSyncObj"),
    Feature(
        "EGL interoperability",
        "cudaGraphicsEGLRegisterImage cudaEGLStreamConsumerConnect cudaEGLStreamProducerConnect"
        " cudaGraphicsResourceGetMappedEglFrame cudaEglFrame",
    ),
)
# Their names are members of the namespace `cooperative_groups`.
GROUP_ALGORITHMS = (
    Feature("`cg::reduce`", "reduce", "cooperative_groups/reduce.h", (7, 13)),
    Feature("group scans", "inclusive_scan exclusive_scan", "cooperative_groups/scan.h", (10, 0)),
    Feature("`cg::memcpy_async`", "memcpy_async", "cooperative_groups/memcpy_async.h"),
)

FOR_HALF_ONLY = frozenset({"__ldca", "__ldcg", "__ldcs"})  # hip_fp16.h has these for its own types
ATTRIBUTES = frozenset({"__grid_constant__", "__maxnreg__"})
INTRINSICS = frozenset(
    {*absent_names("device"), *FOR_HALF_ONLY, *ATTRIBUTES, "__nanosleep", "__trap"}
    | {f"atomic{name}_block" for name in ATOMICS}
)

_SHAPES = ("1D", "2D", "3D", "1DLayered", "2DLayered", "Cubemap", "CubemapLayered")
IMAGE_ACCESSES = frozenset(
    {f"tex{shape}{form}" for shape in _SHAPES for form in ("", "Lod", "Grad")}
    | {f"surf{shape}{form}" for shape in _SHAPES for form in ("read", "write")}
    | {"tex1Dfetch", "tex2Dgather"}
)


@dataclass(frozen=True)
class Removal:
    release: Release
    successor: str
    owner: str = ""  # the struct, for a member


REMOVED_NAMES = {
    "gcnArch": Removal((6, 0), "gcnArchName", "hipDeviceProp_t"),
    "memoryType": Removal((6, 0), "type", "hipPointerAttribute_t"),
    "HIP_MEMSET_NODE_PARAMS": Removal((7, 0), "hipMemsetParams"),
    "hipblasDatatype_t": Removal((7, 0), "hipDataType"),
    "hipblasComplex": Removal((7, 0), "hipComplex"),
    "hipblasDoubleComplex": Removal((7, 0), "hipDoubleComplex"),
    **{
        f"hipblas{name}Ex_v2": Removal((7, 0), f"hipblas{name}Ex")
        for name in ("Gemm", "GemmBatched", "GemmStridedBatched")
    },
}
