"""What AMD publishes as a card's best: memory bandwidth, and dense matrix throughput."""

from collections.abc import Iterable
from dataclasses import dataclass

from waveport.checks.dtypes import DTYPES


@dataclass(frozen=True)
class _Card:
    compute_units: int
    bytes_per_second: float
    flops_by_size: tuple[tuple[int, float], ...]  # by the bytes of an element


_CDNA3 = ((8, 163.4e12), (4, 163.4e12), (2, 1307.4e12), (1, 2614.9e12))
_CARDS = {"MI300X": _Card(304, 5.3e12, _CDNA3), "MI325X": _Card(304, 6.0e12, _CDNA3)}


def peaks(name: str, units: int, dtypes: Iterable[str]) -> tuple[float | None, float | None]:
    """Bytes and operations a second. A partition of a card, or an unlisted card, has none."""
    card = next((card for model, card in _CARDS.items() if model in name), None)
    if card is None or units != card.compute_units:
        return None, None
    sizes = [DTYPES[each].size for each in dtypes if each == "int8" or not DTYPES[each].limits]
    return card.bytes_per_second, dict(card.flops_by_size).get(min(sizes, default=0))
