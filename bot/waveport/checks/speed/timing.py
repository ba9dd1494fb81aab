"""Times a check's launches on a GPU, alone or in turns with another build."""

import math
from dataclasses import dataclass
from statistics import median

from waveport.checks.backends import Builder
from waveport.checks.formula import evaluate
from waveport.checks.harness import Harness
from waveport.checks.knobs import Setting
from waveport.checks.speed.peaks import peaks
from waveport.checks.speed.statistics import take_turns
from waveport.checks.stopped import StoppedError
from waveport.checks.table import Case, case_name
from waveport.results import Benchmark, Comparison, Device, Status

LEAST_SAMPLES = 5
_IDLE_SECONDS = 100e-6  # more than it takes to wait for a device that has nothing left to do


@dataclass(frozen=True)
class Samples:
    compute_units: int
    seconds: dict[str | None, list[float]]  # by launch; None is all of them together

    def medians(self) -> dict[str | None, float]:
        return {part: median(times) for part, times in self.seconds.items()}


@dataclass(frozen=True)
class Timed:
    """One build of a check."""

    harness: Harness
    builder: Builder
    setting: Setting

    def sample(self, case: Case) -> Samples:
        """One process, which warms up and then takes its samples. Raises `StoppedError`."""
        names = list(self.harness.check.launch)
        with self.harness.launched(self.builder, case, self.setting, "time") as folder:
            try:
                units, *lines = (folder / "times").read_text().splitlines()
                rows = [[float(ms) / 1000 for ms in line.split()] for line in lines]
                *columns, leftover = zip(*rows, strict=True)
                seconds: dict[str | None, list[float]] = {None: [sum(row[:-1]) for row in rows]}
                parts = dict(zip(names, map(list, columns), strict=True))
                usable = all(0 <= time < math.inf for row in rows for time in row) and int(units)
            except (OSError, ValueError):
                usable = False
        if not usable or len(rows) < LEAST_SAMPLES:
            raise StoppedError(Status.ERROR, "It gave no usable times.")
        if median(leftover) > _IDLE_SECONDS:  # work on a stream that the events do not wait for
            seconds[None] = [sum(row) for row in rows]
        if len(names) > 1:
            seconds.update(parts.items())
        return Samples(int(units), seconds)

    def seconds(self, case: Case) -> float:
        """The median of the launch that was asked for, or of all."""
        medians = self.sample(case).medians()
        return medians.get(self.harness.options.timing, medians[None])


def benchmark(head: Timed, base: Timed | None, case: Case, device: Device) -> list[Benchmark]:
    check, only = head.harness.check, head.harness.options.timing
    try:
        values = {**case, **head.setting}
        work = [None if f is None else abs(evaluate(f, values)) for f in (check.bytes, check.flops)]
    except ValueError as error:  # it names a knob that was skipped
        raise StoppedError(Status.ERROR, f"`bytes` or `flops` has no value: {error}.") from None
    comparisons: dict[str | None, Comparison | None] = {}
    if base:
        turns = lambda: base.sample(case), lambda: head.sample(case)
        runs, comparisons = take_turns(*turns, check.rounds, check.noise, Samples.medians)
    else:
        runs = [head.sample(case)]
    inputs = [argument.dtype for argument in check.args.values() if not argument.out]
    peak_bytes, peak_flops = peaks(device.name, runs[0].compute_units, inputs)

    figures = []
    for part in [only] if only in runs[0].seconds and only else runs[0].seconds:
        times = [time for run in runs for time in run.seconds[part]]
        middle = median(times)
        rates = [
            each / middle if each is not None and part is None and middle else None for each in work
        ]
        figures.append(
            Benchmark(
                name=case_name(case),
                part=part,
                seconds=middle,
                best_seconds=min(times),
                slowest_seconds=max(times),
                samples=len(times),
                bytes_per_second=rates[0],
                flops_per_second=rates[1],
                peak_bytes_per_second=None if rates[0] is None else peak_bytes,
                peak_flops_per_second=None if rates[1] is None else peak_flops,
                against_base=comparisons.get(part),
            )
        )
    return figures
