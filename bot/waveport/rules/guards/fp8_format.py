from collections.abc import Iterator

from waveport.analysis.fp8 import fnuz_for_all_of_amd, ocp_maxima, ocp_types
from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, quote, rule

_HINT = "Choose the type and its maximum together, per target: FNUZ and 240 for gfx942."

RANGE = changed(
    """
    __device__ float fp8_scale(float largest) {
      return 448.f / largest;
    }
    """,
    "  return 448.f / largest;\n",
    "#ifdef __gfx942__\n  return 240.f / largest;\n#else\n  return 448.f / largest;\n#endif\n",
)
FOR_ALL_OF_AMD = changed(
    """
    #ifdef __HIP_PLATFORM_AMD__
    constexpr float kFp8Max = 240.f;
    #else
    constexpr float kFp8Max = 448.f;
    #endif
    """,
    "__HIP_PLATFORM_AMD__",
    "__gfx942__",
    target="gfx950",
)
QUIET = ("constexpr int kPixels = 448 * 448;",)


@rule("fp8-format", Severity.HIGH, Effect.WRONG_RESULT, RANGE, FOR_ALL_OF_AMD, quiet=QUIET)
def fp8_format(unit: Unit) -> Iterator[Report]:
    """The code assumes one FP8 format on a GPU that has the other.

    On gfx942, E4M3 tops out at 240 instead of 448, 0x80 is NaN, and the same bits mean half the
    value. HIP's OCP types are host-only there. Recent hipify maps `__nv_fp8_e4m3` to FNUZ, so the
    code builds and then clips. gfx950 and gfx12 have NVIDIA's format, so a choice of FNUZ for
    every AMD GPU is wrong there.
    """
    card = unit.target.card
    if unit.target.fp8 == "ocp":
        for span in fnuz_for_all_of_amd(unit):
            message = (
                f"{quote(span)} belongs to FNUZ and is chosen for every AMD GPU, but {card} has "
                "the OCP format, which ends at 448."
            )
            yield Report(span, f"Wrong FP8 format for {card}", message, _HINT, key="")
    elif unit.target.fp8 == "fnuz":
        for name, span in ocp_types(unit):
            message = (
                f"`{name}` is the OCP format, which ends at 448. {card} computes in FNUZ, which "
                "ends at 240 and reads the same bits as half the value."
            )
            yield Report(span, f"Wrong FP8 format for {card}", message, _HINT, key="")
        for span in ocp_maxima(unit):
            title = f"FP8 values overflow on {card}: its E4M3 ends at 240, not 448"
            message = f"{card} has the FNUZ format, so whatever is scaled to 448 leaves its range."
            yield Report(span, title, message, _HINT, key="")
