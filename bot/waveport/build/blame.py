"""Which errors are the author's. One that the base had, or that a guess of ours caused, is not."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from waveport.analysis.values import WIDE_WAVE
from waveport.build.confirming import Findings
from waveport.build.diagnostics import Diagnostic, Place
from waveport.build.gaps import comes_from_gap
from waveport.build.pairs import Pair
from waveport.build.sides import BuildSides
from waveport.cpp.directives import Conditional
from waveport.cpp.limits import UnanalysableError
from waveport.cpp.preprocessor import Choice, Inclusion
from waveport.findings import Finding
from waveport.project.built import Answer
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project
from waveport.vendors.macros import Release, is_nvidia_macro
from waveport.vendors.naming import names_amd, names_radeon

_OF_A_LIBRARY = re.compile(r"cu(blas|fft|rand|sparse|solver|b$)|nccl|nvtx", re.IGNORECASE)
_SET_FLAGS = "Name a compile_commands.json, or set it under `defines`"


@dataclass(frozen=True)
class NewError:
    at: Place
    diagnostic: Diagnostic
    confirms: Finding | None
    only_amd_sees_it: bool


class Blame:
    def __init__(
        self, sides: BuildSides, pairs: Sequence[Pair], findings: Findings, headers: Release | None
    ) -> None:
        self._sides = sides
        self._findings = findings
        self._headers = headers
        # Of all files together, so that code which moved between two of them is not new.
        self._old: dict[tuple[str, str, bytes], set[Place]] = {}
        for pair in pairs:
            for error in pair.base.errors if pair.base else ():
                place = self._places(error, pair)[0]
                key = pair.target, error.message, _line(sides.base, place)
                self._old.setdefault(key, set()).add(place)
        self._now: dict[tuple[str, str, bytes], set[Place]] = {}
        for pair in pairs:
            for error in pair.head.errors:
                self._now.setdefault(self._key(error, pair), set()).add(
                    self._places(error, pair)[0]
                )

    def of(self, pair: Pair) -> tuple[list[NewError], str]:
        """The new errors, or else why the file was not built. Neither, if it was."""
        if not pair.head.errors:
            return [], pair.head.trouble or ""
        doubt = self._doubt(pair)
        new, excuse, is_aftermath = [], doubt, False
        for error in pair.head.errors:
            is_lacked = bool(pair.head.missing and error.missing_header)
            finding = None if is_lacked else self._findings.confirmed_by(error)
            if is_aftermath and not finding:
                continue
            is_aftermath |= self._is_directive(error, pair)
            reason = self._not_new(error, pair) or self._gap(error, finding, pair)
            if not reason and not finding and not self._was_removed(error):
                reason = doubt or self._doubt_of(error, pair)
            if not reason:
                at = self._anchor(error, pair, finding)
                tests = (choice.conditional.words for choice in _choices_around(at, pair))
                for_amd = any(names_amd(word) for words in tests for word in words)
                new.append(NewError(at, error, finding, for_amd))
            excuse = excuse or reason
        return new, "" if new else excuse

    def _places(self, error: Diagnostic, pair: Pair) -> list[Place]:
        now, before = self._sides.tree.paths(), self._sides.base_tree.paths()
        inside = [place for place in error.trail if place.path in now or place.path in before]
        return inside or [Place(pair.recipe.path, 1)]

    def _is_directive(self, error: Diagnostic, pair: Pair) -> bool:
        """After an `#error`, the compiler reads code that was never meant to be reached."""
        return bool(re.match(rb"#\s*error", _line(self._sides.head, self._places(error, pair)[0])))

    def _key(self, error: Diagnostic, pair: Pair) -> tuple[str, str, bytes]:
        return pair.target, error.message, _line(self._sides.head, self._places(error, pair)[0])

    def _anchor(self, error: Diagnostic, pair: Pair, finding: Finding | None) -> Place:
        """On a line of the change where there is one, since only those show beside the diff."""
        places = [place for place in error.trail if self._sides.is_own(place.path)]
        if finding and "exceeds limit" in error.message:
            places.insert(0, Place(finding.at.path, finding.at.line))
        added = [place for place in places if self._sides.is_added(*place)]
        return (added or places or [Place(pair.recipe.path, 1)])[0]

    def _not_new(self, error: Diagnostic, pair: Pair) -> str:
        sides, key = self._sides, self._key(error, pair)
        if sides.baseline is None or self._was_removed(error):
            return ""
        if len(self._old.get(key, ())) >= len(self._now[key]):
            return f"The base does not build either: {self._quoted(error, pair)}"
        if pair.base and pair.base.clean:
            return ""
        if not error.trail or any(sides.is_added(*at) for at in error.trail + error.mentions):
            return ""
        if pair.base:  # an earlier error of the base may have hidden this one
            return f"The base does not build either: {self._quoted(error, pair)}"
        header = sides.base_path(self._places(error, pair)[0].path)
        if header and sides.base.files.direct_includers(header):
            return f"A header that was already in use does not build: {self._quoted(error, pair)}"
        return ""

    def _gap(self, error: Diagnostic, finding: Finding | None, pair: Pair) -> str:
        wanted = pair.recipe.compilation.rocm
        if self._headers is None or not comes_from_gap(error, finding, self._headers, wanted):
            return ""
        releases = "ROCm {}.{}, and `rocm` is {}.{}".format(*self._headers, *wanted)
        return f"The headers here are of {releases}, which explains: {self._quoted(error, pair)}"

    def _was_removed(self, error: Diagnostic) -> bool:
        """Whether it misses a header that the change took away."""
        name = re.sub(r"^(\.\.?/)+", "", error.missing_header or "")
        endings = (f"/{path}" for path in self._sides.removed)
        return bool(name) and any(ending.endswith(f"/{name}") for ending in endings)

    def _doubt(self, pair: Pair) -> str:
        """What would explain every error of the file."""
        errors, recipe = pair.head.errors, pair.recipe
        if pair.head.missing:
            return f"It needs the header {errors[-1].missing_header}, which is not on this machine."
        for error in errors:  # the others may follow from it
            if gap := self._gap(error, self._findings.confirmed_by(error), pair):
                return gap
        if recipe.doubt:
            return f"{recipe.doubt}: {self._quoted(errors[0], pair)}"
        if not (pair.base and pair.base.clean) and (why := self._why_left_out(pair)):
            return f"{why}, and it does not build: {self._quoted(errors[0], pair)}"
        for error in () if recipe.compilation.exact else errors:
            place = self._places(error, pair)[0]
            name = error.undeclared_name
            if self._findings.confirmed_by(error):
                continue
            if name and self._sides.scripts.may_set(name):
                return f"It needs {name}, which the project's build defines. {_SET_FLAGS}."
            if name and _OF_A_LIBRARY.match(name) and any(each.forwards for each in recipe.head):
                return f"It uses {name}, for which waveport knows no counterpart in AMD's library."
            if self._is_directive(error, pair):
                if _is_vendors(place, pair):
                    break  # the later errors may follow from it
                return f"It may need a macro to be set: {self._quoted(error, pair)}"
        return ""

    def _why_left_out(self, pair: Pair) -> str:
        """Why it may be built only for NVIDIA, or only for another of AMD's GPUs."""
        compilation, build_files = pair.recipe.compilation, self._sides.head.build_files
        path = compilation.path
        if names_radeon(path) and compilation.target.wavefront == WIDE_WAVE:
            return "Its path says that it is for Radeons"
        if compilation.built.answer is Answer.YES:
            return ""
        scripts = (each for each in build_files.above(posixpath.dirname(path)) if each.amd)
        lists_others = any(p.lower().endswith(SOURCE_SUFFIXES) for s in scripts for p in s.listed)
        is_unlisted = lists_others and not build_files.is_handled_for_amd(path)
        return "The project's AMD build was not seen to list it" if is_unlisted else ""

    def _doubt_of(self, error: Diagnostic, pair: Pair) -> str:
        quoted = self._quoted(error, pair)
        own = [place for place in error.trail if self._sides.is_own(place.path)]
        if error.trail and not own:
            return f"A header of a third party does not build: {quoted}"
        if pair.recipe.compilation.exact:
            return ""
        said_before = pair.base and any(old.message == error.message for old in pair.base.errors)
        if said_before and error.undeclared_name:
            return f"The base lacks the same name: {quoted}"
        if any(self._may_be_unseen(place, pair) for place in own):
            return f"A macro that is not set here decides whether AMD sees this: {quoted}"
        return ""

    def _may_be_unseen(self, place: Place, pair: Pair) -> bool:
        compilation = pair.recipe.compilation
        inclusion = compilation.walk.inclusions.get(place.path)
        if inclusion is None:
            return False
        undecided = [each for each in _choices_around(place, pair) if not each.certain]
        if compilation.built.answer is not Answer.YES:
            return bool(undecided) or not inclusion.certain
        # The build files were read, so a macro that they never name is not set.
        if not inclusion.certain:
            ways = compilation.walk.inclusions.values()
            undecided += (c for way in ways for c in _choices_on_the_way(way, inclusion))
        words = (word for choice in undecided for word in choice.conditional.words)
        return any(self._sides.scripts.may_set(word) for word in words if not word.isdigit())

    def _quoted(self, error: Diagnostic, pair: Pair) -> str:
        place = self._places(error, pair)[0]
        if place not in error.trail:
            return "".join(f"{at.path}:{at.line}: " for at in error.trail[:1]) + error.message
        return f"{self._sides.shown(place.path)}:{place.line}: {error.message}"


