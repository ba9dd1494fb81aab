from collections.abc import Iterator

from waveport.analysis import ir
from waveport.analysis.edits import is_one_macro_argument, is_same_for_both_vendors
from waveport.analysis.events import Call
from waveport.analysis.unit import Unit
from waveport.analysis.values import Role, Value
from waveport.analysis.wrappers import wrapper_for
from waveport.cpp.macros import Macro
from waveport.findings import Assumption, Edit, Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule
from waveport.vendors.vocabulary import COLLECTIVES

_ALL_32 = 0xFFFFFFFF

WITH_WRAPPER = changed(
    """
    #ifdef __HIPCC__
    #define SHFL_XOR(v, d) __shfl_xor(v, d)
    #else
    #define SHFL_XOR(v, d) __shfl_xor_sync(0xffffffffu, v, d)
    #endif

    __global__ void swap_pairs(float* x) {
      x[threadIdx.x] = __shfl_xor_sync(0xffffffff, x[threadIdx.x], 1);
    }
    """,
    "__shfl_xor_sync(0xffffffff, x",
    "SHFL_XOR(x",
)
QUIET = (
    """
    #ifdef USE_ROCM
    #define ALL_LANES 0xffffffffffffffffull
    #else
    #define ALL_LANES 0xffffffffu
    #endif
    __device__ int first(int v) { return __shfl_xor_sync(ALL_LANES, v, 1); }
    """,
    "__device__ int first(int v) { __syncwarp(); return __shfl_xor_sync(__activemask(), v, 1); }",
    """
    #ifdef __HIP_PLATFORM_AMD__
    #define __shfl_up_sync(mask, v, d) __shfl_up(v, d)
    #endif
    __device__ int left(int v) { return __shfl_up_sync(0xffffffff, v, 1); }
    """,
)


@rule(
    "sync-mask-32bit",
    Severity.CRITICAL,
    Effect.BUILD_ERROR,
    WITH_WRAPPER,
    quiet=QUIET,
    assumes=Assumption.MASK_OF_32_BITS,
    compiler_says="mask must be",
    emulation_shows=True,
)
def sync_mask_32bit(unit: Unit) -> Iterator[Report]:
    """A `*_sync` intrinsic is given a 32-bit lane mask.

    HIP's `*_sync` intrinsics take a 64-bit mask, on Radeons too, and refuse a narrower one with a
    `static_assert`. hipify leaves the mask as it is. Writing `0xffffffffull` builds, but names only
    half of a 64-lane wave, and HIP traps on a mask that differs from the active lanes unless
    `NDEBUG` is set. Before ROCm 6.2 these intrinsics do not exist, and until 7.0 they need
    `HIP_ENABLE_WARP_SYNC_BUILTINS`.
    """
    for trace in unit.traces:
        for call in trace.all(Call):
            if call.name not in COLLECTIVES or not call.mask or not unit.owns(call.site):
                continue
            mask = call.mask.value
            half_of_the_lanes = (
                mask.bits == 64
                and mask.number == _ALL_32
                and unit.target.wavefront == 64
                and not trace.fits_half_a_wave
            )
            # A ballot that was cut to 32 bits is lane-mask-truncated's to report.
            if half_of_the_lanes or (mask.bits == 32 and mask.role is not Role.MASK):
                yield _report(unit, call, mask)


def _report(unit: Unit, call: Call, mask: Value) -> Report:
    assert call.mask
    name, card = quote(call.mask.site), unit.target.card
    if mask.bits == 32:
        title = f"Does not build for {card}: `{call.name}` needs a 64-bit mask"
        message = f"{name} has 32 bits, and HIP rejects any mask that is not 64 bits wide."
    else:
        title = f"Traps on {card}: this mask names only lanes 0–31"
        message = (
            f"A wave has 64 lanes there, and unless `NDEBUG` is set `{call.name}` traps when "
            f"{name} differs from the lanes that are active."
        )
    # On NVIDIA the wrapper names every lane.
    wrapper = wrapper_for(unit, call) if mask.number in (_ALL_32, -1) else None
    macro = call.mask.site.macro_body
    return Report(
        macro if macro and macro.file is unit.file else call.mask.site,
        title,
        message,
        _hint(call, wrapper),
        label="a mask of 32 lanes",
        key=mask.origin.code if mask.origin and mask.origin.code.isidentifier() else "",
        causes=[(mask.origin, "the mask is defined here"), (call.site.span, "used here")],
        fix=_through(wrapper, call) if wrapper else (),
        effect=None if mask.bits == 32 else Effect.RUN_TIME_FAILURE,
    )


def _hint(call: Call, wrapper: Macro | None) -> str:
    if wrapper:
        return f"Use the project's `{wrapper.name}`, which is right for both vendors."
    maskless = call.name.removesuffix("_sync")
    if call.name.startswith(("__reduce", "__match")):
        return "Choose the mask per vendor, with 64 bits under `__HIPCC__`."
    return (
        f"Wrap the call per vendor: `{maskless}` without a mask under `__HIPCC__`, "
        "and this form for NVIDIA."
    )


def _through(wrapper: Macro, call: Call) -> list[Edit]:
    # An indexed shuffle or a vote changes its reach with the wave, so a rename is not enough.
    keeps_its_meaning = call.name != "__shfl_sync" or len(call.operands) == 3
    if not (call.site.is_plain and call.name.startswith("__shfl") and keeps_its_meaning):
        return []
    assert call.mask
    mask = call.mask.value
    is_fixed = mask.origin is None or is_same_for_both_vendors(call, mask.origin)
    is_plain = isinstance(call.mask.expression, ir.Constant | ir.Name | ir.Unary | ir.Construct)
    operands = [each.expression for each in call.operands]
    if not is_fixed or not is_plain or not all(is_one_macro_argument(e, call) for e in operands):
        return []
    head = call.name_site.span._replace(end=call.operands[0].site.span.start)
    return [head.replaced_by(f"{wrapper.name}(")]
