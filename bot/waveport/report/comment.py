"""A line comment, and the review that carries it."""

import re
from collections.abc import Sequence

from waveport.findings import Location
from waveport.report.markdown import capped, code, fenced, prose, shortened, verbatim
from waveport.report.wording import counted, other_places, tally
from waveport.review.comments import Comment
from waveport.review.fingerprint import PATTERN
from waveport.review.suggestion import Rewrite

MAX_TEXT_CHARACTERS = 1_500
MAX_PATCH_CHARACTERS = 4_000

_MARKER = re.compile(rf"<!-- waveport:finding v1 ({PATTERN}) -->")


def fingerprint_in(body: str) -> str | None:
    """Only a marker at the very start counts, where no quoted text can stand."""
    match = _MARKER.match(body)
    return match[1] if match else None


def comment_body(comment: Comment) -> str:
    finding = comment.about.finding
    title, message, hint = (
        prose(shortened(words, MAX_TEXT_CHARACTERS))
        for words in (finding.title, finding.message, finding.hint)
    )
    message = f"{message} {_other_places(comment)}".rstrip()
    footer = (
        f"{finding.rule} · {finding.severity} · why: {code(f'waveport rules {finding.rule}')}"
        f" · silence with {code(f'// waveport: ignore[{finding.rule}]')}"
    )
    paragraphs = (
        f"<!-- waveport:finding v1 {comment.fingerprint} -->\n**{title}**\n{message}",
        f"**Fix:** {hint}" if hint else "",
        _fix(comment),
        f"<sub>{footer}</sub>",
    )
    return capped("\n\n".join(filter(None, paragraphs)))


def review_body(comments: Sequence[Comment]) -> str:
    findings = [comment.about.finding for comment in comments]
    return f"{counted(len(findings), 'new finding')} for AMD GPUs: {tally(findings)}."


def patch_text(rewrites: Sequence[Rewrite]) -> str:
    lines = []
    for rewrite in rewrites:
        lines.append(f"@@ {rewrite.path}:{rewrite.line} @@")
        lines += [f"-{line.decode(errors='replace')}" for line in rewrite.before]
        lines += [f"+{line.decode(errors='replace')}" for line in rewrite.after]
    return "\n".join(lines)


def _fix(comment: Comment) -> str:
    if comment.suggestion:
        lines = comment.suggestion.after
        block = verbatim(b"\n".join(lines).decode() if lines else None, "suggestion")
        others = ", ".join(dict.fromkeys(comment.also_fixes))
        return f"{block}\n\nThis also fixes {others} here." if others else block
    if comment.fixed_with:
        return f"The suggestion for {comment.fixed_with} on these lines includes this fix."
    patch = patch_text(comment.patch)
    return fenced(patch, "diff") if 0 < len(patch) <= MAX_PATCH_CHARACTERS else ""


def _other_places(comment: Comment) -> str:
    finding = comment.about.finding
    anchor = comment.about.anchor or finding.at

    def listed(lead: str, locations: Sequence[Location]) -> str:
        names = other_places(anchor, locations, lambda name: code(shortened(name, 300)))
        return f"{lead} {names}." if names else ""

    if anchor != finding.at:
        return listed("It shows at", (finding.at, *finding.repeats))
    sentences = listed("See", finding.causes), listed("Also at", finding.repeats)
    return " ".join(filter(None, sentences))
