"""The summary, for a terminal."""

from collections.abc import Callable

from rich.console import Console

from waveport.report.formats.terminal import PROSE_WIDTH, wrapped
from waveport.report.review.fact_lines import estimate, fact_lines, headline
from waveport.review.explanation import Explanation, Unexplained
from waveport.review.review import Review


def print_summary(
    console: Console,
    review: Review,
    explanation: Explanation | Unexplained,
    shown: Callable[[str], str],
) -> None:
    """`shown` turns a path of the tree into the one that the user sees."""
    lines = list(fact_lines(review, str, lambda path, line: f"{shown(path)}:{line}"))
    if isinstance(explanation, Explanation):
        lines.append(("Language model", f"{explanation.text} {estimate(review, explanation)}"))
    elif review.gpu_files:
        lines.append(("Facts alone", explanation.reason))
    console.print(f"Summary: {headline(review)}", style="bold")
    column = max((len(name) for name, _ in lines), default=0)
    width = min(console.width, PROSE_WIDTH) if console.is_terminal else PROSE_WIDTH
    for name, value in lines:
        console.print(wrapped(f"  {name:{column}}  ", value, width))
