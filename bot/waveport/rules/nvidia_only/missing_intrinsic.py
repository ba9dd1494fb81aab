from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.analysis.wrappers import function_around
from waveport.findings import Effect, Severity
from waveport.rules.rule import UNDECLARED, Report, changed, rule
from waveport.vendors.vocabulary import ATOMICS, COLLECTIVES, REDUCTIONS

_SIMD_OPERATIONS = (
    "abs absdiffs absdiffu absss add addss addus avgs avgu cmpeq cmpges cmpgeu cmpgts cmpgtu cmples"
    " cmpleu cmplts cmpltu cmpne haddu maxs maxu mins minu neg negss sads sadu seteq setges setgeu"
    " setgts setgtu setles setleu setlts setltu setne sub subss subus"
)
_ROUNDED = ("fadd", "fsub", "fmul", "fdiv", "fmaf", "frcp", "fsqrt", "dadd", "dsub", "dmul", "fma")
_BY_HAND = "Write it out in C++ for HIP, under `#ifdef __HIPCC__`."
_DROP = "Define it as nothing under `#ifdef __HIPCC__`."
HINTS = {
    **{f"__v{name}{lanes}": _BY_HAND for name in _SIMD_OPERATIONS.split() for lanes in "24"},
    **dict.fromkeys(("__dp2a_lo", "__dp2a_hi"), _BY_HAND),
    "__dp4a": "On Instinct GPUs use `__builtin_amdgcn_sdot4`, and a loop over the bytes elsewhere.",
    "__nanosleep": "On HIP, use `__builtin_amdgcn_s_sleep(1)` or nothing.",
    "__trap": "On HIP, use `__builtin_trap()`.",
    **{f"__ld{how}": "On HIP, use a plain load." for how in ("cs", "cg", "ca", "lu", "cv")},
    **{f"__st{how}": "On HIP, use a plain store." for how in ("cs", "cg", "wb", "wt")},
    **dict.fromkeys(
        ("__cvta_generic_to_shared", "__cvta_generic_to_global", "__cvta_shared_to_generic"),
        "It only serves PTX operands: compile it out on HIP together with them.",
    ),
    **dict.fromkeys(("__isShared", "__isGlobal", "__isLocal", "__isConstant"), _BY_HAND),
    **{f"atomic{name}_block": f"On HIP, use `atomic{name}`." for name in ATOMICS},
    **{
        f"__{name}_{way}": "By default HIP has only the `_rn` form; see if the rounding matters."
        for name in _ROUNDED
        for way in ("rz", "ru", "rd")
    },
    **dict.fromkeys(("__grid_constant__", "__maxnreg__"), _DROP),
}
FOR_HALF_ONLY = frozenset({"__ldca", "__ldcg", "__ldcs"})  # hip_fp16.h has these for its own types
_HALF_TYPES = frozenset({"half", "half2", "__half", "__half2"})
_NAMES = frozenset(HINTS)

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
    atomics and directed rounding. A definition in one of the project's headers silences the rule.
    With `rocm` below 7.0, the warp intrinsics that those releases lack count too.
    """
    yield from _too_new(unit)
    for name, span in unit.uses(_NAMES):
        function = unit.view.function_at(span.start)
        may_be_half = function and (function.template or function.words & _HALF_TYPES)
        wrapper = function_around(unit, name, span)
        yield Report(
            span,
            f"Does not build for {unit.target.card}: HIP has no `{name}`",
            f"HIP does not declare `{name}`{' but for half types' * (name in FOR_HALF_ONLY)}, and "
            "no header that this file includes supplies it.",
            f"Use the project's `{wrapper.name}`." if wrapper else HINTS[name],
            key=_family(name),
            fix=[span.replaced_by(wrapper.name)] if wrapper else (),
            severity=Severity.NOTE if name in FOR_HALF_ONLY and may_be_half else None,
        )


def _family(name: str) -> str:
    """One comment serves all that one small header would supply."""
    if name.startswith(("__ld", "__st")):
        return "cache hints"
    return "SIMD" if name.startswith("__v") else name


def _too_new(unit: Unit) -> Iterator[Report]:
    rocm, opt_in = unit.policy.rocm, "HIP_ENABLE_WARP_SYNC_BUILTINS"
    opted_in = rocm >= (6, 2) and (unit.symbols.supplies(opt_in) or opt_in in unit.policy.defines)
    for name, span in unit.uses(COLLECTIVES if rocm < (7, 0) else ()):
        needs_7 = name == "__syncwarp" or name in REDUCTIONS
        if needs_7 or (name.endswith("_sync") and not opted_in):
            yield Report(
                span,
                f"Does not build with ROCm {rocm[0]}.{rocm[1]}: it has no `{name}`",
                f"`{name}` came with ROCm 7.0."
                if needs_7
                else f"`{name}` came with ROCm 6.2, and until 7.0 it needs `{opt_in}`.",
                "Supply it for older releases, or raise `rocm` in waveport.toml.",
                key="ROCm 7",
            )
