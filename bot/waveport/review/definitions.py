"""Tracing a finding on untouched lines to the constant or type that the change redefined."""

from collections.abc import Collection, Iterator, Set
from dataclasses import replace

from waveport.cpp.shape import tokens
from waveport.cpp.text import Span, words_of
from waveport.findings import Finding, Location
from waveport.review.sides import ReviewSides

MAX_STEPS = 4  # from one definition to those that it is made of


class Definitions:
    def __init__(self, sides: ReviewSides, changed_headers: Collection[str]) -> None:
        self._sides = sides
        self._changed_headers = changed_headers
        self._includers: dict[str, frozenset[str]] = {}

    def with_written_cause(self, finding: Finding) -> Finding:
        """Adds the nearest written definition that the finding's lines depend on, if any."""
        use = finding.at
        files = [use.path, *(path for path in self._changed_headers if self._reaches(use, path))]
        names = {word for at in (use, *finding.causes) for word in tokens(at.text)}
        seen = set(names)
        for _ in range(MAX_STEPS):
            found = [each for path in files for each in self._visible(path, names, use)]
            for name, whole in found:
                if written := self._written_part(name, whole):
                    return replace(finding, causes=(written, *finding.causes))
            names = {word for _, whole in found for word in words_of(whole.code)} - seen
            seen |= names
        return finding

    def _reaches(self, use: Location, header: str) -> bool:
        if header not in self._includers:
            self._includers[header] = frozenset(self._sides.head.includers([header]))
        return use.path in self._includers[header]

    def _visible(self, path: str, names: Set[str], use: Location) -> Iterator[tuple[Span, Span]]:
        """The name and the whole text of each macro, constant or alias among `names`."""
        outline = self._sides.head.outline(path)
        if outline is None or outline.view.words.isdisjoint(names):
            return
        view = outline.view
        end = view.file.line_start(use.line) if path == use.path else len(view.code)
        function = view.function_at(end)
        statements = [*view.statements, *(view.statements_in(function) if function else ())]
        for macro in outline.macros:
            if macro.name in names and macro.name_span.start < end:
                yield macro.name_span, macro.name_span._replace(end=macro.body.end)
        for statement in statements:
            if statement.span.start < end and not words_of(statement.text).isdisjoint(names):
                for each in (each for each in statement.definitions.values() if each.name in names):
                    parts = [part for part in (each.name_span, each.type, each.value) if part]
                    first, last = min(p.start for p in parts), max(p.end for p in parts)
                    yield each.name_span, Span(view.file, first, last)

    def _written_part(self, name: Span, whole: Span) -> Location | None:
        """Its name if the change wrote that line, and otherwise the first line that it wrote."""
        file, places = whole.file, [name]
        for line in range(whole.line, file.line_of(whole.end) + 1):
            start = max(whole.start, file.line_start(line))
            text = file.masked[start : min(whole.end, file.line_start(line + 1))]
            if code := text.strip():
                start += text.index(code)
                places.append(Span(file, start, start + len(code)))
        located = (place.location("changed here") for place in places)
        return next(filter(self._sides.changed_line, located), None)
