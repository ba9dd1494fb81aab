"""Which line comments should stand on a change, against those that already do."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from waveport.findings import Edit, edits_overlap
from waveport.review.additions import NewFinding
from waveport.review.fingerprint import Fingerprint, file_digest
from waveport.review.review import Review
from waveport.review.sides import ReviewSides
from waveport.review.suggestion import Suggestion, edited_lines, rewrite, rewrites

MAX_COMMENTS = 20
MAX_SUGGESTION_LINES = 25
MAX_SUGGESTION_BYTES = 10_000
MAX_SHOWN_EDITS = 40


@dataclass(frozen=True)
class PlannedComment:
    about: NewFinding
    path: str
    line: int
    start_line: int | None = None  # None for a single line
    suggestion: Suggestion | None = None  # replaces the comment's lines
    also_fixes: tuple[str, ...] = ()  # other rules whose fixes the suggestion includes
    fixed_with: str = ""  # the rule whose suggestion includes this fix
    patch: tuple[Suggestion, ...] = ()  # a fix that cannot be a suggestion

    @property
    def fingerprint(self) -> str:
        return self.about.fingerprint


@dataclass(frozen=True)
class Plan:
    comments: tuple[PlannedComment, ...]  # still to post, worst first
    fixed: frozenset[str]  # posted, and no longer found


def plan_comments(review: Review, posted: Iterable[str] = (), fixed: Iterable[str] = ()) -> Plan:
    """The cap falls before what is posted is taken out, so a second pass adds nothing.

    A comment that was `fixed` on an earlier push stands again only for the same code. Another
    effect of its cause gets a comment of its own, since the old one points at mended lines.
    """
    known = set(filter(None, map(Fingerprint.parse, posted)))
    codes = {new.identity.code for new in review.problems}
    closed = {old for old in map(Fingerprint.parse, fixed) if old and old.code not in codes}
    said, standing = _recognise(review, known - closed)
    commentable = [
        (new, comment) for new in review.problems if (comment := _bare_comment(review.sides, new))
    ]
    fresh = [comment for new, comment in commentable[:MAX_COMMENTS] if new not in said]
    unread = {_file(review.sides, skipped.path) for skipped in review.skipped}
    gone = frozenset(str(old) for old in known - standing if old.file not in unread)
    return Plan(_with_fixes(review.sides, fresh), gone)


def without(review: Review, dismissed: Iterable[str]) -> Review:
    """The review, less the findings that the comments with these fingerprints are about."""
    gone, _ = _recognise(review, set(filter(None, map(Fingerprint.parse, dismissed))))
    return replace(review, findings=tuple(new for new in review.findings if new not in gone))


def _file(sides: ReviewSides, head_path: str) -> str:
    return file_digest(sides.base_path(head_path) or head_path)


def _recognise(review: Review, known: set[Fingerprint]) -> tuple[set[NewFinding], set[Fingerprint]]:
    """The findings that have a comment, and the comments that still have a finding."""
    sides = review.sides
    files = {
        new: {_file(sides, at.path) for at in (new.finding.at, *new.finding.related)}
        for new in (review.problems if known else ())
    }
    pairs = [
        (new, old)
        for new, its_files in files.items()
        for old in known
        if (old.cause == new.identity.cause or old.cause in new.absorbed) and old.file in its_files
    ]
    said, standing = {new for new, _ in pairs}, {old for _, old in pairs}
    # What remains may have been renamed since: its variable, or the file, or it moved to another.
    unsaid = [new for new in files if new not in said] if known - standing else []
    present = {_file(sides, path) for path in sides.head.tree.paths()} if unsaid else set()
    for new in unsaid:
        in_added_file = sides.base_path(new.anchored.at.path) is None
        for old in sorted(known - standing, key=str):
            same_cause, same_code = old.cause == new.identity.cause, old.code == new.identity.code
            file_renamed = in_added_file and old.file not in present
            if (same_code and (same_cause or old.file in files[new])) or (
                file_renamed and (same_code or same_cause)
            ):
                said.add(new)
                standing.add(old)
                break
    return said, standing


def _bare_comment(sides: ReviewSides, new: NewFinding) -> PlannedComment | None:
    if new.anchor is None:
        return None
    line = sides.changed_line(new.anchor)
    if line is None or not sides.diff_to(new.anchor.path).in_one_hunk(line, line):
        return None
    return PlannedComment(new, new.anchor.path, line)


def _with_fixes(sides: ReviewSides, comments: list[PlannedComment]) -> tuple[PlannedComment, ...]:
    """GitHub applies one suggestion a line, so fixes that share one go into the worst's comment."""
    result = list(comments)
    offers: dict[int, set[Edit]] = {}  # by the comment that carries them
    for index, comment in enumerate(comments):
        finding = comment.about.finding
        if not finding.fix:
            continue
        own = _suggestion(sides, comment, set(finding.fix))
        sharing = [i for i in offers if own and _share_a_line(result[i].suggestion, own)]
        if own and not sharing:
            offers[index] = set(finding.fix)
            result[index] = _suggesting(comment, own)
            continue
        if len(sharing) == 1:
            (first,) = sharing
            edits = offers[first].union(finding.fix)
            if joint := _suggestion(sides, comments[first], edits):
                offers[first] = edits
                also_fixes = (*result[first].also_fixes, finding.rule)
                result[first] = replace(_suggesting(comments[first], joint), also_fixes=also_fixes)
                result[index] = replace(comment, fixed_with=comments[first].about.finding.rule)
                continue
        if len(finding.fix) <= MAX_SHOWN_EDITS:
            content = sides.head.content(finding.at.path)
            result[index] = replace(comment, patch=rewrites(content, finding.fix))
    return tuple(result)


def _suggestion(sides: ReviewSides, comment: PlannedComment, edits: set[Edit]) -> Suggestion | None:
    if any(edit.path != comment.path for edit in edits) or edits_overlap(edits):
        return None
    content = sides.head.content(comment.path)
    first, last = edited_lines(content, edits)
    first, last = min(first, comment.line), max(last, comment.line)
    if last - first >= MAX_SUGGESTION_LINES:
        return None
    if not sides.diff_to(comment.path).in_one_hunk(first, last):
        return None
    lines = rewrite(content, edits, first, last)
    fits = sum(map(len, lines.after)) <= MAX_SUGGESTION_BYTES
    return lines if fits and lines.survives_posting else None


def _suggesting(comment: PlannedComment, lines: Suggestion) -> PlannedComment:
    start_line = lines.line if lines.line < lines.end_line else None
    return replace(comment, line=lines.end_line, start_line=start_line, suggestion=lines)


def _share_a_line(first: Suggestion | None, second: Suggestion) -> bool:
    return (
        first is not None
        and first.path == second.path
        and first.line <= second.end_line
        and second.line <= first.end_line
    )
