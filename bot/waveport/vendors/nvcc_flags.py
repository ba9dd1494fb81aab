"""nvcc's flags and NVIDIA's link libraries, and what clang and ROCm call them."""

# With what clang takes for each. `-ffast-math` would also change host code, and drop infinities.
FAST_MATH = "-fgpu-flush-denormals-to-zero -fgpu-approx-transcendentals"
RELOCATABLE = "-fgpu-rdc"

_NO_COUNTERPART = """
    -lineinfo --generate-line-info -res-usage --resource-usage -keep --keep -restrict --restrict
    -src-in-ptx --source-in-ptx -Wno-deprecated-gpu-targets -dlto --dlink-time-opt
    --Wno-deprecated-gpu-targets -allow-unsupported-compiler --allow-unsupported-compiler
    --expt-relaxed-constexpr -expt-relaxed-constexpr --expt-extended-lambda --extended-lambda
    -expt-extended-lambda -extended-lambda -forward-unknown-to-host-compiler
    --forward-unknown-to-host-compiler --extra-device-vectorization -extra-device-vectorization
    --display-error-number --no-compress --ptxas-verbose
"""
_NO_COUNTERPART_VALUED = """
    -gencode --generate-code -arch --gpu-architecture -code --gpu-code -ccbin --compiler-bindir
    -Xptxas --ptxas-options -Xcudafe -Xfatbin -Xnvlink --nvlink-options -Xcicc -maxrregcount
    --maxrregcount --threads -t -cudart --cudart -diag-suppress --diag-suppress --Werror
    --machine -rdc --relocatable-device-code -prec-div --prec-div -prec-sqrt --prec-sqrt
    --keep-dir --split-compile -split-compile --compress-mode -static-global-template-stub
    --static-global-template-stub
"""

PLAIN = {
    **dict.fromkeys(("--use_fast_math", "-use_fast_math"), FAST_MATH),
    **dict.fromkeys(("-G", "--device-debug", "--debug"), "-g"),
    **dict.fromkeys(("-dc", "--device-c", "-dw", "--device-w", "--compile"), "-c"),
    **dict.fromkeys(("-std=c++11", "-std=c++14", "--std=c++11", "--std=c++14"), "-std=c++17"),
    **dict.fromkeys(
        _NO_COUNTERPART.split(),
        "",
    ),
}
# These take a value, after a space or `=`. By value, what clang takes; any other is dropped.
VALUED: dict[str, dict[str, str]] = {
    **{name: {} for name in _NO_COUNTERPART_VALUED.split()},
    **{name: {"true": "-fgpu-flush-denormals-to-zero"} for name in ("-ftz", "--ftz")},
    **{name: {"false": "-ffp-contract=off"} for name in ("-fmad", "--fmad")},
    **{
        name: {"per-thread": "-fgpu-default-stream=per-thread"}
        for name in ("-default-stream", "--default-stream")
    },
}
FOR_THE_HOST_COMPILER = ("-Xcompiler", "--compiler-options")

# By what follows `-l`. An empty one has no counterpart to link, or needs none.
LINK_LIBRARIES = {
    **dict.fromkeys(("cudart", "cudart_static", "cuda", "cuda_driver"), "amdhip64"),
    **dict.fromkeys(("cublas", "cublas_static"), "hipblas"),
    **dict.fromkeys(("cublasLt", "cublasLt_static"), "hipblaslt"),
    **{f"cu{name}": f"hip{name}" for name in ("fft", "rand", "sparse", "solver")},
    "nvrtc": "hiprtc",
    "nccl": "rccl",
    **dict.fromkeys(("cudadevrt", "culibos", "nvToolsExt", "nvtx3", "nvidia-ml", "nvml"), ""),
    "toolkit": "",
}
