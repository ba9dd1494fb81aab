"""A line comment, and the review that carries it."""

import re
from collections.abc import Iterable, Sequence

from waveport.findings import Location
from waveport.report.markdown import capped, code, fenced, prose, shortened, verbatim
from waveport.report.wording import new_findings, other_places
from waveport.review.comments import PlannedComment
from waveport.review.fingerprint import PATTERN
from waveport.review.suggestion import Suggestion
from waveport.rules.catalogue import RULES, Rule

MAX_TEXT_CHARACTERS = 1_500
MAX_PATCH_CHARACTERS = 4_000
MAX_CAUSES = 4

_MARKER = re.compile(rf"<!-- waveport:finding v1 ({PATTERN}) -->")


def fingerprint_in(body: str) -> str | None:
    """Only a marker at the very start counts, where no quoted text can stand."""
    match = _MARKER.match(body)
    return match[1] if match else None


def rule_in(body: str) -> str | None:
    """The rule that a line comment is about. The footer comes after any quoted code."""
    rules: list[str] = re.findall(r"waveport: ignore\[([a-z0-9-]+)\]", body)
    return rules[-1] if rules else None


def comment_body(comment: PlannedComment) -> str:
    finding = comment.about.finding
    title, message, hint = (
        prose(shortened(words, MAX_TEXT_CHARACTERS))
        for words in (finding.title, finding.message, finding.hint)
    )
    message = f"{message} {_other_places(comment)}".rstrip()
    footer = (
        f"{finding.rule} · {finding.severity}"
        f" · silence with {code(f'// waveport: ignore[{finding.rule}]')}"
    )
    paragraphs = (
        f"<!-- waveport:finding v1 {comment.fingerprint} -->\n**{title}**\n{message}",
        f"**Fix:** {hint}" if hint else "",
        _fix(comment),
        _why(RULES[finding.rule]),
        f"<sub>{footer}</sub>",
    )
    return capped("\n\n".join(filter(None, paragraphs)))


def review_body(comments: Sequence[PlannedComment]) -> str:
    return f"{new_findings(comment.about.finding for comment in comments)}."


def patch_text(rewrites: Sequence[Suggestion]) -> str:
    lines = []
    for rewrite in rewrites:
        lines.append(f"@@ {rewrite.path}:{rewrite.line} @@")
        lines += [f"-{line.decode(errors='replace')}" for line in rewrite.before]
        lines += [f"+{line.decode(errors='replace')}" for line in rewrite.after]
    return "\n".join(lines)


def _fix(comment: PlannedComment) -> str:
    if comment.suggestion:
        lines = comment.suggestion.after
        block = verbatim(b"\n".join(lines).decode() if lines else None, "suggestion")
        others = ", ".join(dict.fromkeys(comment.also_fixes))
        return f"{block}\n\nThis also fixes {others} here." if others else block
    if comment.fixed_with:
        return f"The suggestion for {comment.fixed_with} on these lines includes this fix."
    patch = patch_text(comment.patch)
    return fenced(patch, "diff") if 0 < len(patch) <= MAX_PATCH_CHARACTERS else ""


def _why(rule: Rule) -> str:
    return f"<details><summary>Why</summary>\n\n{prose(rule.explanation)}\n\n</details>"


def _other_places(comment: PlannedComment) -> str:
    finding = comment.about.finding
    anchor = comment.about.anchor or finding.at

    def named(locations: Iterable[Location]) -> str:
        return other_places(anchor, [*locations], lambda name: code(shortened(name, 300)))

    if anchor != finding.at:
        effects = named((finding.at, *finding.repeats))
        return effects and f"It shows at {effects}."
    causes = sorted(finding.causes, key=lambda at: (at.path != anchor.path, at))
    labels = list(dict.fromkeys(at.label for at in causes))
    said_already = len(labels) == 1 and labels[0] in finding.message
    labelled = [
        places + (f" ({prose(shortened(label, 100))})" if label and not said_already else "")
        for label in labels
        if (places := named(at for at in causes if at.label == label))
    ]
    sentences = {"See": "; ".join(labelled[:MAX_CAUSES]), "Also at": named(finding.repeats)}
    return " ".join(f"{lead} {places}." for lead, places in sentences.items() if places)
