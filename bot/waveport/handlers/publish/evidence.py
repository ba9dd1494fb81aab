"""The one door by which a runner's result reaches the review: as replies, and as line comments.

A pull request can forge a result. So nothing here edits or resolves a thread of the scanner, and
nothing touches the review's check.
"""

import logging
import re
from collections.abc import Iterable, Sequence

from waveport.cache import digest
from waveport.github.api import Api
from waveport.github.conversation import (
    Comment,
    LineComment,
    Thread,
    edit_line_comment,
    our_comments,
    our_line_comments,
    our_threads,
    post_reply,
    post_review,
    set_resolved,
)
from waveport.github.errors import RefusedError
from waveport.github.pulls import PullRequest, changed_files
from waveport.handlers.publish.replies import is_marked, receipts_in
from waveport.project.project import is_excluded
from waveport.report.evidence import Evidence, Line, evidence_of, is_mended, review_body
from waveport.report.review.comment import fingerprint_in, rules_in
from waveport.report.wording import exclude_pattern
from waveport.results import RunResult
from waveport.trees.diff import FileDiff, parse_patch

MAX_NEW_COMMENTS = 10  # for one result; its check lists the rest
MAX_OWN_THREADS = 40  # for one pull request

_MOST_IN_A_REPLY = 3
# Only the very start counts: the text can quote code that looks like a marker.
_OWN_THREAD = re.compile(r"<!-- waveport:result v1 ([a-z]+) ([0-9a-f]{16}) -->")

log = logging.getLogger(__name__)


async def publish_evidence(api: Api, pull: PullRequest, result: RunResult) -> None:
    """`result` is of the pull request's head. Safe to repeat."""
    evidence = list(evidence_of(result))
    if not evidence and not pull.review_comments:
        return
    ours = await our_line_comments(api, pull.number, is_marked)
    openings = [comment for comment in ours if comment.in_reply_to_id is None]
    threads = await our_threads(api, pull.number) if openings else []
    resolved = {thread.body for thread in threads if thread.resolved}
    replies: dict[tuple[int, str], list[Evidence]] = {}
    homeless: dict[str, Evidence] = {}
    for each in evidence:
        if opening := _thread_of(each, openings, resolved):
            replies.setdefault((opening.id, each.source), []).append(each)
        elif each.comment and result.base:  # without one, an error may be older than the change
            homeless.setdefault(_marker(each), each)
    for (thread, source), said in replies.items():
        await _reply(api, pull, thread, source, said, ours)
    own = {found[0]: c for c in openings if (found := _OWN_THREAD.match(c.body))}
    new = [each for marker, each in homeless.items() if marker not in own]
    await _comment(api, pull, new[: max(0, MAX_OWN_THREADS - len(own))], ours)
    await _settle(api, result, threads, own, standing=set(map(_marker, evidence)))


def _marker(evidence: Evidence) -> str:
    return f"<!-- waveport:result v1 {evidence.source} {digest(evidence.key)[:16]} -->"


def _thread_of(
    evidence: Evidence, openings: Sequence[Comment], resolved: set[str]
) -> Comment | None:
    """The scanner's, for that rule: on one of its lines, else the nearest that may speak for it."""
    places = (Line(evidence.path, evidence.line), *evidence.also)
    of_rule = [c for c in openings if fingerprint_in(c.body) and evidence.rule in rules_in(c.body)]
    for path, number in places:
        for comment in of_rule:
            last = comment.line or 0
            if comment.path == path and (comment.start_line or last) <= number <= last:
                return comment
    # One comment speaks for every effect of a cause, and stands on a line of the change.
    near = [
        comment
        for comment in of_rule
        if comment.body not in resolved
        and (comment.path == evidence.path or f"{evidence.path}:" in comment.body)
    ]
    return min(near, key=lambda comment: abs((comment.line or 0) - evidence.line), default=None)


async def _reply(
    api: Api,
    pull: PullRequest,
    thread: int,
    source: str,
    said: Sequence[Evidence],
    ours: Iterable[Comment],
) -> None:
    """A later commit's result rewrites the reply, which notifies nobody."""
    marker = f"<!-- waveport:evidence v1 {source} -->"
    # Where part of a finding fails, that the rest compiled would only mislead.
    shown = [each for each in said if each.comment] or said[:1]
    texts = list(dict.fromkeys(each.reply for each in shown))[:_MOST_IN_A_REPLY]
    footer = f"<sub>{shown[0].footer} At {pull.head.sha[:7]}.</sub>"
    body = "\n\n".join([f"{marker}\n{texts[0]}", *texts[1:], footer])
    earlier = (c for c in ours if c.in_reply_to_id == thread and c.body.startswith(marker))
    if standing := next(earlier, None):
        await edit_line_comment(api, standing, body)
    else:
        await post_reply(api, pull.number, thread, body)


async def _comment(
    api: Api, pull: PullRequest, new: Sequence[Evidence], ours: Iterable[Comment]
) -> None:
    if not new:
        return
    receipts = receipts_in([*ours, *await our_comments(api, pull.number, is_marked)])
    ignored = [exclude_pattern(receipt.ignores) for receipt in receipts if receipt.ignores]
    diffs = {
        file.head_path: diff
        for file in await changed_files(api, pull)
        if file.head_path and file.patch and (diff := parse_patch(file.patch))
    }
    comments = [
        LineComment(*anchor, None, f"{_marker(each)}\n{each.comment}")
        for each in new
        if not is_excluded(each.path, ignored) and (anchor := _anchor(each, diffs))
    ][:MAX_NEW_COMMENTS]
    if comments:
        await post_review(api, pull.number, pull.head.sha, review_body(len(comments)), comments)


def _anchor(evidence: Evidence, diffs: dict[str, FileDiff]) -> Line | None:
    """GitHub takes a comment only inside the diff. Its text names the place in any case."""
    places = (Line(evidence.path, evidence.line), *evidence.also)
    for path, number in places:
        if path in diffs and diffs[path].in_one_hunk(number, number):
            return Line(path, number)
    for path in (*(place.path for place in places), *diffs):
        diff = diffs.get(path, FileDiff())
        lines = list(diff.added) or [line for hunk in diff.hunks for line in hunk]
        if lines:
            return Line(path, min(lines, key=lambda line: abs(line - evidence.line)))
    return None


async def _settle(
    api: Api,
    result: RunResult,
    threads: Iterable[Thread],
    own: dict[str, Comment],
    standing: set[str],
) -> None:
    """Only the threads that a result opened. Of those, it reopens only what it resolved."""
    try:
        for thread in threads:
            if not (found := _OWN_THREAD.match(thread.body)) or found[0] not in own:
                continue
            if found[0] in standing:
                if thread.resolved and not thread.resolved_by_another:
                    await set_resolved(api, thread, False)
            elif not thread.resolved and is_mended(result, found[1], own[found[0]].path):
                await set_resolved(api, thread, True)
    except RefusedError as error:  # that takes `contents: write`
        log.warning("%s: threads left as they are: %s", api.repository, error)
