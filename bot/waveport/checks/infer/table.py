"""Writes the draft as TOML, with each guess marked."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from waveport.checks.dtypes import DTYPES
from waveport.checks.infer.extents import INTEGERS_BELOW, Extents
from waveport.checks.infer.launch import DraftLaunch, plan_launch
from waveport.checks.infer.pointers import Use, use_of
from waveport.checks.infer.polynomial import Polynomial
from waveport.checks.infer.signature import KernelParameter, element_of, meanings_in, read_kernel
from waveport.checks.infer.site import find_site
from waveport.cpp.outline import FunctionSpan, Outline

_ONLY_SIZE, _EACH_SIZE, _LEAST_SIZE = 1024, 128, 8
_MOST_ELEMENTS, _MOST_THREADS, _LARGEST_BLOCK = 2**19, 2**19, 1024  # so that emulation is quick
_STRUCT_BYTES = 256


class UndraftableError(Exception):
    """The message says why, to follow the kernel's name."""


@dataclass(frozen=True)
class _Buffer:
    parameter: KernelParameter
    use: Use
    shape: list[str | int]
    elements: float


def draft_check(
    outline: Outline,
    span: FunctionSpan,
    name: str,
    source: str,
    include: Sequence[str],
    headers: str,
) -> str:
    """`headers` is the code of those that the file includes. Raises `UndraftableError`."""
    kernel, code = read_kernel(outline, span), f"{outline.code}\n{headers}"
    if deep := [each.name for each in kernel.parameters if each.stars > 1]:
        raise UndraftableError(f"{deep[0]} is a pointer to pointers")
    if not any(each.stars and not each.const for each in kernel.parameters):
        raise UndraftableError("it takes no pointer that it could write through")
    meanings = meanings_in(code)
    launch = plan_launch(kernel, find_site(outline, kernel.name, meanings, code), meanings)
    case, buffers = _sized(launch)
    values = ", ".join(f"{key} = {value}" for key, value in case.items())
    lines = [
        "[[check]]",
        f"name = {_quoted(name)}",
        f"source = {_quoted(source)}",
        *[f"include = [{', '.join(map(_quoted, include))}]"] * bool(include),
        f"launch = {_quoted(str(launch))}{_guess(launch.guesses)}",
        "# With no reference, the kernel at wave 64 is compared with itself at wave 32.",
        f"# reference = {_quoted(f'reference.py:{kernel.name}')}",
        *[f"cases = [{{ {values} }}]{_guess(['the values'])}"] * bool(case),
        *_arguments(buffers, launch),
    ]
    return "\n".join(lines) + "\n"


def _sized(launch: DraftLaunch) -> tuple[dict[str, float], list[_Buffer]]:
    """The case with the largest sizes that are still quick to emulate."""
    grid, block, *_ = launch.configuration
    size = _ONLY_SIZE if len(launch.sizes) <= 1 else _EACH_SIZE
    while True:
        case = {name: size if value is None else value for name, value in launch.values.items()}
        extents = Extents(launch.kernel.body, case, launch.meanings, grid, block)
        buffers = [
            _buffer(each, launch, extents) for each in launch.kernel.parameters if each.stars
        ]
        threads = extents.volume(block)
        if size <= _LEAST_SIZE or (
            max(each.elements for each in buffers) <= _MOST_ELEMENTS
            and threads <= _LARGEST_BLOCK
            and threads * extents.volume(grid) <= _MOST_THREADS
        ):
            return case, buffers
        size //= 2


def _buffer(parameter: KernelParameter, launch: DraftLaunch, extents: Extents) -> _Buffer:
    use = use_of(parameter.name, extents.bytes_of(parameter.type) or 4, extents)
    lengths = list(use.lengths)
    if not use.understood or not lengths:  # then as many as there are sizes, or threads
        sizes = map(Polynomial.of, launch.sizes[:3])
        threads = extents.largest("gridDim.x * gridDim.y * gridDim.z * blockDim.x * blockDim.y")
        lengths += math.prod(sizes, start=Polynomial.of(1)), threads or Polynomial.of(_ONLY_SIZE)
    measured = [(1.0, Polynomial.of(1))]
    for length in lengths:
        with suppress(ValueError):
            measured.append((extents.size(length), length))
    elements, length = max(measured, key=lambda each: each[0])
    return _Buffer(parameter, use, extents.shape(length), elements)


def _arguments(buffers: list[_Buffer], launch: DraftLaunch) -> Iterator[str]:
    writable = [each for each in buffers if not each.parameter.const]
    outputs = [each for each in writable if each.use.written or each.use.escapes] or writable
    for buffer in buffers:
        spelled, use, guesses = buffer.parameter.type, buffer.use, ["the shape"]
        if any(each.name == spelled for each in launch.kernel.template):
            spelled = launch.meanings[spelled]
        element = element_of(spelled, launch.meanings)
        dtype, count = element or (
            ("float32", 1) if spelled == "void" else ("uint8", _STRUCT_BYTES)
        )
        guesses += ["the dtype"] * (not element)
        shape = ", ".join(map(json.dumps, [*buffer.shape, *[count] * (count > 1)]))
        keys = [f"dtype = {_quoted(dtype)}", f"shape = [{shape}]"]
        if count > 1 or (element and spelled not in DTYPES[dtype].spellings and "8" in dtype):
            scope = launch.kernel.namespace * (not element and "::" not in spelled)
            keys.append(f"ctype = {_quoted(scope + spelled)}")
        if count == _STRUCT_BYTES or (buffer in outputs and use.written and not use.read):
            keys.append('fill = "zeros"')
        elif DTYPES[dtype].limits:
            guesses.append("the range")
            keys.append(
                f'fill = "integers", low = 0, high = {2 if dtype == "bool" else INTEGERS_BELOW}'
            )
        else:
            keys.append('fill = "normal"')
        if buffer in outputs:
            keys.append("out = true")
            guesses += ["that it is an output"] * (not use.written)
        yield f"args.{buffer.parameter.name} = {{ {', '.join(keys)} }}{_guess(guesses)}"


def _guess(things: list[str]) -> str:
    return f"  # GUESS: {', '.join(things)}" if things else ""


def _quoted(text: str) -> str:
    return json.dumps(" ".join(text.splitlines()), ensure_ascii=False)
