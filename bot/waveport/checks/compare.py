"""Whether an output is what was expected."""

import math
from collections.abc import Iterable

import numpy as np

from waveport.checks.arrays import CHUNK, Array, Buffer
from waveport.checks.dtypes import DTYPES
from waveport.checks.knobs import Setting
from waveport.checks.table import Check, CheckArgument
from waveport.results import MAX_EXAMPLES, Mismatch, WrongElement

UNWRITTEN = "poison (never written)"
_USUAL_ATOL = 1e-3  # for values of about 1
_ROUNDING = 1e-6  # of a float32 operation, with room to spare


def rounding_noise(output: Buffer, buffers: Iterable[Buffer], values: Setting) -> float:
    """How far from 0 rounding may leave an element in which the inputs cancel."""
    noise = 0.0
    for buffer in buffers:
        if buffer.argument.fill not in (None, "zeros") and not DTYPES[buffer.argument.dtype].limits:
            terms = max(1.0, math.prod(buffer.shape) / max(1, math.prod(output.shape)))
            size = max(map(abs, buffer.argument.range_for(values)))
            noise = max(noise, _ROUNDING * terms * size)
    return noise


def _default_atol(expected: Array, dtype: np.dtype[np.generic], noise: float) -> float:
    """It shrinks where most values are small, and grows only where nearly all are large."""
    sample = np.abs(expected.flat[:: expected.size // CHUNK + 1].astype(np.float64))
    sample = sample[np.isfinite(sample)]
    if not sample.any():
        return _USUAL_ATOL
    scale = max(min(np.quantile(sample[sample > 0], 0.9), 1), np.quantile(sample, 0.1))
    finest = np.ones(1, f"u{dtype.itemsize}").view(dtype)[0]
    return max(_USUAL_ATOL * float(scale), min(_USUAL_ATOL, max(noise, float(finest))))


def compare(
    check: Check, name: str, got: Array, expected: Array, noise: float = 0
) -> Mismatch | None:
    """The two have one shape."""
    argument = check.args[name]
    exact = DTYPES[argument.dtype].limits is not None
    atol = (0 if exact else check.atol) if argument.atol is None else argument.atol
    if atol is None:
        atol = _default_atol(expected, got.dtype, noise)
    rtol = (0 if exact else check.rtol) if argument.rtol is None else argument.rtol
    shape = got.shape
    if argument.compare == "sorted" and shape:
        got, expected = _rows_sorted(got), _rows_sorted(expected)
    got, expected = got.reshape(-1), expected.reshape(-1)
    # A narrow poison can also be a true value, unless nothing at all was written.
    poison_shows = got.itemsize >= (4 if exact else 2) or _poisoned(argument, got).all()

    count, largest = 0, None
    examples: list[WrongElement] = []
    for start in range(0, got.size, CHUNK):
        ours, theirs = got[start : start + CHUNK], expected[start : start + CHUNK]
        with np.errstate(all="ignore"):
            error, wrong = _differences(ours, theirs, atol, rtol)
            if not exact:  # the nearest value that the output can hold is right too
                wrong &= _differences(ours, theirs.astype(ours.dtype), atol, rtol)[1]
        unwritten = _poisoned(argument, ours) & poison_shows
        places = np.flatnonzero(wrong | unwritten)
        count += places.size
        measured = error[places][np.isfinite(error[places]) & ~unwritten[places]]
        if measured.size:
            largest = max(largest or 0.0, float(measured.max()))
        for place in places[: MAX_EXAMPLES - len(examples)]:
            examples.append(
                WrongElement(
                    index=tuple(map(int, np.unravel_index(start + place, shape))),
                    got=UNWRITTEN if unwritten[place] else str(ours[place]),
                    expected=_shown(theirs[place], ours.dtype),
                )
            )
    if not count:
        return None
    return Mismatch(
        output=name, count=count, total=got.size, largest_error=largest, examples=tuple(examples)
    )


def combines_waves(got: Array, expected: Array, rtol: float) -> bool:
    """Whether flat results for each wave of 64 are those for each warp of 32, taken together."""
    ours, theirs = got.astype(np.float64), expected.astype(np.float64)
    rtol = 0 if got.dtype.kind in "iu" else rtol
    pairs = theirs[: theirs.size // 2 * 2].reshape(-1, 2)
    with np.errstate(all="ignore"):
        allowed = rtol * np.abs(pairs).sum(axis=1)
        merged = (pairs.sum(axis=1), pairs.max(axis=1), pairs.min(axis=1))
        in_pairs = any((np.abs(ours[: len(pairs)] - each) <= allowed).all() for each in merged)
        return in_pairs or bool(abs(ours.sum() - theirs.sum()) <= rtol * np.linalg.norm(theirs))


def _shown(expected: np.generic, dtype: np.dtype[np.generic]) -> str:
    """With no more digits than the output could have had."""
    if dtype.kind in "iu":
        return str(int(expected) if isinstance(expected, np.bool_) else expected).removesuffix(".0")
    with np.errstate(all="ignore"):
        single = expected.astype(np.float32)
    return str(single if dtype.itemsize < 8 and np.isfinite(single) else expected)


def _differences(got: Array, expected: Array, atol: float, rtol: float) -> tuple[Array, Array]:
    ours, theirs = got.astype(np.float64), expected.astype(np.float64)
    error = np.abs(ours - theirs)
    if got.dtype.kind in "iu" and expected.dtype.kind in "iub":
        # Past 2**53 a float hides a small difference, which wrapping subtraction keeps.
        near = got.astype(np.int64) - expected.astype(np.int64)
        error = np.where(error < 2.0**52, np.abs(near), error)
    finite = np.isfinite(ours) & np.isfinite(theirs)
    alike = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
    return error, ~np.where(finite, error <= atol + rtol * np.abs(theirs), alike)


def _poisoned(argument: CheckArgument, values: Array) -> Array:
    if argument.fill is not None:
        return np.zeros(values.shape, bool)
    return np.asarray(values.view(f"u{values.itemsize}") == DTYPES[argument.dtype].poison)


def _rows_sorted(values: Array) -> Array:
    keys = values if values.dtype.kind in "iub" else values.astype(np.float64)
    return np.take_along_axis(values, np.argsort(keys, axis=-1), axis=-1)
