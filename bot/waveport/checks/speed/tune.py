"""Looks for the fastest setting of a check's knobs that is still correct."""

import math
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import geometric_mean

from waveport.checks.knobs import Setting, Value, describe
from waveport.checks.speed.statistics import take_turns
from waveport.checks.speed.timing import Timed
from waveport.checks.stopped import StoppedError
from waveport.checks.table import Case
from waveport.results import Tuning

MAX_SETTINGS = 10_000


def tune(default: Timed, cases: Sequence[Case], is_right: Callable[[Timed], bool]) -> Tuning:
    """`default` is known to be right. Knobs that are deprecated, or were set, stay as they are."""
    check, options = default.harness.check, default.harness.options
    axes = {
        name: knob.candidates
        for name, knob in check.loaded_knobs.knobs.items()
        if not knob.deprecated and name not in options.overrides
    }

    def seconds(timed: Timed) -> float:
        return geometric_mean(max(timed.seconds(case), 1e-12) for case in cases)

    deadline = time.monotonic() + options.budget
    best, least = default, seconds(default)
    tried, rejected = 1, 0
    for setting in _settings(axes, default.setting):
        if time.monotonic() > deadline:
            break
        candidate = replace(default, setting=setting)
        tried += 1
        try:
            took = seconds(candidate) if is_right(candidate) else None
        except StoppedError:
            took = None
        if took is None:
            rejected += 1
        elif took < least:
            best, least = candidate, took

    against_default = None
    if best is not default:  # the least of many noisy times flatters it, so it is timed anew
        runs, comparisons = take_turns(
            lambda: seconds(default),
            lambda: seconds(best),
            check.rounds,
            check.noise,
            lambda mean: {"mean": mean},
        )
        against_default, least = comparisons["mean"], geometric_mean(runs)
    return Tuning(
        settings=min(math.prod(map(len, axes.values())), 2**62),
        tried=tried,
        rejected=rejected,
        best=describe(best.setting),
        default=describe(default.setting),
        seconds=least,
        against_default=against_default,
    )


def _settings(axes: Mapping[str, Sequence[Value]], default: Setting) -> Iterator[Setting]:
    """The others, in a seeded order that spreads a short budget over the whole grid."""
    total = math.prod(map(len, axes.values()))
    order = random.Random(0)
    if total <= MAX_SETTINGS:
        numbers = order.sample(range(total), total)
    else:
        numbers = list(dict.fromkeys(order.randrange(total) for _ in range(MAX_SETTINGS)))
    for number in numbers:
        setting = dict(default)
        for name, values in axes.items():
            number, index = divmod(number, len(values))
            setting[name] = values[index]
        if setting != default:
            yield setting
