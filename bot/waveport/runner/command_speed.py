"""Compares a `[[command]]`'s benchmarks with those of the base, by running both in turns."""

from collections.abc import Callable
from statistics import median

from waveport.checks.speed.statistics import take_turns
from waveport.results import Entry, Status
from waveport.runner.declared import Command


class _NotPassedError(Exception):
    def __init__(self, entry: Entry, at_base: bool) -> None:
        self.entry = entry
        self.at_base = at_base


def against_base(
    command: Command, first: Entry, head: Callable[[], Entry], base: Callable[[], Entry]
) -> Entry:
    """`first` is the head's own run, which passed."""

    def times(run: Callable[[], Entry]) -> dict[str, float]:
        entry = run()
        if entry.status is not Status.PASSED:
            raise _NotPassedError(entry, run is base)
        return {each.name: each.seconds for each in entry.benchmarks}

    try:
        times(base)  # as the head has had, a first run in which to build
        runs, comparisons = take_turns(
            lambda: times(base), lambda: times(head), command.rounds, command.noise, lambda t: t
        )
    except _NotPassedError as error:
        if not error.at_base:
            return error.entry
        warning = f"It was not compared with the base, where it does not pass. {error.entry.reason}"
        return first.model_copy(update={"warnings": (warning,)})

    figures = []
    for figure in first.benchmarks:
        name = figure.name
        ours = [run[name] for run in runs if name in run] or [figure.seconds]
        scale = figure.seconds / median(ours) if median(ours) else 1
        update = {
            "seconds": median(ours),
            "best_seconds": min(ours),
            "slowest_seconds": max(ours),
            "samples": len(ours),
            "bytes_per_second": figure.bytes_per_second and figure.bytes_per_second * scale,
            "items_per_second": figure.items_per_second and figure.items_per_second * scale,
            "against_base": comparisons.get(name),
        }
        figures.append(figure.model_copy(update=update))
    return first.model_copy(update={"benchmarks": tuple(figures)})
