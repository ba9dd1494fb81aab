"""Times a check's launches on a GPU, alone or in turns with another build."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from waveport.runner.kernels.backends import Builder
from waveport.runner.kernels.formula import evaluate
from waveport.runner.kernels.harness import Harness
from waveport.runner.kernels.knobs import Setting
from waveport.runner.kernels.stopped import StoppedError
from waveport.runner.kernels.table import Case, case_name
from waveport.runner.result import Benchmark, Device, Status
from waveport.runner.speed.peaks import peaks
from waveport.runner.speed.statistics import alternate, compare_times

LEAST_SAMPLES = 5
_IDLE_SECONDS = 100e-6  # more than it takes to wait for a device that has nothing left to do


@dataclass(frozen=True)
class Samples:
    compute_units: int
    seconds: dict[str | None, list[float]]  # by launch; None is all of them together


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
        seconds = self.sample(case).seconds
        return median(seconds.get(self.harness.options.timing, seconds[None]))


def benchmark(head: Timed, base: Timed | None, case: Case, device: Device) -> list[Benchmark]:
    check, only = head.harness.check, head.harness.options.timing
    pairs: Sequence[tuple[Samples, Samples]] = ()
    if base:
        pairs = alternate(lambda: base.sample(case), lambda: head.sample(case), check.rounds)
    runs = [ours for _, ours in pairs] or [head.sample(case)]
    inputs = [argument.dtype for argument in check.args.values() if not argument.out]
    peak_bytes, peak_flops = peaks(device.name, runs[0].compute_units, inputs)

    figures = []
    for part in [only] if only in runs[0].seconds and only else runs[0].seconds:
        times = [time for run in runs for time in run.seconds[part]]
        middle = median(times)
        rates = [
            evaluate(work, {**case, **head.setting}) / middle
            if work is not None and part is None and middle
            else None
            for work in (check.bytes, check.flops)
        ]
        medians = [
            (median(theirs.seconds[part]), median(ours.seconds[part]))
            for theirs, ours in pairs
            if part in theirs.seconds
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
                against_base=compare_times(medians, check.noise),
            )
        )
    return figures
