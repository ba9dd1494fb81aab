"""The few of clang's warnings that mean a wrong result on AMD. The code they point at decides."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from waveport.build.diagnostics import Diagnostic, Extent, Place
from waveport.cpp.variables import assignments
from waveport.findings import CompilerWarning
from waveport.vendors.targets import Target
from waveport.vendors.vocabulary import BALLOTS

_SHORTENS = "-Wshorten-64-to-32"
_NARROWS = (_SHORTENS, "-Wfloat-conversion", "-Wliteral-conversion", "-Wconstant-conversion")
_UNSET = ("-Wuninitialized", "-Wsometimes-uninitialized")
WARNING_FLAGS = (*_NARROWS, *_UNSET)

_LINES_BEFORE = 60  # in which a variable's value or an argument's call is looked for
_MIN_OR_MAX = re.compile(r"(?:::\s*)?(min|max)\s*\(")
_TO_INT = re.compile(r"""to 'int'""")
_LANE_MASK = rf"\b({'|'.join(sorted(BALLOTS))})\s*\("
_CUT_ON_PURPOSE = re.compile(r">>|&\s*\d|\d\w*\s*&|%")
# HIP lets the plain shuffles take an unset value, and not these.
_SHUFFLES_NEXT = re.compile(
    r"(?:\b(__shfl\w*_sync)\s*\((?:[^(),;]|\([^();]*\))*,|\.(shfl\w*)\s*\()[\s(\\]*$"
)


@dataclass(frozen=True)
class Hazard:
    kind: CompilerWarning
    name: str  # of the function that it is about
    message: str  # the compiler's
    places: tuple[Place, ...]  # where it stands, then what led there


def hazard_in(
    warning: Diagnostic, target: Target, lines_of: Callable[[str], list[str]]
) -> Hazard | None:
    """`lines_of` gives a file as the compiler read it, a character for each byte."""
    code = _Code(lines_of)
    found: Iterator[tuple[CompilerWarning, str]]
    places = warning.trail
    if warning.option in _UNSET:
        found = _unset_shuffles(warning, code)
        uses = (each.at for each in warning.excerpts if each.note.startswith("uninitialized use"))
        places = [*(Place(at.path, at.line) for at in uses), *places, *warning.mentions]
    elif warning.option in _NARROWS:
        found = _narrowings(warning, target, code)
    else:
        return None
    hazards = (Hazard(kind, name, warning.message, tuple(places)) for kind, name in found)
    return next(hazards, None)


@dataclass(frozen=True)
class _Code:
    lines_of: Callable[[str], list[str]]

    def before(self, at: Extent) -> str:
        *above, last = self.lines_of(at.path)[max(0, at.line - _LINES_BEFORE) : at.line] or [""]
        return "\n".join([*above, last[: at.column - 1]])

    def starting(self, at: Extent) -> str:
        return "\n".join(self.lines_of(at.path)[at.line - 1 : at.line + 1])[at.column - 1 :]

    def within(self, at: Extent) -> str:
        *above, last = self.lines_of(at.path)[at.line - 1 : at.end_line] or [""]
        return "\n".join([*above, last[: at.end_column - 1]])[at.column - 1 :]


def _unset_shuffles(warning: Diagnostic, code: _Code) -> Iterator[tuple[CompilerWarning, str]]:
    for excerpt in warning.excerpts:
        if call := _SHUFFLES_NEXT.search(code.before(excerpt.at)[-400:]):
            yield CompilerWarning.UNSET_SHUFFLE, call[1] or call[2]


def _narrowings(
    warning: Diagnostic, target: Target, code: _Code
) -> Iterator[tuple[CompilerWarning, str]]:
    """Clang marks the value, then what takes it: once, and again in each macro on the way."""
    by_note: dict[str, list[Extent]] = {}
    for excerpt in warning.excerpts:
        if not excerpt.note or excerpt.note.startswith("expanded from"):
            by_note.setdefault(excerpt.note, []).append(excerpt.at)
    for value, *takers in by_note.values():
        call = takers and takers[-1] != value and _MIN_OR_MAX.match(code.starting(takers[-1]))
        if call and _TO_INT.search(warning.message):
            yield CompilerWarning.HOST_MIN_MAX, call[1]
        elif warning.option == _SHORTENS and target.wavefront > 32:
            yield from ((CompilerWarning.TRUNCATED_MASK, name) for name in _masks(value, code))


def _masks(value: Extent, code: _Code) -> Iterator[str]:
    text = code.within(value)
    if re.fullmatch(r"\w+", text):
        given = assignments(code.before(value), text)
        text = ["", *(each.operator + each.value for each in given)][-1]
    source = re.search(_LANE_MASK, text)
    outside_calls = re.sub(r"(?<=\w)\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)", "", text)
    if source and source[1] in outside_calls and not _CUT_ON_PURPOSE.search(outside_calls):
        yield source[1]
