from collections.abc import Iterator

from waveport.analysis.events import Assertion
from waveport.analysis.unit import Unit
from waveport.analysis.values import LOGICAL_WARP
from waveport.findings import Assumption, Effect, Severity
from waveport.rules.rule import Example, Report, quote, rule
from waveport.vendors.vocabulary import names_wave_width

EXPORTED = Example(
    """
    #pragma once
    constexpr int kWarpSize = 32;
    __device__ inline int lane() { return threadIdx.x % kWarpSize; }
    """,
    """
    #pragma once
    __device__ inline int lane() { return threadIdx.x % warpSize; }
    """,
    "geometry.cuh",
)
QUIET = (
    """
    #ifdef USE_ROCM
    #define WARP_SIZE 64
    #else
    #define WARP_SIZE 32
    #endif
    """,
    "constexpr int kTileRows = 32;",
)


@rule(
    "warp-size-constant",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    EXPORTED,
    quiet=QUIET,
    assumes=Assumption.DECLARED_WARP_OF_32,
    compiler_says="static assertion",
    emulation_shows=True,
)
def warp_size_constant(unit: Unit) -> Iterator[Report]:
    """A header tells every vendor that a warp has 32 lanes, or the code insists on it.

    Instinct GPUs have 64 lanes in a wave and Radeons 32. Groups of 32 are no bug in themselves, so
    a constant that stays inside one source file, or that a project with an AMD build has kept, is
    only a note. A header's constant in a project that has not met AMD invites code that mixes it
    with the hardware's width, unless none of the files that include it has a shuffle, a vote or
    `warpSize`.
    """
    card = unit.target.card
    for name, place, _ in unit.constants(names_wave_width):
        if unit.symbols.chosen_per_vendor(place):
            continue
        value = unit.value_of(place)
        if value.number == LOGICAL_WARP and not unit.symbols.chosen_per_vendor(
            value.origin or place
        ):
            yield Report(
                place,
                f"`{name}` is 32, but a wave on {card} has 64 lanes",
                f"Code that takes `{name}` for the hardware's width disagrees there with "
                "`warpSize`, with ballots and with the default width of shuffles.",
                "Use `warpSize` in kernels and `prop.warpSize` on the host. If groups of 32 are "
                "meant, pass the constant as the width of every shuffle.",
                key=name,
                severity=None
                if unit.is_header and not unit.knows_amd and unit.may_meet_lanes
                else Severity.NOTE,
            )
    for trace in unit.traces:
        for assertion in trace.all(Assertion):
            test, always = assertion.test, assertion.on_every_path
            sides = (test.left, test.right)
            demands_32 = (
                always and test.symbol == "==" and {side.number for side in sides} == {32, 64}
            )
            if demands_32 and any(s.is_hardware_width for s in sides) and unit.owns(test.site):
                is_static = assertion.is_static
                yield Report(
                    test.site,
                    f"Fails on {card}: this insists on 32 lanes",
                    f"{quote(test.site)} demands a width of 32, and a wave has 64 lanes there.",
                    "Make the code follow `warpSize`, or work in explicit groups of 32 and drop "
                    "the check.",
                    effect=Effect.BUILD_ERROR if is_static else Effect.RUN_TIME_FAILURE,
                )
