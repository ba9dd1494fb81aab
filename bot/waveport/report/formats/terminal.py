"""Findings for a terminal: the source, with the effect and its causes marked."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from waveport.findings import Finding, Location, Severity, Skipped
from waveport.report.markdown import printable, shortened
from waveport.report.wording import MAX_LISTED_PLACES, other_places, place
from waveport.review.suggestion import rewrites

MAX_CAUSES = 3
MAX_EXCERPT_LINES = 4
MAX_FIX_LINES = 16
MAX_COLUMNS = 160
PROSE_WIDTH = 100
TAB = "    "

SEVERITY_STYLES = {
    Severity.CRITICAL: "bold red",
    Severity.HIGH: "bold yellow",
    Severity.MEDIUM: "bold cyan",
    Severity.NOTE: "bold",
}
_FRAME = "bold blue"
# No line breaks here: one that starts with :: is a command in a workflow's log.
_BEFORE_COLON = re.compile(r" (?=[^\0-\x7f]*:)")


def open_console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def one_line(untrusted: str) -> str:
    return printable(untrusted).replace("\n", "\\n")


def print_finding(console: Console, finding: Finding, content: bytes) -> None:
    """`content` is that of the file which the fix edits."""
    style = SEVERITY_STYLES[finding.severity]
    places = [finding.at, *(finding.causes or finding.repeats[:1])[:MAX_CAUSES]]
    fix = list(_fix_lines(finding, content))
    gutter = len(str(max(*(at.end_line for at in places), *(line for line, _, _ in fix), 1)))
    margin = " " * gutter
    heading = f"{finding.severity}[{finding.rule}]", style
    lines = [Text.assemble(heading, (f": {one_line(finding.title)}", "bold"))]
    by_file = sorted(places, key=lambda at: (at.path != finding.at.path, at.path))
    for path, group in groupby(by_file, key=lambda at: at.path):
        first, *rest = group
        arrow = "-->" if path == finding.at.path else ":::"
        address = f" {one_line(place(first))}:{first.column}"
        lines += Text.assemble((margin + arrow, _FRAME), address), Text(f"{margin} |", _FRAME)
        lines += _excerpt([first, *rest], finding.at, style, gutter)
    lines.append(Text(f"{margin} |", _FRAME))
    unshown = [at for at in finding.repeats if at not in places]
    remarks = {
        "why": finding.message,
        "also at": other_places(finding.at, unshown, limit=MAX_LISTED_PLACES),
        "fix": finding.hint,
    }
    width = min(console.width, PROSE_WIDTH) if console.is_terminal else PROSE_WIDTH
    for name, words in remarks.items():
        if words:
            lines.append(wrapped(f"{margin} = {name}: ", words, width))
    for line, sign, code in fix:
        colour = "red" if sign == "-" else "green"
        lines.append(Text.assemble((f"{line:>{gutter}} ", _FRAME), (f"{sign} {code}", colour)))
    console.print(Text("\n").join(lines), end="\n\n")


def print_skipped(console: Console, skipped: Iterable[Skipped]) -> None:
    for each in skipped:
        console.print(Text.assemble(("skipped", "bold"), one_line(f" {each.path}: {each.reason}")))


def wrapped(lead: str, words: str, width: int) -> Text:
    glued = _BEFORE_COLON.sub("\0", " ".join(one_line(words).split()))
    lines = textwrap.wrap(
        glued, max(width - len(lead), 20), break_long_words=False, break_on_hyphens=False
    )
    return Text.assemble((lead, "bold"), f"\n{' ' * len(lead)}".join(lines).replace("\0", " "))


def _excerpt(places: list[Location], effect: Location, style: str, gutter: int) -> Iterator[Text]:
    """The lines of one file in order, each once, with a row of marks for each place on it."""
    sources: dict[int, str] = {}
    marks: dict[int, list[tuple[int, int, str, bool]]] = {}
    for at in places:
        lines = at.text.split("\n")[:MAX_EXCERPT_LINES]
        for number, source in enumerate(lines, at.line):
            start = at.column - 1 if number == at.line else len(source) - len(source.lstrip())
            end = at.end_column - 1 if number == at.end_line else len(source.rstrip())
            label = at.label if number == at.line + len(lines) - 1 else ""
            sources[number] = source
            marks.setdefault(number, []).append((start, end, label, at == effect))
    previous = None
    for number, source in sorted(sources.items()):
        if previous is not None and number > previous + 1:
            yield Text("...", _FRAME)
        previous = number
        # A long line is shown from a little before its first mark.
        first_mark = marks[number][0][0]
        skip = first_mark - MAX_COLUMNS // 4 if first_mark > MAX_COLUMNS * 3 // 4 else 0
        window = ("…" + source[skip + 1 :] if skip else source).rstrip()
        window = shortened(window, MAX_COLUMNS)
        yield Text.assemble((f"{number:>{gutter}} | ", _FRAME), _visible(window))
        for start, end, label, is_effect in marks[number]:
            left, right = (cell_len(_visible(window[: max(0, i - skip)])) for i in (start, end))
            underline = ("^" if is_effect else "-") * max(right - left, 1)
            marked = f"{' ' * left}{underline} {one_line(label)}".rstrip()
            yield Text.assemble(
                (f"{' ' * gutter} | ", _FRAME), (marked, style if is_effect else _FRAME)
            )


def _fix_lines(finding: Finding, content: bytes) -> Iterator[tuple[int, str, str]]:
    room = MAX_FIX_LINES
    for rewrite in rewrites(content, finding.fix[: MAX_FIX_LINES * 4]):
        if room <= 0:
            yield rewrite.line, " ", "… and more"
            return
        only_adds = len(rewrite.before) == 1 and rewrite.before[0] in rewrite.after
        kept, removed = (rewrite.before, ()) if only_adds else ((), rewrite.before)
        for sign, lines in (("-", removed), ("+", rewrite.after)):
            for number, line in enumerate(lines, rewrite.line):
                code = line.decode("utf-8-sig", errors="replace")
                yield number, " " if line in kept else sign, _visible(shortened(code, MAX_COLUMNS))
                room -= 1


def _visible(source: str) -> str:
    return printable(source.replace("\t", TAB))
