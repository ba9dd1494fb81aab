"""A line comment, and the review that carries it."""

import re
from collections.abc import Iterable, Sequence

from waveport.findings import Location
from waveport.report.markdown import capped, code, fenced, prose, shortened, verbatim
from waveport.report.wording import (
    MAX_LISTED_PLACES,
    MAX_OTHER_PLACES,
    exclude_line,
    new_findings,
    other_places,
    place,
    some,
)
from waveport.review.causes import NewFinding
from waveport.review.comments import PlannedComment
from waveport.review.fingerprint import PATTERN
from waveport.review.suggestion import Suggestion
from waveport.rules.catalogue import RULES, Rule

MAX_TEXT_CHARACTERS = 1_500
MAX_PATCH_CHARACTERS = 4_000
MAX_CAUSES = 4
MAX_EXCLUDED = 10
MAX_FINDINGS = 5  # told in full in one comment
MAX_PATH_CHARACTERS = 300

_MARKER = re.compile(rf"<!-- waveport:finding v1 ({PATTERN}) -->\r?\n?")


def fingerprints_in(body: str) -> list[str]:
    """Only markers at the very start count, where no quoted text can stand."""
    found, position = [], 0
    while match := _MARKER.match(body, position):
        found.append(match[1])
        position = match.end()
    return found


def fingerprint_in(body: str) -> str | None:
    """Of the finding that leads a line comment."""
    return next(iter(fingerprints_in(body)), None)


def rules_in(body: str) -> list[str]:
    """Those of a line comment's findings. The footer comes after any quoted code."""
    named: list[str] = re.findall(r"waveport: ignore\[([a-z0-9, -]+)\]", body)
    return named[-1].split(", ") if named else []


def rule_in(body: str) -> str | None:
    """The rule that leads a line comment."""
    return next(iter(rules_in(body)), None)


def comment_body(comment: PlannedComment) -> str:
    rules = list(dict.fromkeys(new.finding.rule for new in comment.findings))
    named = ", ".join(rules)
    footer = (
        f"{named} · {comment.about.finding.severity}"
        f" · silence with {code(f'// waveport: ignore[{named}]')}"
    )
    markers = "".join(f"<!-- waveport:finding v1 {n.fingerprint} -->\n" for n in comment.findings)
    paragraphs = (
        *(paragraph for new in comment.findings[:MAX_FINDINGS] for paragraph in _finding(new)),
        _fix(comment),
        next(filter(None, map(exclude_offer, comment.findings)), ""),
        _every_place(comment.about),
        _why([RULES[rule] for rule in rules]),
        f"<sub>{footer}</sub>",
    )
    return capped(markers + "\n\n".join(filter(None, paragraphs)))


def review_body(comments: Sequence[PlannedComment]) -> str:
    return f"{new_findings(new.finding for each in comments for new in each.findings)}."


def exclude_offer(new: NewFinding) -> str:
    paths = [path for path in new.doubted_files if len(path) <= MAX_PATH_CHARACTERS]
    if not paths:
        return ""
    files = "this file" if paths == [new.anchored.at.path] else "that code"
    return (
        f"If AMD never builds {files}, add {code(exclude_line(*paths[:MAX_EXCLUDED]))} to "
        "`waveport.toml` instead. That applies once it is merged."
    )


def patch_text(rewrites: Sequence[Suggestion]) -> str:
    lines = []
    for rewrite in rewrites:
        lines.append(f"@@ {rewrite.path}:{rewrite.line} @@")
        lines += [f"-{line.decode(errors='replace')}" for line in rewrite.before]
        lines += [f"+{line.decode(errors='replace')}" for line in rewrite.after]
    return "\n".join(lines)


def _finding(new: NewFinding) -> tuple[str, str]:
    finding = new.finding
    title, message, hint = (
        prose(shortened(words, MAX_TEXT_CHARACTERS))
        for words in (finding.title, finding.message, finding.hint)
    )
    return f"**{title}**\n{message} {_other_places(new)}".rstrip(), hint and f"**Fix:** {hint}"


def _fix(comment: PlannedComment) -> str:
    findings = [new.finding for new in comment.findings]
    if comment.suggestion:
        lines = comment.suggestion.after
        block = verbatim(b"\n".join(lines).decode() if lines else None, "suggestion")
    elif 0 < len(patch := patch_text(comment.patch)) <= MAX_PATCH_CHARACTERS:
        block = fenced(patch, "diff")
    else:
        return ""
    mended = [finding.rule for finding in findings if finding.fix]
    if 0 < len(mended) < len(findings):
        return f"This mends only {', '.join(dict.fromkeys(mended))}:\n\n{block}"
    if all(part.fix and set(part.fix) <= set(f.fix) for f in findings for part in f.others):
        return block
    if all(finding.whole_fix for finding in findings):
        return f"{block}\n\n`waveport scan --fix` mends the other places too."
    return f"{block}\n\nThat leaves the other places to mend."


def _every_place(new: NewFinding) -> str:
    """Where there are too many to name in a sentence."""
    places = list(dict.fromkeys(map(place, sorted(new.anchored.repeats))))
    if len(places) <= MAX_OTHER_PLACES:
        return ""
    listed = some(
        [code(shortened(each, MAX_PATH_CHARACTERS)) for each in places], MAX_LISTED_PLACES
    )
    return f"<details><summary>All {len(places):,} other places</summary>\n\n{listed}\n\n</details>"


def _why(rules: Sequence[Rule]) -> str:
    explanations = "\n\n".join(prose(rule.explanation) for rule in rules)
    return f"<details><summary>Why</summary>\n\n{explanations}\n\n</details>"


def _other_places(new: NewFinding) -> str:
    finding = new.finding
    anchor = new.anchor or finding.at

    def named(locations: Iterable[Location]) -> str:
        return other_places(
            anchor, [*locations], lambda name: code(shortened(name, MAX_PATH_CHARACTERS))
        )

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
