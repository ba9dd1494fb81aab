"""Runs one plan in the emulator, on buffers with room to spare and on several kinds of input."""

import hashlib
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import numpy as np

from waveport.checks.arrays import GUARD_BYTES, Array
from waveport.checks.backends import Emulated
from waveport.checks.dtypes import DTYPES
from waveport.checks.harness import Harness, Problem
from waveport.checks.infer.buffers import Buffer, Reach, reach_of
from waveport.checks.infer.extents import Case
from waveport.checks.infer.kernels import passes_of
from waveport.checks.infer.plans import Plan
from waveport.checks.infer.slices import Slice, sliced
from waveport.checks.infer.table import argument_table, outputs_among
from waveport.checks.options import Options
from waveport.checks.sources import Checkout, Sources
from waveport.checks.stopped import StoppedError
from waveport.checks.table import Check
from waveport.cpp.limits import UnanalysableError
from waveport.emulator import Gpu
from waveport.emulator.log import Event, EventKind
from waveport.writing import write_all

# A wrong guess can make a control hang. What hangs only for AMD is blamed, so that gets longer.
_CONTROL_SECONDS, _SECONDS = 10, 60
_SPARE, _MOST_BYTES = 2048, 2**23  # elements beyond what a buffer is seen to need; in one buffer
_ROOM_FOR_A_GUESS, _MORE_ROOM = 8, 16
_SLICES_KEPT_SECONDS = 7 * 24 * 3600
_RARE = 0.02
_OVERRUN = re.compile(r"past the end|outside|address")


class Inputs(IntEnum):
    DRAFTED = 0
    POSITIVE = 1  # for a kernel that takes roots or logarithms, or writes only zeros
    SPARSE = 2  # so that a vote is true in one half of a wave and false in the other
    SPARSE_NAN = 3


@dataclass(frozen=True)
class Trial:
    case: Case
    inputs: Inputs = Inputs.DRAFTED
    room: int = 1
    jittered: bool = False  # each floating-point input is off by its last bits

    @property
    def roomier(self) -> "Trial":
        return Trial(self.case, self.inputs, _MORE_ROOM, self.jittered)


@dataclass(frozen=True)
class Run:
    before: dict[str, Array] = field(default_factory=dict)
    after: dict[str, Array] = field(default_factory=dict)
    events: Sequence[Event] = ()
    stopped: StoppedError | None = None

    @property
    def overran(self) -> bool:
        return self.stopped is not None and bool(_OVERRUN.search(self.stopped.reason))

    @property
    def is_late(self) -> bool:
        stopped = self.stopped
        return stopped is not None and (stopped.timed_out or "too large" in stopped.reason)

    @property
    def is_refused(self) -> bool:
        return any(event.kind is EventKind.REFUSED for event in self.events)

    @property
    def is_misaligned(self) -> bool:
        return self.stopped is not None and "misaligned" in self.stopped.reason

    def started(self, kernel: str) -> bool:
        names = (event.text for event in self.events if event.kind is EventKind.KERNEL)
        return any(kernel in re.findall(r"\w+", name) for name in names)

    @property
    def has_oddities(self) -> bool:
        """Such as a read of shared memory that nothing wrote. A wrong guess often causes them."""
        return any(event.kind.explains for event in self.events)

    @property
    def races(self) -> set[str]:
        """Which of blocks, waves and lanes raced."""
        return {event.order for event in self.events if event.order}

    def written(self, name: str) -> Array:
        """Where the output no longer holds its fill."""
        bits = f"u{self.after[name].itemsize}"
        return np.asarray(self.after[name].view(bits) != self.before[name].view(bits))


@dataclass(frozen=True)
class Place:
    """Where a version of the project is, and where its programs are built and run."""

    checkout: Checkout
    work: Path
    cache: Path
    prefix: tuple[str, ...]


