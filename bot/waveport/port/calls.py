"""Runtime calls and launches that HIP spells otherwise than by name alone."""

import re
from collections.abc import Iterator

from waveport.cpp.text import Span
from waveport.cpp.variables import assignments
from waveport.findings import Edit
from waveport.port.code import Code
from waveport.port.rewrites import Alias, Rewrite

# CUDA has templates that take these as they are. By function: the argument, and its type in HIP.
_CASTS = {
    "cudaFuncGetAttributes": (1, "const void*"),
    "cudaFuncSetAttribute": (0, "const void*"),
    "cudaFuncSetCacheConfig": (0, "const void*"),
    "cudaFuncSetSharedMemConfig": (0, "const void*"),
    "cudaLaunchKernel": (0, "const void*"),
    "cudaHostGetDevicePointer": (0, "void**"),
}
# By function and number of arguments, the overloads that HIP names apart.
_OVERLOADS = {
    ("cudaEventCreate", 2): "hipEventCreateWithFlags",
    ("cudaGraphInstantiate", 2): "hipGraphInstantiateWithFlags",
    ("cudaGraphInstantiate", 3): "hipGraphInstantiateWithFlags",
    ("cudaStreamGetCaptureInfo", 6): "hipStreamGetCaptureInfo_v2",
    ("cudaMallocAsync", 4): "hipMallocFromPoolAsync",
}
# By function, how many arguments CUDA needs, and its defaults for the others that HIP needs.
_DEFAULTS = {
    "cudaGetDriverEntryPoint": (3, ("0",)),
    "cudaGraphInstantiate": (2, ("0",)),
    "cudaGraphInstantiateWithFlags": (2, ("0",)),
    "cudaLaunchCooperativeKernel": (4, ("0", "0")),
    "cudaLaunchKernel": (4, ("0", "0")),
    "cudaMalloc3DArray": (3, ("0",)),
    "cudaMemcpy2DArrayToArray": (8, ("hipMemcpyDeviceToDevice",)),
    "cudaMemcpyFromSymbolAsync": (3, ("0", "hipMemcpyDeviceToHost")),
    "cudaMemcpyToSymbolAsync": (3, ("0", "hipMemcpyHostToDevice")),
    "cudaSignalExternalSemaphoresAsync": (3, ("0",)),
    "cudaStreamGetCaptureInfo": (2, ("0",)),
    "cudaWaitExternalSemaphoresAsync": (3, ("0",)),
}
# Taken by its address, a function has no default arguments.
_AS_VALUES = {"cudaMallocHost": "hipMallocHost"}
_GEMMS = ("cublasGemmEx", "cublasGemmBatchedEx", "cublasGemmStridedBatchedEx")
_DATA_TYPE = re.compile(r"CUDA_[RC]_(16F|32F|64F|32I)")
_DIFFERENT = {*_CASTS, *_DEFAULTS, *(name for name, _ in _OVERLOADS)}
_IS_CAST = re.compile(r"\( ?(?:const )?void\b|\w+_cast\b")
_IS_ONE_TERM = re.compile(r"&?[\w:.\[\]]+(?: ?<.*>)?|\([^()]*\)")
_SPACED_LAUNCH = re.compile(r"<<[ \t]+<(?=[^;]{1,400}?(>[ \t]*>[ \t]*>)[\s\\]*\()")


def renamed_call(code: Code, name: Span, new: str, what: str) -> Iterator[Rewrite]:
    """Turns a use of CUDA's `name` into one of `new`."""
    arguments = (code.arguments(name) if name.code in _DIFFERENT else None) or ()
    overload = _OVERLOADS.get((name.code, len(arguments)))
    if not code.after(name.end).startswith("("):
        overload = _AS_VALUES.get(name.code)
    alias = None if overload else Alias(name.code, new)
    yield Rewrite(what, (name.replaced_by(overload or new),), alias=alias)
    position, wanted = _CASTS.get(name.code, (len(arguments), ""))
    if position < len(arguments) and not _IS_CAST.match(arguments[position].code):
        yield Rewrite("", tuple(_cast(arguments[position], wanted)), suits_nvidia=True)
    needed, defaults = _DEFAULTS.get(name.code, (0, ()))
    if len(arguments) >= needed and (missing := defaults[len(arguments) - needed :]):
        yield Rewrite("", (arguments[-1].followed_by("".join(f", {value}" for value in missing)),))


def blas_types(code: Code) -> Iterator[Rewrite]:
    """cuBLAS takes a data type for a compute type, and a scale type after the fact."""
    for _, name in code.spellings(_GEMMS):
        for compute in (code.arguments(name) or ())[-2:-1]:
            if kind := _DATA_TYPE.fullmatch(compute.code):
                yield Rewrite("library names", (compute.replaced_by(f"HIPBLAS_COMPUTE_{kind[1]}"),))
    for _, name in code.spellings({"cublasLtMatmulDescSetAttribute"}):
        arguments = code.arguments(name) or ()
        if len(arguments) == 4 and _repeats_the_scale_type(code, *arguments[:3]):
            end = code.text.index(")", arguments[-1].end) + 1
            edits = code.replacing(name.start, end, "HIPBLAS_STATUS_SUCCESS")
            yield Rewrite("library names", tuple(edits))


def _repeats_the_scale_type(code: Code, descriptor: Span, attribute: Span, value: Span) -> bool:
    """Whether the call sets what the descriptor was made with, which hipBLASLt cannot change."""
    if attribute.code != "CUBLASLT_MATMUL_DESC_SCALE_TYPE":
        return False
    above = code.since_last_definition(descriptor.start)
    made = rf"cublasLtMatmulDescCreate\s*\(\s*&{re.escape(descriptor.code)}\s*,[^;,]*,\s*(\w+)"
    variable = value.code.lstrip("& ")
    values = [each.value for each in assignments(above, variable)]
    return len(values) == 1 and re.findall(made, above) in (values, [variable])


def _cast(argument: Span, wanted: str) -> list[Edit]:
    start = argument._replace(end=argument.start)
    if _IS_ONE_TERM.fullmatch(argument.code):
        return [start.replaced_by(f"({wanted})")]
    return [start.replaced_by(f"({wanted})("), argument.followed_by(")")]


def joined_launches(code: Code) -> Iterator[Rewrite]:
    """Some editors save `k << <1, 32 >> >()`, which only nvcc reads."""
    for match, opening in code.find(_SPACED_LAUNCH) if "<<" in code.text else ():
        edits = code.replacing(opening.start, opening.end, "<<<")
        yield Rewrite(
            "launches", (*edits, *code.replacing(*match.span(1), ">>>")), suits_nvidia=True
        )
