"""Line comments: post each finding once, and resolve its thread when it is fixed."""

import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from waveport.github.api import Api
from waveport.github.conversation import (
    Comment,
    LineComment,
    our_line_comments,
    our_threads,
    post_review,
    set_resolved,
    write_comment,
)
from waveport.github.errors import RefusedError
from waveport.github.pulls import PullRequest
from waveport.handlers.publish.memory import Memory, recall, remember
from waveport.handlers.publish.replies import Receipt, is_marked, receipts_in
from waveport.report.review.comment import (
    comment_body,
    fingerprint_in,
    fingerprints_in,
    review_body,
    rule_in,
)
from waveport.review.comments import Plan, plan_comments
from waveport.review.review import Review

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Published:
    memory: Memory
    refused: bool = False  # GitHub did not take the new comments


@dataclass(frozen=True)
class Threads:
    findings: Mapping[int, str]  # the body of each comment on a finding, by its id
    paths: Mapping[int, str]  # the file of each
    receipts: tuple[Receipt, ...]  # of our replies in them

    @staticmethod
    async def read(api: Api, number: int) -> "Threads":
        ours = await our_line_comments(api, number, is_marked)
        openings = [c for c in ours if c.in_reply_to_id is None and fingerprint_in(c.body)]
        bodies, paths = {c.id: c.body for c in openings}, {c.id: c.path for c in openings}
        return Threads(bodies, paths, receipts_in(ours))

    @property
    def dismissed(self) -> frozenset[str]:
        """Fingerprints. A receipt names a comment's first, and stands for all of them."""
        leads = frozenset(receipt.dismisses for receipt in self.receipts if receipt.dismisses)
        bodies = (body for body in self.findings.values() if fingerprint_in(body) in leads)
        return leads.union(*map(fingerprints_in, bodies))


async def publish_threads(
    api: Api,
    pull: PullRequest,
    review: Review,
    summary: Comment | None,
    threads: Threads,
    count: Callable[[str, str], None],
    *,
    all_files_listed: bool,
) -> Published:
    memory = recall(summary.body)[1] if summary else Memory()
    on_github = [each for body in threads.findings.values() for each in fingerprints_in(body)]
    posted = list(dict.fromkeys([*memory.posted, *on_github]))
    plan = plan_comments(review, posted, memory.fixed)
    accepted = await _post(api, pull, plan)
    if accepted:
        for new in (new for comment in plan.comments for new in comment.findings):
            posted.append(new.fingerprint)
            count(new.finding.rule, "posted")
    was_fixed = frozenset(memory.fixed)
    # A file that was skipped tells nothing new: what was fixed in it counts as fixed still.
    all_read = replace(review, skipped=())
    unseen = plan_comments(all_read, posted, memory.fixed).fixed if review.skipped else plan.fixed
    # A finding that is not seen may stand in a file that GitHub did not list.
    gone = plan.fixed if all_files_listed else plan.fixed & was_fixed
    fixed = gone | (was_fixed & unseen)
    if summary and was_fixed - fixed:
        await _forget_fixes(api, pull, summary, still_fixed=fixed)
    try:
        await _settle(api, pull, fixed - was_fixed, fixed, frozenset(on_github) - unseen)
    except RefusedError as error:
        log.warning("%s#%d: threads left as they are: %s", api.repository, pull.number, error)
        fixed &= was_fixed
    for body in threads.findings.values():
        if fingerprint_in(body) in fixed - was_fixed - threads.dismissed:
            count(rule_in(body) or "", "fixed")
    update = {"posted": tuple(posted), "fixed": tuple(one for one in posted if one in fixed)}
    return Published(memory.model_copy(update=update), refused=not accepted)


async def _post(api: Api, pull: PullRequest, plan: Plan) -> bool:
    if not plan.comments:
        return True
    comments = [
        LineComment(comment.path, comment.line, comment.start_line, comment_body(comment))
        for comment in plan.comments
    ]
    try:
        await post_review(api, pull.number, pull.head.sha, review_body(plan.comments), comments)
    except RefusedError as error:
        log.warning("%s#%d: no line comments: %s", api.repository, pull.number, error)
        return False
    return True


async def _forget_fixes(
    api: Api, pull: PullRequest, summary: Comment, still_fixed: frozenset[str]
) -> None:
    """Before reopening: an open thread that counts as fixed is taken for a person's doing."""
    text, memory = recall(summary.body)
    kept = tuple(one for one in memory.fixed if one in still_fixed)
    body = remember(text, memory.model_copy(update={"fixed": kept}))
    with suppress(RefusedError):  # the summary's own write will meet the same
        await write_comment(api, pull.number, body, summary)


async def _settle(
    api: Api,
    pull: PullRequest,
    gone: frozenset[str],
    fixed: frozenset[str],
    standing: frozenset[str],
) -> None:
    """Resolves a thread only as its last finding goes, and reopens only what we resolved.

    So a person has the last word. Reopening does not go by the memory, which lacks a fix where the
    job that resolved the thread was cut off.
    """
    if not gone and not standing:
        return
    for thread in await our_threads(api, pull.number):
        its = set(fingerprints_in(thread.body))
        if its & gone and its <= fixed and not thread.resolved:
            await set_resolved(api, thread, True)
        elif its & standing and thread.resolved and not thread.resolved_by_another:
            await set_resolved(api, thread, False)
