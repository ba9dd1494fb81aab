"""Phrases that several formats share. They are plain text."""

from collections import Counter
from collections.abc import Iterable, Sequence

from waveport.findings import Finding, Location, Severity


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
