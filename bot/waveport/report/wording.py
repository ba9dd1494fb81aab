"""Phrases that several formats share. They are plain text."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from waveport.findings import Finding, Location, Severity

MAX_OTHER_PLACES = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[str], limit: int) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def tally(findings: Iterable[Finding]) -> str:
    """As in "2 critical, 1 high, 3 notes"."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(
        counted(counts[level], "note") if level is Severity.NOTE else f"{counts[level]:,} {level}"
        for level in Severity
        if counts[level]
    )


def place(location: Location) -> str:
    return f"{location.path}:{location.line}"


def other_places(
    here: Location, others: Sequence[Location], quoted: Callable[[str], str] = str
) -> str:
    """As in "lines 9, 12, mask.h:3". Each path passes through `quoted`."""
    lines = sorted({at.line for at in others if at.path == here.path} - {here.line})
    elsewhere = dict.fromkeys(quoted(place(at)) for at in others if at.path != here.path)
    lead = "lines " if len(lines) > 1 else "line " if lines else ""
    return lead + some([*map(str, lines), *elsewhere], MAX_OTHER_PLACES)
