"""The summary comment, and the same facts as the output of the review check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

from waveport.report.markdown import MAX_BODY_BYTES, capped, code, prose, shortened, table
from waveport.report.review.fact_lines import estimate, fact_lines, headline
from waveport.review.additions import NewFinding
from waveport.review.explanation import Explanation, Unexplained
from waveport.review.review import Review

MARKER = "<!-- waveport:summary v1 -->"
MAX_ROWS = 50
MAX_OPEN_ROWS = 5
MAX_SKIPPED = 20
MAX_LINKED_PATH = 50  # a longer one squeezes the finding out of its row
_ROOM_FOR_MARKERS = 2_000  # the caller may add its own


@dataclass(frozen=True)
class CheckOutput:
    conclusion: Literal["success", "neutral", "failure"]
    title: str
    summary: str


def is_summary(body: str) -> bool:
    return body.startswith(MARKER)


def summary_body(
    review: Review,
    explanation: Explanation | Unexplained | None = None,
    *,
    commit: str = "",
    blob_url: str = "",
    remarks: Sequence[str] = (),
) -> str:
    footer = [f"Reviewed {commit[:7]}."] if commit else []
    if isinstance(explanation, Unexplained) and review.gpu_files:
        footer.append(f"The scanner's facts alone: {explanation.reason}.")
    paragraphs = [
        f"{MARKER}\n### waveport: {headline(review)}",
        *_report(review, explanation, blob_url, remarks),
        f"<sub>{' '.join(footer)}</sub>" if footer else "",
    ]
    return capped("\n\n".join(filter(None, paragraphs)), MAX_BODY_BYTES - _ROOM_FOR_MARKERS)


def review_check(review: Review, *, blob_url: str = "", remarks: Sequence[str] = ()) -> CheckOutput:
    paragraphs = list(_report(review, None, blob_url, remarks))
    if not review.gpu_files:
        paragraphs.insert(0, "This change touches no CUDA or HIP file that waveport reviews.")
    # A neutral check satisfies a required one, so a gate that could not be judged fails.
    fails = review.fails or (review.is_unfinished and review.policy.fail_on is not None)
    if fails:
        setting = code(f'fail_on = "{review.policy.fail_on}"')
        paragraphs.insert(0, f"This check fails because the base branch sets {setting}.")
    title = headline(review)
    return CheckOutput(
        conclusion="failure"
        if fails
        else "neutral"
        if review.problems or review.skipped
        else "success",
        title=title[0].upper() + title[1:],
        summary=capped("\n\n".join(filter(None, paragraphs))),
    )


def _report(
    review: Review,
    explanation: Explanation | Unexplained | None,
    blob_url: str,
    remarks: Sequence[str],
) -> Iterator[str]:
    if review.problems:
        yield _findings_table(review.problems, blob_url)
    facts = fact_lines(review, code, lambda path, line: _link(path, line, blob_url))
    yield "\n".join(f"- **{name}:** {value}" for name, value in facts)
    if len(review.findings) > len(review.problems):
        yield "Notes get no comment. `waveport scan --base REF --notes` shows them."
    if isinstance(explanation, Explanation):
        words = f"{prose(explanation.text)} {estimate(review, explanation)}"
        yield f"> **From a language model:** {words}"
    if review.skipped:
        lines = [
            f"- {code(shortened(skipped.path, 300))}: {prose(shortened(skipped.reason, 300))}"
            for skipped in review.skipped[:MAX_SKIPPED]
        ]
        if left_out := len(review.skipped[MAX_SKIPPED:]):
            lines.append(f"- and {left_out:,} more")
        yield "\n".join(["**Skipped**", *lines])
    yield from remarks


def _findings_table(problems: Sequence[NewFinding], blob_url: str) -> str:
    rows = [
        (
            finding.severity.value,
            _link(finding.at.path, finding.at.line, blob_url),
            # Where there can be no line comment, this row is all that the author sees.
            prose(shortened(finding.title, 200))
            + ("" if new.anchor else f". {prose(shortened(finding.message, 400))}"),
        )
        for new in problems[:MAX_ROWS]
        for finding in [new.anchored]
    ]
    header = "Severity", "Where", "Finding"
    if len(rows) <= MAX_OPEN_ROWS + 1:
        return table(header, rows)
    more = f"{len(problems) - MAX_OPEN_ROWS:,} more"
    rest = table(header, rows[MAX_OPEN_ROWS:])
    if len(problems) > MAX_ROWS:
        rest += f"\n\n`waveport scan --base REF` lists all {len(problems):,}."
    return (
        f"{table(header, rows[:MAX_OPEN_ROWS])}\n\n"
        f"<details><summary>{more}</summary>\n\n{rest}\n\n</details>"
    )


def _link(path: str, line: int, blob_url: str) -> str:
    address = f"{blob_url}/{quote(path, errors='replace')}#L{line}"
    if not blob_url or len(address) >= 500:
        return code(f"{shortened(path, 200)}:{line}")
    if len(path) > MAX_LINKED_PATH and path.count("/") > 1:
        path = "/".join(["…", *path.split("/")[-2:]])
    return f"[{code(f'{shortened(path, 200)}:{line}')}]({address})"
