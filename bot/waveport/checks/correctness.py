"""Judges one case on one back end."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from waveport.checks.arrays import Array, Buffer
from waveport.checks.backends import Builder, Emulated, sentence
from waveport.checks.compare import combines_waves, compare, rounding_noise
from waveport.checks.harness import Harness, Problem
from waveport.checks.knobs import Setting
from waveport.checks.stopped import StoppedError
from waveport.checks.table import Case, case_name
from waveport.emulator import NVIDIA, Event, EventKind
from waveport.results import CaseResult, Mismatch, Status
from waveport.vendors.targets import MI300X

_MOST_CLUES = 2
_WORST_FIRST = (Status.FAILED, Status.ERROR, Status.SKIPPED, Status.PASSED)


@dataclass(frozen=True)
class Judged:
    result: CaseResult
    output: str = ""
    misbehaved: bool = False  # as in `StoppedError`
    timed_out: bool = False
    untouched: tuple[str, ...] = ()  # the outputs that still hold their fill
    events: Sequence[Event] = ()  # what the emulator logged

    @property
    def passed(self) -> bool:
        return self.result.status is Status.PASSED


def worst(judged: Iterable[Judged]) -> Judged:
    return min(judged, key=lambda each: _WORST_FIRST.index(each.result.status))


def judge_case(
    harness: Harness, builders: Iterable[Builder], case: Case, setting: Setting
) -> list[Judged]:
    """One verdict for each builder. With no reference, wave 32 gives the expected outputs."""
    answer = _Answer(harness, case, setting)
    row: list[Judged] = []
    for builder in builders:
        if row and row[0].timed_out:  # the case has failed, and a second wait would add nothing
            row.append(Judged(_result(builder, case, Status.SKIPPED, "It was not run.")))
        else:
            row.append(_judge(harness, builder, case, setting, answer))
    return row


def judge_benchmark(harness: Harness, builder: Builder, case: Case, setting: Setting) -> Judged:
    """Too large to emulate: with no reference, only faults and overruns are looked for."""
    answer = _Answer(harness, case, setting) if harness.check.reference else None
    return _judge(harness, builder, case, setting, answer)


@dataclass
class _Answer:
    harness: Harness
    case: Case
    setting: Setting
    emulated: dict[str, Array] | StoppedError | None = None

    def get(self) -> dict[str, Array]:
        harness = self.harness
        if unported := harness.check.unported:
            harness = Harness(
                unported, harness.checkout, harness.work, harness.cache, harness.options
            )
        elif harness.check.reference:
            return harness.reference(self.case, self.setting)
        if self.emulated is None:
            narrow = Emulated(NVIDIA, harness.cache)
            try:
                with harness.launched(narrow, self.case, self.setting) as folder:
                    self.keep(folder)
            except StoppedError as stopped:
                self.lose(stopped)
        if isinstance(self.emulated, StoppedError):
            raise self.emulated
        assert self.emulated is not None
        return self.emulated

    def keep(self, folder: Path) -> None:
        buffers = self.harness.problem(self.case, self.setting).buffers
        self.emulated = {b.name: np.array(b.read(folder)) for b in buffers if b.argument.out}

    def lose(self, stopped: StoppedError) -> None:
        reason = f"It has no reference, and wave-32 emulation gave none. {stopped.reason}"
        status = Status.SKIPPED
        if source := self.harness.check.reference:
            reason = f"The reference {source} gave no answer at wave 32. {stopped.reason}"
            status = status if stopped.status is Status.SKIPPED else Status.ERROR
        self.emulated = StoppedError(status, reason, stopped.output)


def _result(
    builder: Builder, case: Case, status: Status, reason: str = "", found: Iterable[Mismatch] = ()
) -> CaseResult:
    return CaseResult(
        name=case_name(case),
        wave=builder.wave,
        target=builder.target.name if builder.wave and builder.target else None,
        status=status,
        reason=reason,
        mismatches=(*found,),
    )


def _judge(
    harness: Harness, builder: Builder, case: Case, setting: Setting, answer: _Answer | None
) -> Judged:
    """A pass with a race must also hold with the racing threads in the other order."""
    judged = _judge_once(harness, builder, case, setting, answer)
    clues = [event for event in judged.events if event.kind.explains]
    if judged.result.mismatches:
        return _with_cause(harness, judged, judged.result.reason, clues)
    orders = {event.order for event in judged.events if event.order}
    if any(event.kind is EventKind.PUBLISHED for event in judged.events):
        orders.add("blocks")
    if not judged.passed or not orders:
        return judged
    order = " and ".join(sorted(orders))
    other = _judge_once(harness, builder, case, setting, answer, order)
    events = [*judged.events, *(event for event in other.events if event.kind is EventKind.RACE)]
    races = [event for event in events if event.order]
    # With no race, a lock may rightly give its turns, and so the outputs, in another order.
    if other.misbehaved and (races or not other.result.mismatches):
        reason = f"Its result depends on the order of its {order}. In reverse order:"
        other = replace(other, events=events)
        return _with_cause(harness, other, f"{reason} {other.result.reason}", races)
    return replace(judged, events=events)


def _with_cause(harness: Harness, judged: Judged, reason: str, clues: Sequence[Event]) -> Judged:
    races_first = sorted(clues, key=lambda clue: (not clue.order, clue.kind is not EventKind.RACE))
    said = dict.fromkeys(sentence(harness.relative(clue.sentence)) for clue in races_first)
    reason = " ".join([reason, *list(said)[:_MOST_CLUES]])
    return replace(judged, result=judged.result.model_copy(update={"reason": reason}))


def _judge_once(
    harness: Harness,
    builder: Builder,
    case: Case,
    setting: Setting,
    answer: _Answer | None,
    order: str = "",
) -> Judged:
    verdict = partial(_result, builder, case)
    is_reference = builder.wave and not builder.target and not harness.check.reference and not order
    try:
        with harness.launched(builder, case, setting, order=order) as folder:
            judged = partial(Judged, events=harness.events(folder))
            if answer and is_reference:
                answer.keep(folder)
            problem = harness.problem(case, setting)
            buffers = problem.buffers
            if overruns := [said for buffer in buffers if (said := buffer.overrun(folder))]:
                return judged(verdict(Status.FAILED, " ".join(overruns)), misbehaved=True)
            outputs = [buffer for buffer in buffers if buffer.argument.out]
            skipped = [
                _dump(harness, builder, case, buffer, folder)
                for buffer in outputs
                if buffer.argument.compare == "dump"
            ]
            compared = [buffer for buffer in outputs if buffer.argument.compare != "dump"]
            if not harness.options.reference:
                skipped.append("It ran, and nothing was compared.")
            elif answer and compared:
                expected = answer.get()
                for each in [
                    b for b in compared if _has_other_layout(b, problem, folder, expected)
                ]:
                    compared.remove(each)
                    if not combines_waves(
                        each.read(folder).ravel(), expected[each.name].ravel(), harness.check.rtol
                    ):
                        skipped.append(
                            f"{each.name} has an element for each wave, so it was not compared."
                        )
                found = [
                    _mismatch(harness, problem, each, folder, expected[each.name])
                    for each in compared
                ]
                if mismatches := [each for each in found if each]:
                    reason = " ".join(_summary(harness, each) for each in mismatches)
                    return judged(verdict(Status.FAILED, reason, mismatches), misbehaved=True)
            if skipped:
                return judged(verdict(Status.SKIPPED, " ".join(skipped)))
            untouched = [each.name for each in compared if each.same_in(folder, problem.folder)]
            return judged(verdict(Status.PASSED), untouched=tuple(untouched))
    except StoppedError as stopped:
        if answer and is_reference:
            answer.lose(stopped)
        result = verdict(stopped.status, stopped.reason)
        return Judged(
            result, stopped.output, stopped.misbehaved, stopped.timed_out, events=stopped.events
        )


def _has_other_layout(
    buffer: Buffer, problem: Problem, folder: Path, expected: dict[str, Array]
) -> bool:
    """Whether a `per-wave` output is written in other elements than the expected one is."""
    if buffer.argument.compare != "per-wave" or expected[buffer.name].shape != buffer.shape:
        return False
    fill = buffer.read(problem.folder)
    return bool(((buffer.read(folder) != fill) != (expected[buffer.name] != fill)).any())


def _mismatch(
    harness: Harness, problem: Problem, buffer: Buffer, folder: Path, expected: Array
) -> Mismatch | None:
    if not expected.shape and math.prod(buffer.shape) == 1:  # as `x.sum()` is, for shape = [1]
        expected = expected.reshape(buffer.shape)
    if expected.shape != buffer.shape:
        shapes = f"{list(buffer.shape)}, and the reference's has {list(expected.shape)}"
        raise StoppedError(Status.FAILED, f"{buffer.name} has the shape {shapes}.")
    noise = rounding_noise(buffer, problem.buffers, problem.values)
    return compare(harness.check, buffer.name, buffer.read(folder), expected, noise)


def _summary(harness: Harness, mismatch: Mismatch) -> str:
    error = mismatch.largest_error
    largest = "" if error is None else f"; the largest error is {error:.4g}"
    verb = "is" if mismatch.count == 1 else "are"
    share = f"{mismatch.count:,} of {mismatch.total:,}"
    if mismatch.total == 1:
        return f"{mismatch.output} is wrong{largest.replace('largest ', '')}."
    order = " after sorting" * (harness.check.args[mismatch.output].compare == "sorted")
    return f"{share} values of {mismatch.output} {verb} wrong{order}{largest}."


def _dump(harness: Harness, builder: Builder, case: Case, buffer: Buffer, folder: Path) -> str:
    place = f"wave{builder.wave}" if builder.wave else builder.backend
    if builder.wave and builder.target and builder.target != MI300X:
        place += f"-{builder.target.name}"
    parts = (harness.check.name, case_name(case), place, buffer.name)
    file = harness.options.dump / (re.sub(r"[^\w=.-]+", "_", "-".join(parts)) + ".npy")
    values = buffer.read(folder)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        np.save(file, values if values.dtype.isbuiltin == 1 else values.astype(np.float32))
    except OSError as error:
        raise StoppedError(Status.ERROR, f"{file} cannot be written: {error.strerror}.") from None
    return f"{buffer.name} was not compared, only written to {file}."
