"""ROCm's libraries as packages: the headers of each, and its names at AMD and in Debian."""

import re
from dataclasses import dataclass

from waveport.vendors.headers import hip_counterpart


@dataclass(frozen=True)
class RocmPackage:
    name: str
    header: str  # shows that it is installed; its other headers lie in the same folder
    debian: str
    amd: str

    @property
    def folder(self) -> str:
        return self.header.partition("/")[0]


def _usual(name: str, header: str) -> RocmPackage:
    return RocmPackage(name, header, f"lib{name.lower()}-dev", f"{name.lower()}-dev")


HIP = RocmPackage("HIP", "hip/hip_runtime.h", "libamdhip64-dev", "hip-dev")
ROCM_LIBRARIES = (
    _usual("rocPRIM", "rocprim/rocprim.hpp"),
    _usual("hipCUB", "hipcub/hipcub.hpp"),
    _usual("rocThrust", "thrust/version.h"),
    _usual("hipBLAS", "hipblas/hipblas.h"),
    _usual("hipBLAS-common", "hipblas-common/hipblas-common.h"),
    _usual("hipBLASLt", "hipblaslt/hipblaslt.h"),
    _usual("rocBLAS", "rocblas/rocblas.h"),
    _usual("hipSPARSE", "hipsparse/hipsparse.h"),
    _usual("rocSPARSE", "rocsparse/rocsparse.h"),
    _usual("hipSOLVER", "hipsolver/hipsolver.h"),
    _usual("rocSOLVER", "rocsolver/rocsolver.h"),
    _usual("hipRAND", "hiprand/hiprand.h"),
    _usual("rocRAND", "rocrand/rocrand.h"),
    _usual("hipFFT", "hipfft/hipfft.h"),
    _usual("rocFFT", "rocfft/rocfft.h"),
    _usual("rocWMMA", "rocwmma/rocwmma.hpp"),
    _usual("RCCL", "rccl/rccl.h"),
    RocmPackage("MIOpen", "miopen/miopen.h", "libmiopen-dev", "miopen-hip-dev"),
    RocmPackage("rocTX", "roctracer/roctx.h", "libroctx-dev", "roctracer-dev"),
    RocmPackage("HSA", "hsa/hsa.h", "libhsa-runtime-dev", "hsa-rocr-dev"),
)
_BY_FOLDER = {package.folder: package for package in ROCM_LIBRARIES}


def package_of_header(name: str) -> RocmPackage | None:
    """The library that has this header, or the header that stands in for it on AMD."""
    first = re.split(r"[/._]", hip_counterpart(name) or name)[0]
    return _BY_FOLDER.get(first)
