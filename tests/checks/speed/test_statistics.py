"""`python -m tests.checks.speed.test_statistics` prints the table of docs/measurements.md."""

import random
from collections import Counter
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.checks.speed.statistics import compare_times, take_turns

MACHINES = [(0.02, 0), (0.02, 0.1), (0.05, 0), (0.05, 0.1), (0.5, 0.1)]  # scatter, share of stalls


def compared(old, new, rounds):
    runs, comparisons = take_turns(old, new, rounds, 0.03, lambda seconds: {"k": seconds})
    return len(runs), comparisons["k"]


def calls(slowdown, scatter, stalls, rounds, trials=1000):
    """Of a machine that drifts by 0.5% a process, and on which a stall costs 50%."""
    source = random.Random(7)
    changes = Counter()
    for _ in range(trials):
        drift = (1.005**step for step in count())

        def time(factor, drift=drift):
            stall = 1.5 if source.random() < stalls else 1
            return factor * next(drift) * source.lognormvariate(0, scatter) * stall

        changes[compared(lambda: time(1), lambda: time(slowdown), rounds)[1].change] += 1
    return changes


@pytest.mark.parametrize("rounds", [8, 12])
@pytest.mark.parametrize(("scatter", "stalls"), [MACHINES[0], *MACHINES[-2:]])
def test_at_most_one_false_regression_in_a_hundred(scatter, stalls, rounds):
    assert calls(1, scatter, stalls, rounds)["slower"] <= 10


def test_a_true_change_of_a_tenth_is_found():
    assert calls(1.1, 0.02, 0, 12)["slower"] >= 990
    assert calls(1 / 1.1, 0.02, 0, 12)["faster"] >= 990
    assert calls(1.1, 0.05, 0, 12)["slower"] >= 950


def test_a_sure_change_below_the_threshold_is_not_called_or_pursued():
    rounds, comparison = compared(lambda: 1, lambda: 1.02, 12)
    assert (rounds, comparison.change) == (12, "none")


def test_the_turns_are_abba_and_few_pairs_say_nothing():
    order = []
    _, comparison = compared(lambda: order.append("A") or 1, lambda: order.append("B") or 2, 4)
    assert ("".join(order), comparison) == ("ABBAABBA", None)


@given(st.lists(st.tuples(*[st.floats(1e-7, 10)] * 2), min_size=8, max_size=20))
def test_swapping_the_sides_inverts_the_interval(pairs):
    forward = compare_times(pairs, 0.03)
    backward = compare_times([pair[::-1] for pair in pairs], 0.03)
    assert forward.low <= forward.ratio <= forward.high
    assert forward.low * backward.high == pytest.approx(1)


if __name__ == "__main__":
    for machine in MACHINES:
        rates = (calls(by, *machine, n, 10_000)["slower"] for n in (12, 8) for by in (1, 1.1))
        print(machine, *(f"{rate / 10_000:.2%}" for rate in rates))