class Bench:
    def __init__(self, plan: Plan, buffers: list[Buffer], usual: Case, place: Place, source: str):
        """`source` is a path in the tree. Raises `ValueError` for a plan that no check can hold."""
        self.plan, self._buffers = plan, buffers
        self._reaches: dict[str, Reach] = {}
        outputs = outputs_among(buffers)
        self.check = Check.model_validate(
            {
                "name": "inferred",
                "source": str(place.checkout.top / source),
                "launch": plan.text,
                "cases": [self._case(Trial(usual))],
                "args": {
                    each.name: argument_table(each, [f"waveport_{at}"], each in outputs)
                    for at, each in enumerate(buffers)
                },
            }
        )
        options = Options(prefix=place.prefix)
        self._harness = Harness(self.check, place.checkout, place.work, place.cache, options)
        self._harness.sources = _slice_of(self.check, place, source)
        self._filled: set[Path] = set()

    def run(self, gpu: Gpu, trial: Trial, order: str = "", *, is_control: bool = False) -> Run:
        harness, case = self._harness, self._case(trial)
        seconds = _CONTROL_SECONDS if is_control else _SECONDS
        harness.check = self.check.model_copy(update={"timeout": seconds})
        builder = Emulated(gpu, harness.cache)
        try:
            harness.program(builder, case, {})
            problem = harness.problem(case, {})
            if problem.folder not in self._filled:
                self._filled.add(problem.folder)
                self._refill(problem, trial)
            with harness.launched(builder, case, {}, order=order) as folder:
                outputs = [each for each in problem.buffers if each.argument.out]
                return Run(
                    {each.name: np.array(each.read(problem.folder)).ravel() for each in outputs},
                    {each.name: np.array(each.read(folder)).ravel() for each in outputs},
                    harness.events(folder),
                )
        except StoppedError as stopped:
            return Run(events=stopped.events, stopped=stopped)

    def _case(self, trial: Trial) -> dict[str, float]:
        if (key := repr(trial.case)) not in self._reaches:
            self._reaches[key] = reach_of(self.plan, self._buffers, trial.case)
        reach = self._reaches[key]
        case = {**trial.case, "waveport_inputs": 2 * trial.inputs + trial.jittered}
        for at, buffer in enumerate(self._buffers):
            room = trial.room * (_ROOM_FOR_A_GUESS if buffer.name in reach.guessed else 2)
            length = (reach.longest(buffer.name, trial.case)[0] + _SPARE) * room
            most = _MOST_BYTES // (DTYPES[buffer.dtype].size * buffer.count)
            case[f"waveport_{at}"] = min(length, most)
        return case

    def _refill(self, problem: Problem, trial: Trial) -> None:
        unread = {each.name for each in self._buffers if not (each.read or each.counts)}
        for buffer in problem.buffers if trial.inputs or trial.jittered else ():
            content = np.memmap(buffer.file(problem.folder), np.uint8, "r+")
            values = content[GUARD_BYTES:-GUARD_BYTES].view(buffer.argument.dtype)
            if buffer.argument.fill in ("normal", "integers"):
                values[:] = _varied(values, trial, np.random.default_rng(buffer.index))
            elif trial.inputs is Inputs.POSITIVE and buffer.argument.out and buffer.name in unread:
                values[:] = 1
            content.flush()


def _slice_of(check: Check, place: Place, source: str) -> Sources:
    project, original = place.checkout.project, place.checkout.top / source
    try:
        device, _ = passes_of(project, source)
    except (UnanalysableError, RecursionError):
        return Sources(check, place.checkout)
    content = sliced(device, " ".join(check.launch.values()), original)
    # Named by its content, so that a later run finds the programs that were built from it.
    copy = place.cache / "slices" / f"{hashlib.sha256(content).hexdigest()[:24]}{original.suffix}"
    if not copy.exists():
        write_all({copy: content})
        for old in copy.parent.iterdir():
            with suppress(OSError):  # another run may have deleted it
                if time.time() - old.stat().st_mtime > _SLICES_KEPT_SECONDS:
                    old.unlink()
    copy.touch()
    return Slice(check, place.checkout, copy)


def _varied(values: Array, trial: Trial, random: np.random.Generator) -> Array:
    rare = random.random(values.size) < _RARE
    if values.dtype.kind in "iub":
        return np.where(rare, values, 0) if trial.inputs >= Inputs.SPARSE else values
    real = values.astype(np.float64)
    if trial.inputs is Inputs.POSITIVE:
        real = np.abs(real) + 0.125
    elif trial.inputs is not Inputs.DRAFTED:
        outliers = np.nan if trial.inputs is Inputs.SPARSE_NAN else (1 + np.abs(real)) * 50
        real = np.where(rare, outliers, -np.abs(real) / 8)
    if trial.jittered:
        last_bits = (
            2.0**-20 if values.itemsize > 2 else 2.0 ** (-10 if values.dtype == np.float16 else -7)
        )
        real *= 1 + last_bits * random.uniform(-1, 1, values.size)
    return real
