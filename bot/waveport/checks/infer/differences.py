"""How the outputs of two runs differ, beyond what rounding and the order of atomics explain."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from waveport.checks.arrays import Array
from waveport.checks.compare import combines_waves
from waveport.checks.infer.bench import Run
from waveport.checks.infer.buffers import Buffer

_TOLERANCES = {"float16": 1e-2, "bfloat16": 4e-2, "float32": 1e-3, "float64": 1e-3}
_TIMES_THE_NOISE = 8


class Kind(Enum):
    VALUES = auto()
    UNWRITTEN = auto()  # what both wrote agrees, and the second run wrote less
    LAYOUT = auto()  # the elements that are written follow the width, so they cannot be paired


@dataclass(frozen=True)
class Difference:
    kind: Kind
    output: str
    count: int
    total: int
    example: tuple[int, str, str]  # an index, the control's value and the other one
    is_integer: bool

    def sentence(self, control: str, other: str) -> str:
        index, expected, got = self.example
        share = f"{self.count:,} of {self.total:,} values of {self.output} differ: "
        element = f"{self.output}[{index}] is {expected} {control} and {got} {other}."
        return share * (self.total > 1) + element


def differences(
    control: Run,
    other: Run,
    buffers: list[Buffer],
    any_order: bool,
    jittered: Callable[[], Run] | None = None,
) -> Iterator[Difference]:
    """`any_order` is for kernels with atomics. `jittered` shows how much rounding can matter."""
    for buffer in (each for each in buffers if each.name in control.after):
        name = buffer.name
        expected, got = control.after[name], other.after[name]
        first, second = control.written(name), other.written(name)
        written = first | second
        wrong = _wrong(expected, got, written)
        if wrong.any() and any_order and _holds_the_same(expected[written], got[written]):
            continue
        if wrong.any() and jittered and not (noisy := jittered()).stopped:
            wrong = _wrong(expected, got, written, noisy.after[name])
        if not wrong.any():
            continue
        kind = Kind.VALUES
        if buffer.follows_device and (first != second).any():
            both = first & second
            is_varied = 2 * np.unique(expected[both].astype(np.float64)).size > max(both.sum(), 2)
            kind = (
                Kind.UNWRITTEN
                if is_varied and not wrong[second].any() and expected.dtype.kind not in "iu"
                else Kind.LAYOUT
            )
            if kind is Kind.LAYOUT and combines_waves(
                got, expected, _TOLERANCES.get(buffer.dtype, 0)
            ):
                continue
        index = int(np.argmax(wrong))
        example = index, str(expected[index]), str(got[index])
        is_integer = expected.dtype.kind in "iu"
        yield Difference(kind, name, int(wrong.sum()), int(written.sum()), example, is_integer)


def _wrong(expected: Array, got: Array, written: Array, jittered: Array | None = None) -> Array:
    if expected.dtype.kind in "iu":
        return np.asarray((expected != got) & (True if jittered is None else expected == jittered))
    with np.errstate(all="ignore"):
        ours, theirs = got.astype(np.float64), expected.astype(np.float64)
        finite = np.isfinite(theirs)
        typical = np.median(np.abs(theirs[written & finite])) if (written & finite).any() else 0
        allowed = _TOLERANCES[expected.dtype.name] * (np.abs(theirs) + typical)
        if jittered is not None:
            noise = np.nan_to_num(np.abs(jittered.astype(np.float64) - theirs), posinf=0)
            allowed += _TIMES_THE_NOISE * (noise + np.median(noise[written]))
        alike = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
        return np.asarray(~alike & ~(finite & (np.abs(ours - theirs) <= allowed)))


def _holds_the_same(expected: Array, got: Array) -> bool:
    first, second = (each[np.argsort(each.astype(np.float64))] for each in (expected, got))
    return not _wrong(first, second, np.ones(first.size, bool)).any()
