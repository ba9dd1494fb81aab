import re
from collections.abc import Iterator

from waveport.analysis.unit import Unit
from waveport.findings import Effect, Severity
from waveport.rules.rule import Report, changed, rule

_OCP_TYPES = frozenset(
    {f"__{vendor}_fp8{pack}_e4m3" for vendor in ("nv", "hip") for pack in ("", "x2", "x4")}
    | {"Float8_e4m3fn", "__NV_E4M3", "__HIP_E4M3"}
)
_OCP_MAXIMUM = re.compile(r"448(?<![\w.]448)(?:\.0*)?[fF]?(?![\w.])")
_FNUZ_MAXIMUM = re.compile(r"(?<![\w.])(?:240|224)(?:\.0*)?[fF]?(?![\w.])")
_FP8 = re.compile(r"fp8|float8|e4m3", re.IGNORECASE)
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
QUIET = ("constexpr int kPixels = 448 * 448;",)


@rule("fp8-format", Severity.HIGH, Effect.WRONG_RESULT, RANGE, quiet=QUIET)
def fp8_format(unit: Unit) -> Iterator[Report]:
    """The code assumes NVIDIA's FP8 format on a GPU that has the FNUZ one.

    On gfx942, E4M3 tops out at 240 instead of 448, 0x80 is NaN, and the same bits mean half the
    value. HIP's OCP types are host-only there. Recent hipify maps `__nv_fp8_e4m3` to FNUZ, so the
    code builds and then clips. gfx950 and gfx12 have NVIDIA's format.
    """
    names = unit.words & _OCP_TYPES
    if unit.target.fp8 != "fnuz" or not (names or "448" in unit.words or "448f" in unit.words):
        return
    code, card = unit.file.masked, unit.target.card
    for name in sorted(names) if "fnuz" not in code.lower() else ():
        for span in unit.spellings(name) if _is_ocp(unit, name) else ():
            function = unit.view.function_at(span.start)
            in_device_code = function is not None and unit.kind(function) != "host"
            if in_device_code and not unit.symbols.chosen_per_vendor(span):
                yield Report(
                    span,
                    f"Wrong FP8 format for {card}",
                    f"`{name}` is the OCP format, which ends at 448. {card} computes in FNUZ, "
                    "which ends at 240 and reads the same bits as half the value.",
                    _HINT,
                    key="",
                )
    for _, span in unit.matches(_OCP_MAXIMUM) if not _FNUZ_MAXIMUM.search(code) else ():
        function = unit.view.function_at(span.start)
        line = code[unit.file.line_start(span.line) : unit.file.line_start(span.line + 1)]
        is_range = "." in span.code or re.search("max|clamp", line, re.IGNORECASE)
        about_fp8 = _FP8.search(function.text(function.span) if function else code)
        if is_range and about_fp8 and not unit.symbols.chosen_per_vendor(span):
            yield Report(
                span,
                f"FP8 values overflow on {card}: its E4M3 ends at 240, not 448",
                f"{card} has the FNUZ format, so whatever is scaled to 448 leaves its range.",
                _HINT,
                key="",
            )


def _is_ocp(unit: Unit, name: str) -> bool:
    """The project may have made the name mean FNUZ."""
    macro = unit.symbols.macros.get(name)
    meanings = [d.type.code for d in unit.symbols.declarations(name)] + [
        macro.text if macro else ""
    ]
    return not any("fnuz" in meaning.lower() for meaning in meanings)
