"""Whether two programs differ in speed, from times taken in turns."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import accumulate, combinations_with_replacement
from statistics import median
from typing import Literal, TypeVar

from waveport.results import Comparison

CONFIDENCE = 0.99
_FURTHER_ROUNDS = 2  # for each of the first, where those leave a doubt

_Measured = TypeVar("_Measured")
_Name = TypeVar("_Name")


def take_turns(
    first: Callable[[], _Measured],
    second: Callable[[], _Measured],
    rounds: int,
    noise: float,
    times: Callable[[_Measured], Mapping[_Name, float]],
) -> tuple[list[_Measured], dict[_Name, Comparison | None]]:
    """Gives what `second` measured, and how each of its `times` compares with that of `first`.

    Where an estimate is beyond the noise and its interval is not, more rounds follow, once. Each of
    the two looks calls a false regression at most 0.5% of the time, so both stay within 1%.
    """
    pairs = _alternate(first, second, rounds)

    def compared() -> dict[_Name, Comparison | None]:
        by_name: dict[_Name, list[tuple[float, float]]] = {}
        for old, new in ((times(a), times(b)) for a, b in pairs):
            for name in old.keys() & new.keys():
                by_name.setdefault(name, []).append((old[name], new[name]))
        return {name: compare_times(both, noise) for name, both in by_name.items()}

    comparisons = compared()
    if any(
        each and each.change == "none" and max(each.ratio, 1 / each.ratio) > 1 + noise
        for each in comparisons.values()
    ):
        pairs += _alternate(first, second, _FURTHER_ROUNDS * rounds)
        comparisons = compared()
    return [ours for _, ours in pairs], comparisons


def _alternate(
    first: Callable[[], _Measured], second: Callable[[], _Measured], rounds: int
) -> list[tuple[_Measured, _Measured]]:
    """Pairs taken as AB BA AB BA, so that a drift in clocks or heat favours neither."""
    pairs: list[tuple[_Measured, _Measured]] = []
    for _ in range(rounds // 2):
        a, b, later_b, later_a = first(), second(), second(), first()
        pairs += (a, b), (later_a, later_b)
    return pairs


def compare_times(pairs: Sequence[tuple[float, float]], noise: float) -> Comparison | None:
    """The second of each pair against the first. None where the pairs are too few to say.

    The estimate is Hodges and Lehmann's on the logarithms of the ratios, and the interval is that
    of Wilcoxon's signed-rank test: neither assumes a normal spread, and a stall moves them little.
    """
    logs = [math.log(new) - math.log(old) for old, new in pairs if old > 0 and new > 0]
    if (outside := _left_outside(len(logs))) < 0:
        return None
    averages = sorted((a + b) / 2 for a, b in combinations_with_replacement(logs, 2))
    low, high = math.exp(averages[outside]), math.exp(averages[-1 - outside])
    change: Literal["slower", "faster", "none"]
    change = "slower" if low > 1 + noise else "faster" if high < 1 / (1 + noise) else "none"
    return Comparison(
        other_seconds=median(old for old, _ in pairs),
        ratio=math.exp(median(averages)),
        low=low,
        high=high,
        change=change,
    )


@cache
def _left_outside(count: int) -> int:
    """How many of the pairwise averages lie beyond each end of the interval; -1 if it has none."""
    ways = [1]  # to reach each sum of ranks
    for rank in range(1, count + 1):
        ways = [a + b for a, b in zip([*ways, *[0] * rank], [*[0] * rank, *ways], strict=True)]
    allowed = (1 - CONFIDENCE) / 2 * 2**count
    return sum(total <= allowed for total in accumulate(ways)) - 1
