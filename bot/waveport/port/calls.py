"""Runtime calls and launches that HIP spells otherwise than by name alone."""

import re
from collections.abc import Iterator

from waveport.cpp.text import Span
from waveport.findings import Edit
from waveport.port.code import Code
from waveport.port.rewrites import Rewrite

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
_DIFFERENT = {*_CASTS, *_DEFAULTS, *(name for name, _ in _OVERLOADS)}
_IS_CAST = re.compile(r"\( ?(?:const )?void\b|\w+_cast\b")
_IS_ONE_TERM = re.compile(r"&?[\w:.\[\]]+(?: ?<.*>)?|\([^()]*\)")
_SPACED_LAUNCH = re.compile(r"<<[ \t]+<(?=[^;]{1,400}?(>[ \t]*>[ \t]*>)[\s\\]*\()")


def renamed_call(code: Code, name: Span, new: str) -> tuple[Edit, ...]:
    """The edits that turn a use of CUDA's `name` into one of `new`."""
    arguments = code.arguments(name) if name.code in _DIFFERENT else None
    if not arguments:
        return (name.replaced_by(new),)
    edits = [name.replaced_by(_OVERLOADS.get((name.code, len(arguments)), new))]
    position, wanted = _CASTS.get(name.code, (len(arguments), ""))
    if position < len(arguments) and not _IS_CAST.match(arguments[position].code):
        edits += _cast(arguments[position], wanted)
    needed, defaults = _DEFAULTS.get(name.code, (0, ()))
    if len(arguments) >= needed and (missing := defaults[len(arguments) - needed :]):
        edits.append(arguments[-1].followed_by("".join(f", {value}" for value in missing)))
    return tuple(edits)


def _cast(argument: Span, wanted: str) -> list[Edit]:
    start = argument._replace(end=argument.start)
    if _IS_ONE_TERM.fullmatch(argument.code):
        return [start.replaced_by(f"({wanted})")]
    return [start.replaced_by(f"({wanted})("), argument.followed_by(")")]


def joined_launches(code: Code) -> Iterator[Rewrite]:
    """Some editors save `k << <1, 32 >> >()`, which only nvcc reads."""
    for match, opening in code.find(_SPACED_LAUNCH) if "<<" in code.text else ():
        edits = code.replacing(opening.start, opening.end, "<<<")
        yield Rewrite("launches", (*edits, *code.replacing(*match.span(1), ">>>")))
