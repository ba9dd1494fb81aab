import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.runner.speed.statistics import alternate, compare_times


def calls(slowdown, spread, stalls, rounds, trials=1000):
    """Of a machine that drifts by 0.5% a process, with random scatter and 50% stalls."""
    source = random.Random(7)
    changes = []
    for _ in range(trials):
        drift = iter(1.005**step for step in range(2 * rounds))

        def time(factor, drift=drift):
            stall = 1.5 if source.random() < stalls else 1
            return factor * next(drift) * source.lognormvariate(0, spread) * stall

        pairs = alternate(lambda: time(1), lambda: time(slowdown), rounds)
        changes.append(compare_times(pairs, 0.03).change)
    return changes


@pytest.mark.parametrize("rounds", [8, 12])
@pytest.mark.parametrize(("spread", "stalls"), [(0.02, 0), (0.05, 0.1), (0.5, 0.1)])
def test_at_most_one_false_regression_in_a_hundred(spread, stalls, rounds):
    assert calls(1, spread, stalls, rounds).count("slower") <= 10


def test_a_true_change_of_a_tenth_is_found():
    assert calls(1.1, 0.02, 0, 12).count("slower") >= 990
    assert calls(1 / 1.1, 0.02, 0, 12).count("faster") >= 990


def test_a_sure_change_below_the_threshold_is_not_called():
    assert compare_times([(1, 1.02)] * 12, 0.03).change == "none"


def test_the_turns_are_abba_and_few_pairs_say_nothing():
    order = []
    alternate(lambda: order.append("A"), lambda: order.append("B"), 4)
    assert "".join(order) == "ABBAABBA"
    assert compare_times([(1, 2)] * 7, 0.03) is None


@given(st.lists(st.tuples(*[st.floats(1e-7, 10)] * 2), min_size=8, max_size=20))
def test_swapping_the_sides_inverts_the_interval(pairs):
    forward = compare_times(pairs, 0.03)
    backward = compare_times([pair[::-1] for pair in pairs], 0.03)
    assert forward.low <= forward.ratio <= forward.high
    assert forward.low * backward.high == pytest.approx(1)
