"""Which header to precompile for a source. HIP's take seconds to read, and PyTorch's a minute.

Only one that the source includes anyway is chosen, so none can hide a missing include.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from waveport.cpp.directives import Undef
from waveport.cpp.preprocessor import Preprocessor
from waveport.vendors.headers import HIP_RUNTIME
from waveport.vendors.options import macro_of

# The heaviest first. Each costs minutes and hundreds of megabytes, so there are few.
_OF_TORCH = (
    "torch/extension.h",
    "torch/python.h",
    "torch/torch.h",
    "torch/all.h",
    "torch/types.h",
    "ATen/ATen.h",
    "ATen/hip/HIPContext.h",
    "ATen/core/Tensor.h",
    "c10/hip/HIPGuard.h",
    "c10/hip/HIPStream.h",
    "c10/hip/HIPException.h",
    "torch/csrc/stable/tensor.h",
)
# Macros that the headers of C++, HIP, Python or PyTorch may test.
_MATTERS = re.compile(
    r"(?!TORCH_EXTENSION_NAME|__CUDA_NO_)"
    r"(?:_|HIP|ROCM_VERSION|TORCH_|C10_|AT_|CAFFE2_|Py_|PYBIND11_|NDEBUG|USE_ROCM|CUDA_HAS_FP16)"
)
_TAKE_A_VALUE = ("-I", "-isystem", "-idirafter", "-iquote", "-include", "-mllvm", "-D", "-U")
_DO_NOT_MATTER = (
    *_TAKE_A_VALUE,
    "-W",
    "--no-system-header",
    "-ferror-limit",
    "-fgpu-flush-denormals-to-zero",
)
_INCLUDE_GUARD = re.compile(r".*_(?:H|HH|HPP|CUH|INCLUDED)_*", re.IGNORECASE)
_Position = tuple[int, ...]


def heaviest_header(walk: Preprocessor, renamed: Callable[[str], str]) -> str | None:
    """The costliest that is surely included, before any macro that would change it."""
    limit = min(_changes_that_matter(walk), default=None)
    included = {
        renamed(include.name)
        for inclusion in walk.inclusions.values()
        for include in inclusion.includes
        if inclusion.certain
        and (limit is None or (*inclusion.way_in, include.span.start) < limit)
        and all(choice.certain for choice in inclusion.choices_around(include.span.start))
    }
    return next((name for name in (*_OF_TORCH, HIP_RUNTIME) if name in included), None)


def _changes_that_matter(walk: Preprocessor) -> Iterator[_Position]:
    for inclusion in walk.inclusions.values():
        changes = [(macro.name, macro.name_span.start) for macro in inclusion.definitions]
        changes += ((each.name, each.span.start) for each in inclusion.directives.all(Undef))
        for name, start in changes:
            if _MATTERS.match(name) and not _INCLUDE_GUARD.fullmatch(name):
                yield (*inclusion.way_in, start)


def flags_that_matter(flags: Iterable[str]) -> list[str]:
    """In one order, and without a project's own folders and macros, so that many share a header."""
    macros: dict[str, str] = {}
    others: dict[str, str] = {}
    words = iter(flags)
    for word in words:
        value = next(words, "") if word in _TAKE_A_VALUE else ""
        if word.startswith(("-D", "-U")):
            name, body = macro_of(word[:2], word[2:] + value)
            macros.pop(name, None)
            if body is not None and _MATTERS.match(name):
                macros[name] = body
        elif not word.startswith(_DO_NOT_MATTER):
            last_wins = next((kind for kind in ("-std=", "-O") if word.startswith(kind)), word)
            others[last_wins] = word
    return [*others.values(), *(f"-D{name}={macros[name]}" for name in sorted(macros))]
