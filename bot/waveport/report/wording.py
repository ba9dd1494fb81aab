"""Phrases that several formats share. They are plain text."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from waveport.findings import Finding, Location, Severity

MAX_OTHER_PLACES = 5
MAX_LISTED_PLACES = 60  # where a list has room of its own


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[str], limit: int) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(items[:limit]) + more


def in_words(items: Sequence[str], limit: int) -> str:
    """As in "a, b and c", or "a, b and 3 more"."""
    if len(items) < 2 or len(items) > limit:
        return some(items, limit)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def new_findings(findings: Iterable[Finding], cards: str = "") -> str:
    """As in "3 new findings for MI300X (2 critical, 1 high), and 4 notes"."""
    every = list(findings)
    problems = [finding for finding in every if finding.severity is not Severity.NOTE]
    words = counted(len(problems), "new finding") if problems else "no new finding"
    words += cards and f" for {cards}"
    if problems:
        words += f" ({tally(problems) if problems[1:] else problems[0].severity})"
    if notes := len(every) - len(problems):
        words += f", {'and' if problems else 'only'} {counted(notes, 'note')}"
    return words


def tally(findings: Iterable[Finding]) -> str:
    """As in "2 critical, 1 high, 3 notes"."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(
        counted(counts[level], "note") if level is Severity.NOTE else f"{counts[level]:,} {level}"
        for level in Severity
        if counts[level]
    )


def exclude_pattern(path: str) -> str:
    """The glob that takes this path, and no namesake in another folder."""
    return path if "/" in path.rstrip("/") else f"/{path}"


def exclude_line(*paths: str) -> str:
    return f"exclude = {json.dumps([*map(exclude_pattern, paths)], ensure_ascii=False)}"


def place(location: Location) -> str:
    return f"{location.path}:{location.line}"


def other_places(
    here: Location,
    others: Sequence[Location],
    quoted: Callable[[str], str] = str,
    limit: int = MAX_OTHER_PLACES,
) -> str:
    """As in "lines 9, 12 and mask.h:3". Each path passes through `quoted`."""
    lines = sorted({at.line for at in others if at.path == here.path} - {here.line})
    elsewhere = dict.fromkeys(quoted(place(at)) for at in sorted(others) if at.path != here.path)
    lead = "lines " if len(lines) > 1 else "line " if lines else ""
    return lead + in_words([*map(str, lines), *elsewhere], limit)
