"""Calls with 32-bit masks in a file that follows the hardware's width, decided by function."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from waveport.analysis.unit import Unit
from waveport.analysis.values import WIDE_WAVE
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.text import Span
from waveport.findings import Severity
from waveport.port import warp_size
from waveport.port.code import Code
from waveport.port.collectives import CollectiveCall, Reach
from waveport.port.ownership import Declared
from waveport.port.result import Leftover
from waveport.port.rewrites import Rewrite
from waveport.project.project import Project
from waveport.vendors.vocabulary import names_wave_width


class WideCode:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._units: dict[str, Unit | None] = {}

    def reach(self, call: CollectiveCall) -> Reach:
        if self._function_in_warps(call):
            return Reach.WARP
        if not call.mask or call.names_every_lane or "shfl" in call.intrinsic:
            return Reach.WAVE
        # Some of 32 lanes can only mean some of a warp.
        return Reach.WAVE if self._number(call.mask) in (-1, 2**32 - 1) else Reach.WARP

    def pinned(
        self, code: Code, calls: Iterable[CollectiveCall], own: Declared
    ) -> Iterator[Rewrite]:
        """Beside a shuffle of 32 lanes, a `warpSize` of 64 would be wrong."""
        functions = set(filter(None, map(self._function_in_warps, calls)))
        for rewrite in warp_size.pinned(code, own) if functions else ():
            if any(span.start <= rewrite.edits[0].start < span.end for span in functions):
                yield rewrite

    def mixed(self, code: Code, calls: Iterable[CollectiveCall]) -> Iterator[Leftover]:
        """The project's own width cannot be pinned, as launches and callers use it too."""
        functions = set(filter(None, map(self._function_in_warps, calls)))
        names = set(filter(names_wave_width, code.words - {"warpSize"})) if functions else ()
        for name, use in code.spellings(names):
            inside = {span for span in functions if span.start <= use.start < span.end}
            if inside and self._number(use) == WIDE_WAVE:
                functions -= inside
                title = f"`{name}` is 64 on AMD, in a function that works in warps of 32"
                hint = "Its shuffles and votes now span 32 lanes. Use one width throughout."
                yield Leftover(code.path, use.line, "mixed-widths", Severity.HIGH, title, hint)

    def _function_in_warps(self, call: CollectiveCall) -> Span | None:
        """The function around the call, if it forms groups of 32 threads."""
        unit = self._unit(call.name.file.path)
        with suppress(UnanalysableError, RecursionError):
            function = unit.view.function_at(call.name.start) if unit else None
            if unit and function and unit.trace_of(function).logical_warps:
                return function.span
        return None

    def _number(self, expression: Span) -> int | None:
        unit = self._unit(expression.file.path)
        with suppress(UnanalysableError, RecursionError):
            return unit.value_of(expression).number if unit else None
        return None

    def _unit(self, path: str) -> Unit | None:
        if path not in self._units:
            target = max(self._project.policy.targets, key=lambda target: target.wavefront)
            try:
                self._units[path] = Unit.of(self._project, path, target, Deadline())
            except (UnanalysableError, RecursionError):
                self._units[path] = None
        return self._units[path]
