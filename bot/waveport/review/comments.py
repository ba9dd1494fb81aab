"""Which line comments should stand on a change, against those that already do."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from waveport.findings import Edit, edits_overlap
from waveport.review.causes import NewFinding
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
    patch: tuple[Suggestion, ...] = ()  # a fix that cannot be a suggestion, or mends only a part
    also_about: tuple[NewFinding, ...] = ()  # the other findings on its lines

    @property
    def findings(self) -> tuple[NewFinding, ...]:
        return self.about, *self.also_about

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
    codes = {each.code for new in review.problems for each in new.identities}
    closed = {old for old in map(Fingerprint.parse, fixed) if old and old.code not in codes}
    said, standing = _recognise(review, known - closed)
    commentable = [
        (new, comment) for new in review.problems if (comment := _bare_comment(review.sides, new))
    ]
    fresh = [comment for new, comment in commentable[:MAX_COMMENTS] if new not in said]
    fresh = [_with_guarded_fix(review, comment) for comment in fresh]
    unread = {_file(review.sides, skipped.path) for skipped in review.skipped}
    gone = frozenset(str(old) for old in known - standing if old.file not in unread)
    return Plan(_one_for_each_line(review.sides, fresh), gone)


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
    by_cause: dict[str, list[Fingerprint]] = defaultdict(list)
    for old in known:
        by_cause[old.cause].append(old)
    pairs = []
    for new, its_files in files.items():
        namesakes = (old for each in new.identities for old in by_cause[each.cause])
        pairs += [(new, old) for old in namesakes if old.file in its_files]
        pairs += [(new, old) for cause in new.common_causes for old in by_cause[cause]]
    said, standing = {new for new, _ in pairs}, {old for _, old in pairs}
    # What remains may have been renamed since: its variable, or the file, or it moved to another.
    unsaid = [new for new in files if new not in said or new.absorbed] if known - standing else []
    present = {_file(sides, path) for path in sides.head.tree.paths()} if unsaid else set()
    for new in unsaid:
        in_added_file = sides.base_path(new.anchored.at.path) is None
        for old in sorted(known - standing, key=str):
            same_cause = any(old.cause == each.cause for each in new.identities)
            same_code = any(old.code == each.code for each in new.identities)
            file_renamed = in_added_file and old.file not in present
            if (same_code and (same_cause or old.file in files[new])) or (
                file_renamed and (same_code or same_cause)
            ):
                said.add(new)
                standing.add(old)
                if not new.absorbed:
                    break
    return said, standing


def _bare_comment(sides: ReviewSides, new: NewFinding) -> PlannedComment | None:
    if new.anchor is None:
        return None
    line = sides.changed_line(new.anchor)
    if line is None or not sides.diff_to(new.anchor.path).in_one_hunk(line, line):
        return None
    return PlannedComment(new, new.anchor.path, line)


def _with_guarded_fix(review: Review, comment: PlannedComment) -> PlannedComment:
    new = comment.about
    fix = review.guarded_fixes.get(new.finding, new.finding.fix)
    return replace(comment, about=replace(new, finding=replace(new.finding, fix=fix)))


def _one_for_each_line(
    sides: ReviewSides, comments: list[PlannedComment]
) -> tuple[PlannedComment, ...]:
    """GitHub applies one suggestion a line, so findings that share one join the worst's comment."""
    joined: list[PlannedComment] = []
    for comment in comments:
        lines = _lines(sides, comment)
        for index, earlier in enumerate(joined):
            if earlier.path == comment.path and not lines.isdisjoint(_lines(sides, earlier)):
                joined[index] = replace(earlier, also_about=(*earlier.also_about, comment.about))
                break
        else:
            joined.append(comment)
    return tuple(_with_fix(sides, comment) for comment in joined)


def _lines(sides: ReviewSides, comment: PlannedComment) -> set[int]:
    """Those that its findings stand on, and that their suggestions would replace."""
    lines: set[int] = set()
    for new in comment.findings:
        assert new.anchor
        line = sides.changed_line(new.anchor) or comment.line
        own = _suggestion(sides, replace(comment, line=line), set(new.finding.fix))
        lines.update(range(own.line, own.end_line + 1) if own else [line])
    return lines


def _with_fix(sides: ReviewSides, comment: PlannedComment) -> PlannedComment:
    """A suggestion must leave its lines right, so it needs a fix for each finding on them."""
    fixes = [new.finding.fix for new in comment.findings]
    edits = {edit for fix in fixes for edit in fix}
    if all(fixes) and (lines := _suggestion(sides, comment, edits)):
        start_line = lines.line if lines.line < lines.end_line else None
        return replace(comment, line=lines.end_line, start_line=start_line, suggestion=lines)
    if edits_overlap(edits) or len({edit.path for edit in edits}) > 1:
        edits = set(next(filter(None, fixes)))
    if not 0 < len(edits) <= MAX_SHOWN_EDITS:
        return comment
    return replace(comment, patch=rewrites(sides.head.content(min(edits).path), edits))


def _suggestion(sides: ReviewSides, comment: PlannedComment, edits: set[Edit]) -> Suggestion | None:
    if {edit.path for edit in edits} != {comment.path} or edits_overlap(edits):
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
