"""NVIDIA's libraries, known by their headers and names, and what stands in for each on AMD."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Library:
    name: str
    counterpart: str
    drop_in: bool  # renaming is enough
    headers: str  # a pattern for the whole include name
    names: str = ""  # a pattern for the start of a name from it


LIBRARIES = (
    Library("CUTLASS", "Composable Kernel", False, r"cutlass/.+|cute/.+", r"(?:cutlass|cute)::"),
    Library(
        "cuDNN",
        "MIOpen",
        False,
        r"cudnn(_(frontend|backend|graph|ops|cnn|adv|v\d)\w*)?\.h",
        r"cudnn[A-Z]",
    ),
    Library("TensorRT", "MIGraphX", False, r"Nv(Infer|OnnxParser)\w*\.h"),
    Library("NVML", "AMD SMI", False, r"nvml\.h"),
    Library("CUPTI", "rocprofiler", False, r"cupti(_[a-z_]+)?\.h"),
    Library("NPP", "RPP", False, r"npp([is](_\w+)?|core|defs)?\.h"),
    Library("OptiX", "HIP RT", False, r"optix(_(stubs|device|host|types|function_table\w*))?\.h"),
    Library("cuBLASLt", "hipBLASLt", True, r"cublasLt\.h", r"cublasLt[A-Z]"),
    Library("cuBLAS", "hipBLAS", True, r"cublas(_v2|_api)?\.h", r"cublas(?!Lt)[A-Z]"),
    Library("cuFFT", "hipFFT", True, r"cufft(Xt|w)?\.h", r"cufft[A-Z]"),
    Library(
        "cuRAND",
        "hipRAND",
        True,
        r"curand(_kernel|_philox4x32_x|_normal|_uniform)?\.h",
        r"curand[A-Z_]",
    ),
    Library("cuSPARSE", "hipSPARSE", True, r"cusparse(_v2)?\.h", r"cusparse[A-Z]"),
    Library("cuSOLVER", "hipSOLVER", True, r"cusolver(Dn|Sp|Rf|_common)\.h", r"cusolver[A-Z]"),
    Library("CUB", "hipCUB", True, r"cub/.+", r"cub::"),
    Library("Thrust", "rocThrust", True, r"thrust/.+", r"thrust::"),
    Library("NCCL", "RCCL", True, r"nccl\.h", r"nccl[A-Z]"),
    Library("NVTX", "rocTX", True, r"(nvtx3/)?nvToolsExt\.h|nvtx3/nvtx3\.hpp"),
)
_NAMED = [library for library in LIBRARIES if library.names]
_NAME = re.compile(rf"\b(?:{'|'.join(f'({library.names})' for library in _NAMED)})")


@lru_cache(maxsize=4096)
def library_of_header(name: str) -> Library | None:
    return next((library for library in LIBRARIES if re.fullmatch(library.headers, name)), None)


def libraries_named_in(code: str) -> Iterator[Library]:
    for use in _NAME.finditer(code):
        yield _NAMED[(use.lastindex or 1) - 1]
