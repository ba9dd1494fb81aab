import re
from collections.abc import Iterator

from waveport.analysis.names import all_includes, members_used
from waveport.analysis.unit import Unit
from waveport.analysis.wrappers import function_around
from waveport.findings import Effect, Releases, Severity
from waveport.rules.rule import (
    UNDECLARED,
    Report,
    changed,
    lacking,
    release_name,
    rule,
    unless_checked,
)
from waveport.vendors.absent import FOR_HALF_ONLY, GROUP_ALGORITHMS, INTRINSICS, by_name
from waveport.vendors.macros import SYNC_BUILTINS
from waveport.vendors.vocabulary import COLLECTIVES, REDUCTIONS

_BY_HAND = "Write it out in C++ for HIP, under `#ifdef __HIPCC__`."
# By a pattern for the name: the family that one small header would supply, and how.
_FAMILIES = {
    "__dp4a": (
        "",
        "On Instinct GPUs use `__builtin_amdgcn_sdot4`, and a loop over the bytes elsewhere.",
    ),
    "__nanosleep": ("", "On HIP, use `__builtin_amdgcn_s_sleep(1)` or nothing."),
    "__trap": ("", "On HIP, use `__builtin_trap()`."),
    "__v.*": ("SIMD", _BY_HAND),
    "__ld..": ("cache hints", "On HIP, use a plain load."),
    "__st..": ("cache hints", "On HIP, use a plain store."),
    "__cvta_.*": ("", "It only serves PTX operands: compile it out on HIP together with them."),
    "atomic.*": ("", "On HIP, use the same atomic without `_block`."),
    ".*bfloat16.*": (
        "bfloat16",
        "On HIP, convert through `float`, with `__float2bfloat16` and `__bfloat162float`.",
    ),
    ".*_r[zud]": ("", "By default HIP has only the `_rn` form; see if the rounding matters."),
    ".*__": ("", "Define it as nothing under `#ifdef __HIPCC__`."),
}
_OF_A_LIBRARY = re.compile(r"__h.*|.*(bfloat16|half).*")  # which a release may add at any time
_GROUP_ALGORITHMS = by_name(*GROUP_ALGORITHMS)
_HALF_TYPES = frozenset({"half", "half2", "__half", "__half2"})

WITH_WRAPPER = changed(
    """
    __device__ int portable_dp4a(int a, int b, int sum) {
    #ifdef __HIPCC__
      for (int k = 0; k < 32; k += 8) sum += (signed char)(a >> k) * (signed char)(b >> k);
      return sum;
    #else
      return __dp4a(a, b, sum);
    #endif
    }

    __global__ void dot(const int* x, int* out) { *out = __dp4a(x[0], x[1], 0); }
    """,
    "= __dp4a(",
    "= portable_dp4a(",
)
QUIET = (
    "__device__ int load(const int* p) { return __ldg(p); }",
    """
    #ifdef USE_ROCM
    #define __nanosleep(ns) __builtin_amdgcn_s_sleep(1)
    #endif
    __device__ void relax() { __nanosleep(20); }
    """,
)


@rule(
    "missing-intrinsic",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    WITH_WRAPPER,
    quiet=QUIET,
    compiler_says=f"{UNDECLARED}|no matching function",
)
def missing_intrinsic(unit: Unit) -> Iterator[Report]:
    """An AMD build reaches an intrinsic that HIP does not declare.

    Among them are `__dp4a`, the byte-wise SIMD family, cache-hinted loads and stores, block-scoped
    atomics, directed rounding, most bfloat16 conversions and the algorithms of cooperative groups.
    A definition in one of the project's headers silences the rule.
    With `rocm` below 7.0, the warp intrinsics that those releases lack count too.
    """
    yield from _too_new(unit)
    yield from _group_algorithms(unit)
    for name, span in unit.uses(INTRINSICS):
        family, hint = _family(name)
        function = unit.view.function_at(span.start)
        may_be_half = function and (function.template or function.words & _HALF_TYPES)
        wrapper = function_around(unit, name, span)
        yield Report(
            span,
            lacking(unit, f"`{name}`"),
            f"HIP does not declare `{name}`{' but for half types' * (name in FOR_HALF_ONLY)}, and "
            "no header that this file includes supplies it.",
            f"Use the project's `{wrapper}`." if wrapper else hint,
            key=family,
            common=family,
            excuse=unless_checked(unit) if _OF_A_LIBRARY.fullmatch(name) else "",
            fix=[span.replaced_by(wrapper)] if wrapper else (),
            severity=Severity.NOTE if name in FOR_HALF_ONLY and may_be_half else None,
        )


def _family(name: str) -> tuple[str, str]:
    matches = (value for pattern, value in _FAMILIES.items() if re.fullmatch(pattern, name))
    family, hint = next(matches, ("", _BY_HAND))
    return family or name, hint


def _group_algorithms(unit: Unit) -> Iterator[Report]:
    """Where the header is included too, that is where the build stops."""
    for name, span in members_used(unit, "cooperative_groups", _GROUP_ALGORITHMS):
        feature = _GROUP_ALGORITHMS[name]
        is_included = any(each.name == feature.headers for each in all_includes(unit))
        if feature.is_in(unit.policy.rocm) or is_included or unit.symbols.supplies(name):
            continue
        yield Report(
            span,
            lacking(unit, feature.name, feature.since),
            f"It is in {release_name(feature.since)} and later."
            if feature.since
            else "HIP's cooperative groups lack it.",
            "On HIP, write it out with the group's shuffles, or with plain loads.",
            key=feature.name,
            common=feature.name,
            releases=Releases(before=feature.since),
        )


def _too_new(unit: Unit) -> Iterator[Report]:
    rocm, opt_in = unit.policy.rocm, SYNC_BUILTINS
    if rocm >= (7, 0):
        return
    opted_in = rocm >= (6, 2) and (
        unit.symbols.supplies(opt_in) or opt_in in unit.compilation.stated.macros
    )
    for name, span in unit.uses(COLLECTIVES):
        needs_7 = name == "__syncwarp" or name in REDUCTIONS
        if needs_7 or (name.endswith("_sync") and not opted_in):
            yield Report(
                span,
                lacking(unit, f"`{name}`", (7, 0)),
                f"`{name}` came with ROCm 7.0."
                if needs_7
                else f"`{name}` came with ROCm 6.2, and until 7.0 it needs `{opt_in}`.",
                "Supply it for older releases, or raise `rocm` in waveport.toml.",
                key="ROCm 7",
                common="ROCm 7",
                releases=Releases(before=(7, 0)),
            )
