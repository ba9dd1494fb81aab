import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product

from waveport.analysis.names import local_constants
from waveport.analysis.unit import Unit
from waveport.cpp.text import Span
from waveport.findings import Effect, Severity
from waveport.rules.rule import Example, Report, rule
from waveport.vendors.naming import name_parts

_SM_COUNTS = {108: "an A100", 114: "an H100 PCIe", 132: "an H100", 148: "a B200"}
_MEMORY_GB = (40, 80, 94, 141)
_SUFFIXES = ["".join(each) for size in range(4) for each in product("uUlL", repeat=size)]
_NUMBERS = frozenset(f"{n}{suffix}" for n in (*_SM_COUNTS, *_MEMORY_GB) for suffix in _SUFFIXES)
_SM_NAME = re.compile(r"(^|_)(SMS|(NUM|N)_SM|SM_(COUNT|NUM)|MULTI_?PROCESSORS?(_COUNT)?)$")
_MEMORY_NAME = re.compile(
    r"(GPU|DEVICE|CARD|TOTAL)_(MEM|RAM|BYTES|CAPACITY)|MEM(ORY)?_(GB|GIB|PER_GPU)|VRAM|HBM"
)

SMS = Example(
    """
    constexpr int kNumSMs = 132;
    __global__ void work();
    void run() { work<<<kNumSMs, 256>>>(); }
    """,
    """
    __global__ void work();
    void run(const cudaDeviceProp& prop) { work<<<prop.multiProcessorCount, 256>>>(); }
    """,
)
QUIET = ("constexpr int kColumns = 132;\nint width() { return kColumns; }",)


@rule("hardcoded-device-spec", Severity.MEDIUM, Effect.SLOW, SMS, quiet=QUIET)
def hardcoded_device_spec(unit: Unit) -> Iterator[Report]:
    """An NVIDIA card's memory size or number of SMs is written into the code.

    MI300X has 192 GB and 304 compute units. Work that is sized for 80 GB or 132 SMs leaves most of
    it unused, or is sharded without need.
    """
    if unit.words.isdisjoint(_NUMBERS):
        return
    for name in sorted(filter(_names_a_spec, unit.words)):
        uses = list(unit.spellings(name))
        for place, value in _definitions(unit, name):
            if (uses[1:] or unit.is_header or unit.macro_at(value.start)) and (
                spec := _spec(name, unit.value_of(value).number)
            ):
                what, query = spec
                yield Report(
                    place,
                    f"Sized for an NVIDIA card: `{name}` is {what}",
                    f"{unit.target.card} has another amount, so work that `{name}` sizes is not "
                    "matched to it.",
                    f"Ask the device, with `{query}`.",
                    key=name,
                    causes=[(use, "used here") for use in uses if use != place][:3],
                )


@lru_cache(maxsize=8192)
def _names_a_spec(word: str) -> bool:
    return bool(_SM_NAME.search(_spelled(word)) or _MEMORY_NAME.search(_spelled(word)))


def _spelled(name: str) -> str:
    return "_".join(name_parts(name.replace("SMs", "SMS")))


def _definitions(unit: Unit, name: str) -> Iterator[tuple[Span, Span]]:
    outside = ((place, value) for _, place, value in unit.constants(name.__eq__))
    for place, value in (*outside, *local_constants(unit, name)):
        if not unit.symbols.chosen_per_vendor(place):
            yield place, value


def _spec(name: str, number: int | None) -> tuple[str, str] | None:
    spelled = _spelled(name)
    if number in _SM_COUNTS and _SM_NAME.search(spelled):
        return f"the number of SMs of {_SM_COUNTS[number]}", "prop.multiProcessorCount"
    for size in _MEMORY_GB if _MEMORY_NAME.search(spelled) else ():
        if number in (size, size << 10, size << 30, size * 10**9):
            return f"{size} GB", "cudaMemGetInfo"
    return None
