"""The summary comment, and the same facts as the output of the review check."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal
from urllib.parse import quote

from waveport.port.rewrites import needs_header
from waveport.report.checks import REVIEW_CHECK
from waveport.report.markdown import MAX_BODY_BYTES, capped, code, prose, shortened, table
from waveport.report.review.fact_lines import (
    MAX_PLACES,
    caveat_lines,
    estimate,
    fact_lines,
    headline,
)
from waveport.report.review.kernels import as_estimate, kernels_table
from waveport.report.wording import counted, in_words
from waveport.review.causes import NewFinding
from waveport.review.explanation import Explanation, Unexplained
from waveport.review.kernels import changed_kernels
from waveport.review.review import Review

MARKER = "<!-- waveport:summary v1 -->"
MAX_ROWS = 50
MAX_OPEN_ROWS = 5
MAX_SKIPPED = 20
MAX_NOTES = 40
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
    takes_commits: bool = False,
) -> str:
    """`takes_commits` says that `/port fix` can push to the branch."""
    footer = [f"Reviewed {commit[:7]}."] if commit else []
    if isinstance(explanation, Unexplained) and review.gpu_files:
        footer.append(f"The scanner's facts alone: {explanation.reason}.")
    paragraphs = [
        f"{MARKER}\n### waveport: {headline(review)}",
        _to_do(review, blob_url, takes_commits),
        *_report(review, explanation, blob_url, remarks),
        f"The check `{REVIEW_CHECK}` lists the notes, which get no comment." * bool(review.notes),
        _facts(review, blob_url),
        f"<sub>{' '.join(footer)}</sub>" if footer else "",
    ]
    return capped("\n\n".join(filter(None, paragraphs)), MAX_BODY_BYTES - _ROOM_FOR_MARKERS)


def review_check(review: Review, *, blob_url: str = "", remarks: Sequence[str] = ()) -> CheckOutput:
    paragraphs = [
        _to_do(review, blob_url, takes_commits=False),
        *_report(review, None, blob_url, remarks),
        _facts(review, blob_url),
        _notes(review.notes, blob_url),
    ]
    if not review.gpu_files:
        paragraphs.insert(0, "This change touches no CUDA or HIP file that waveport reviews.")
    # A neutral check satisfies a required one, so a gate that could not be judged fails.
    fails = review.fails or (review.is_unfinished and review.policy.fail_on is not None)
    if fails:
        setting = code(f'fail_on = "{review.policy.fail_on}"')
        paragraphs.insert(0, f"This check fails because the base branch sets {setting}.")
    title = headline(review)
    is_clean = not review.problems and not review.skipped
    return CheckOutput(
        conclusion="failure" if fails else "success" if is_clean else "neutral",
        title=title[0].upper() + title[1:],
        summary=capped("\n\n".join(filter(None, paragraphs))),
    )


def _to_do(review: Review, blob_url: str, takes_commits: bool) -> str:
    def places(findings: Iterable[NewFinding]) -> str:
        links = (_link(new.anchored.at.path, new.anchored.at.line, blob_url) for new in findings)
        return in_words([*dict.fromkeys(links)], MAX_PLACES)

    ready = [new for new in review.problems if new.finding.fix or needs_header(new.finding)]
    steps = []
    if ready:
        command = ", or comment `/port fix`" if takes_commits else ""
        if not all(new.finding.fix for new in ready):  # no suggestion can add the header
            command = f" with `{'/port fix' if takes_commits else 'waveport scan --fix'}`"
        steps.append(f"Apply the ready fix{'es' * (len(ready) > 1)} at {places(ready)}{command}.")
    if by_hand := [new for new in review.problems if new not in ready]:
        hint = by_hand[0].finding.hint if len(by_hand) == 1 else ""
        steps.append(f"Mend {places(by_hand)} by hand. {prose(shortened(hint, 400))}".rstrip())
    if review.facts.new_ignores or review.facts.loosened:
        steps.append("Confirm that this change is meant to check less, as listed below.")
    return f"**To do:** {' '.join(steps)}" if steps else ""


def _report(
    review: Review,
    explanation: Explanation | Unexplained | None,
    blob_url: str,
    remarks: Sequence[str],
) -> Iterator[str]:
    if review.problems:
        yield _findings_table(review.problems, blob_url)
    if review.gpu_files:
        yield kernels_table(changed_kernels(review))
    yield _listed(caveat_lines(review, code, partial(_link, blob_url=blob_url)))
    if isinstance(explanation, Explanation):
        speed = estimate(review, explanation)
        words = f"{prose(explanation.text)} {speed and as_estimate(speed)}".rstrip()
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


def _facts(review: Review, blob_url: str) -> str:
    facts = _listed(fact_lines(review, code, partial(_link, blob_url=blob_url)))
    return facts and _folded("About the change", facts)


def _listed(lines: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"- **{name}:** {value}" for name, value in lines)


def _folded(title: str, markdown: str) -> str:
    return f"<details><summary>{title}</summary>\n\n{markdown}\n\n</details>"


def _notes(notes: Sequence[NewFinding], blob_url: str) -> str:
    lines = [
        f"- {_link(note.at.path, note.at.line, blob_url)}: **{prose(shortened(note.title, 200))}.**"
        f" {prose(shortened(note.message, 400))} ({note.rule})"
        + (note.demoted and f" It is only a note: {prose(shortened(note.demoted, 300))}.")
        for note in (new.anchored for new in notes[:MAX_NOTES])
    ]
    if len(notes) > MAX_NOTES:
        lines.append(f"- `waveport scan --base REF --notes` lists all {len(notes):,}.")
    return _folded(counted(len(notes), "note"), "\n".join(lines)) if notes else ""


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
    return f"{table(header, rows[:MAX_OPEN_ROWS])}\n\n{_folded(more, rest)}"


def _link(path: str, line: int, blob_url: str) -> str:
    address = f"{blob_url}/{quote(path, errors='replace')}#L{line}"
    if not blob_url or len(address) >= 500:
        return code(f"{shortened(path, 200)}:{line}")
    if len(path) > MAX_LINKED_PATH and path.count("/") > 1:
        path = "/".join(["…", *path.split("/")[-2:]])
    return f"[{code(f'{shortened(path, 200)}:{line}')}]({address})"