def _line(project: Project, place: Place) -> bytes:
    try:
        lines = project.files.content(place.path).splitlines()
    except UnanalysableError:
        return b""
    return b" ".join(b"".join(lines[place.line - 1 : place.line]).split())


def _choices_around(place: Place, pair: Pair) -> list[Choice]:
    inclusion = pair.recipe.compilation.walk.inclusions.get(place.path)
    if inclusion is None or place.line > inclusion.directives.file.text.count("\n") + 1:
        return []
    return inclusion.choices_around(inclusion.directives.file.line_start(max(1, place.line)))


def _is_vendors(place: Place, pair: Pair) -> bool:
    """Whether the nearest `#if` around it tests only what the vendors' compilers define."""
    inclusion = pair.recipe.compilation.walk.inclusions.get(place.path)
    if inclusion is None:
        return False
    start = inclusion.directives.file.line_start(place.line)
    spans = ((each, each.span) for each in inclusion.directives.all(Conditional))
    around = [each for each, span in spans if span.start < start < span.end]
    words = around[-1].words if around else ()
    names = [word for word in words if not word[0].isdigit()]
    return bool(names) and all(is_nvidia_macro(n) or n.startswith(("__", "HIP_")) for n in names)


def _choices_on_the_way(includer: Inclusion, header: Inclusion) -> list[Choice]:
    """The undecided ones of `includer`, around the include that leads to `header`."""
    depth = len(includer.way_in)
    if depth >= len(header.way_in) or header.way_in[:depth] != includer.way_in:
        return []
    return [each for each in includer.choices_around(header.way_in[depth]) if not each.certain]
