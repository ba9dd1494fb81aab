"""Ties a kernel that is wrong only at wave 64 to the scanner's findings in it."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from waveport.checks.harness import Harness
from waveport.checks.lined import lined_outline
from waveport.cpp.outline import Outline
from waveport.findings import Finding, Severity, group_by_cause
from waveport.results import MAX_FAILURES, CaseResult, Reproduced
from waveport.scan import scan

_WORD = re.compile(r"[A-Za-z_]\w*")
_MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\\\r?\n|.)*", re.MULTILINE)
_CONSTANT = re.compile(r"\b(?:const|constexpr)\b[^;(){}=]*?(\w+)\s*=[^;]*")


@dataclass(frozen=True)
class _Definition:
    path: str
    lines: range
    words: frozenset[str]


def reproduced_findings(harness: Harness, wrong: CaseResult) -> tuple[Reproduced, ...]:
    """Those that emulation can show, in what the launch line calls, however indirectly."""
    root, project, paths = harness.checkout.top, harness.checkout.project, harness.sources.paths
    outlines = {p: o for p in paths if isinstance(o := lined_outline(project, p), Outline)}
    reached = _reached(" ".join(harness.check.launch.values()), outlines)

    def is_reached(finding: Finding) -> bool:
        at = finding.at
        return any(each.path == at.path and at.line in each.lines for each in reached)

    findings = [
        finding
        for finding in scan(project, sorted({each.path for each in reached})).findings
        if finding.emulation_shows and finding.severity is not Severity.NOTE
    ]
    return tuple(
        Reproduced(
            rule=finding.rule,
            path=Path(os.path.relpath(root / finding.at.path)).as_posix(),
            line=finding.at.line,
            title=finding.title,
            case=wrong.name,
            evidence=wrong.reason,
        )
        for finding in group_by_cause(filter(is_reached, findings))[:MAX_FAILURES]
    )


def _reached(launch: str, outlines: Mapping[str, Outline]) -> list[_Definition]:
    defined: dict[str, list[_Definition]] = {}
    for path, outline in outlines.items():
        for name, definition in _definitions(path, outline):
            defined.setdefault(name, []).append(definition)
    reached: list[_Definition] = []
    pending = _WORD.findall(launch)
    while pending:
        for definition in defined.pop(pending.pop(), ()):
            reached.append(definition)
            pending += definition.words
    return reached


def _definitions(path: str, outline: Outline) -> Iterator[tuple[str, _Definition]]:
    """Functions, macros, and the constants that stand outside any function."""
    code = outline.code
    lines = code.split("\n")
    in_functions: set[int] = set()
    for function in outline.functions:
        span = range(function.line, function.end_line + 1)
        in_functions.update(span)
        words = _WORD.findall(" ".join(lines[span.start - 1 : span.stop - 1]))
        yield function.name, _Definition(path, span, frozenset(words))
    for pattern in (_MACRO, _CONSTANT):
        line, position = 1, 0
        for match in pattern.finditer(code):
            line += code.count("\n", position, match.start())
            position = match.start()
            if pattern is _MACRO or line not in in_functions:
                span = range(line, line + match[0].count("\n") + 1)
                yield match[1], _Definition(path, span, frozenset(_WORD.findall(match[0])))
