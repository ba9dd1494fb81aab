"""The summary, for a terminal."""

from collections.abc import Callable

from rich.console import Console

from waveport.report.formats.terminal import PROSE_WIDTH, wrapped
from waveport.report.review.fact_lines import caveat_lines, estimate, fact_lines, headline
from waveport.review.explanation import Explanation, Unexplained
from waveport.review.review import Review


def print_summary(
    console: Console,
    review: Review,
    explanation: Explanation | Unexplained,
    shown: Callable[[str], str],
) -> None:
    """`shown` turns a path of the tree into the one that the user sees."""

    def located(path: str, line: int) -> str:
        return f"{shown(path)}:{line}"

    lines = [*fact_lines(review, str, located), *caveat_lines(review, str, located)]
    if isinstance(explanation, Explanation):
        words = f"{explanation.text} {estimate(review, explanation)}"
        lines.append(("Language model", words.rstrip()))
    elif review.gpu_files:
        lines.append(("Facts alone", explanation.reason))
    console.print(f"Summary: {headline(review)}", style="bold")
    column = max((len(name) for name, _ in lines), default=0)
    width = min(console.width, PROSE_WIDTH) if console.is_terminal else PROSE_WIDTH
    for name, value in lines:
        console.print(wrapped(f"  {name:{column}}  ", value, width))
