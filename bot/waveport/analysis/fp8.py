"""Where code commits itself to one of E4M3's two formats, by a type or by its largest value."""

import re
from collections.abc import Iterator

from waveport.analysis.names import line_of
from waveport.analysis.unit import Unit
from waveport.cpp.text import Span, words_of
from waveport.vendors.naming import names_amd

_OCP_TYPES = frozenset(
    {f"__{vendor}_fp8{pack}_e4m3" for vendor in ("nv", "hip") for pack in ("", "x2", "x4")}
    | {"Float8_e4m3fn", "__NV_E4M3", "__HIP_E4M3"}
)
_FNUZ_TYPES = frozenset(
    {f"__hip_fp8{pack}_e4m3_fnuz" for pack in ("", "x2", "x4")}
    | {"Float8_e4m3fnuz", "__HIP_E4M3_FNUZ"}
)
_OCP_MAXIMUM = re.compile(r"448(?<![\w.]448)(?:\.0*)?[fF]?(?![\w.])")
_FNUZ_MAXIMUM = re.compile(r"(?<![\w.])(?:240|224)(?:\.0*)?[fF]?(?![\w.])")
_FP8 = re.compile(r"fp8|float8|e4m3", re.IGNORECASE)
_NAMES_A_GPU = re.compile(r"gfx|cdna|rdna|mi\d\d\d|fnuz|ocp|arch", re.IGNORECASE)
_CHOICE = re.compile(r"(?:=|return) ([\w:() ]{1,80})\?([^:]*):")
_ASKS_THE_GPU = re.compile(r"gcnArchName|is_\w*(?:ocp|fnuz)", re.IGNORECASE)


def ocp_types(unit: Unit) -> Iterator[tuple[str, Span]]:
    """In device code that has given no thought to the other format."""
    names = unit.words & _OCP_TYPES
    if not names or "fnuz" in unit.file.masked.lower():
        return
    for name in sorted(name for name in names if not _is_redefined_as_fnuz(unit, name)):
        for span in unit.spellings(name):
            function = unit.view.function_at(span.start)
            in_device_code = function is not None and unit.kind(function) != "host"
            if in_device_code and not unit.symbols.chosen_per_vendor(span):
                yield name, span


def ocp_maxima(unit: Unit) -> Iterator[Span]:
    if unit.words.isdisjoint(("448", "448f")) or _FNUZ_MAXIMUM.search(unit.file.masked):
        return
    for _, span in unit.matches(_OCP_MAXIMUM):
        if _is_fp8_bound(unit, span) and not unit.symbols.chosen_per_vendor(span):
            yield span


def fnuz_for_all_of_amd(unit: Unit) -> Iterator[Span]:
    """A FNUZ type or bound that the vendor alone chooses, where NVIDIA's branch has OCP's."""
    if unit.words.isdisjoint({*_FNUZ_TYPES, "240", "240f", "224", "224f"}):
        return
    if _ASKS_THE_GPU.search(unit.view.live):
        return
    bounds = [span for _, span in unit.matches(_FNUZ_MAXIMUM) if _is_fp8_bound(unit, span)]
    for span in (*bounds, *(span for _, span in unit.uses(_FNUZ_TYPES))):
        if chosen := _CHOICE.search(line := line_of(span).code):
            tested = unit.symbols.through_macros(words_of(chosen[1]))
            is_by_vendor = any(map(names_amd, tested)) and not any(map(_NAMES_A_GPU.search, tested))
            if is_by_vendor and span.code in chosen[2] and _commits_to_ocp(line):
                yield span
            continue
        around = unit.inclusion.choices_around(span.start)
        around = [choice for choice in around if not choice.conditional.is_include_guard]
        tested = unit.symbols.through_macros(w for each in around for w in each.conditional.words)
        if not any(map(names_amd, tested)) or any(map(_NAMES_A_GPU.search, tested)):
            continue
        choice = around[0]
        own = choice.taken.body.code if choice.taken else ""
        others = " ".join(b.body.code for b in choice.conditional.branches if b is not choice.taken)
        if _commits_to_ocp(others) and not _commits_to_ocp(own):
            yield span


def _commits_to_ocp(code: str) -> bool:
    return bool(_OCP_MAXIMUM.search(code)) or not _OCP_TYPES.isdisjoint(words_of(code))


def _is_fp8_bound(unit: Unit, number: Span) -> bool:
    function = unit.view.function_at(number.start)
    is_range = "." in number.code or re.search("max|clamp", line_of(number).code, re.IGNORECASE)
    context = function.text(function.span) if function else unit.file.masked
    return bool(is_range and _FP8.search(context))


def _is_redefined_as_fnuz(unit: Unit, name: str) -> bool:
    macro = unit.symbols.macros.get(name)
    meanings = [declaration.type.code for declaration in unit.symbols.declarations(name)]
    return any("fnuz" in meaning.lower() for meaning in [*meanings, macro.text if macro else ""])
