"""What any event on a pull request leads to.

An event is only a reason to look: the work follows from the pull request as it is now. So events
may come late, twice or out of order, and a handler that failed half-way is simply called again.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from waveport.check_state import CheckState
from waveport.github.api import Api
from waveport.github.checks import CheckRun, Checks, Origin, our_check_runs
from waveport.github.conversation import our_comment
from waveport.github.errors import RefusedError
from waveport.github.pulls import (
    MAX_LISTED_FILES,
    PullRequest,
    changed_files,
    fetch_pull,
)
from waveport.handlers.analysis import LEFT_OUT, merge_base_of, reads_code, review_pull
from waveport.handlers.events import Event
from waveport.handlers.gpu.check import open_gpu_check
from waveport.handlers.publish.memory import Memory, recall
from waveport.handlers.publish.summary import PATIENCE_SECONDS, Summary
from waveport.handlers.publish.threads import Threads, publish_threads
from waveport.handlers.services import Services
from waveport.handlers.settings import PullSettings, load_config, pull_settings
from waveport.report import checks as words
from waveport.report.checks import REVIEW_CHECK
from waveport.report.markdown import capped
from waveport.report.review.summary import is_summary, review_check
from waveport.review.comments import without
from waveport.review.review import Review
from waveport.trees.change import ChangedFile

PUSH_LAG_SECONDS = (1.0, 2.0)  # a push can be announced before the pull request shows it


@dataclass(frozen=True)
class ReviewOutcome:
    review: Review  # without what was dismissed
    verdict: CheckState
    summary: str = ""  # empty where none is to stand
    comments_refused: bool = False
    awaits_approval: str = ""  # how to give it, for where no check could say so


async def pulls_checked_at(api: Api, sha: str) -> list[int]:
    return sorted({run.origin.number for run in await our_check_runs(api, sha) if run.origin})


async def visit(api: Api, number: int, event: Event, services: Services) -> ReviewOutcome | None:
    """None if the pull request is closed, or moved on meanwhile."""
    pull = await _fetch_after(api, number, event)
    if pull is None:
        await services.runs.cancel(keep=None)
        return None
    head, origin = pull.head.sha, Origin(number, event.id)
    await services.runs.cancel(keep=head if pull.is_open else None)
    await end_superseded(api, origin, event.sha, head)
    checks = await Checks.read(api, head, origin)
    if pull.is_open:
        return await _Visit(api, event, pull, checks, services).review()
    await checks.end_unfinished(words.closed())
    return None


async def end_superseded(api: Api, origin: Origin, sha: str, head: str) -> None:
    """Ends what an earlier try left open on `sha`, if the head has moved on from there."""
    if sha and sha != head:
        with suppress(RefusedError):  # the commit is gone
            await (await Checks.read(api, sha, origin)).end_unfinished(words.superseded(head))


async def abandon_review(api: Api, number: int, event: Event, reason: str) -> None:
    """Says on the check that `visit` keeps failing."""
    pull = await fetch_pull(api, number)
    if pull is not None and pull.is_open:
        gated = (await load_config(api, pull.base.ref)).gated
        checks = await Checks.read(api, pull.head.sha, Origin(number, event.id))
        await checks.show(REVIEW_CHECK, words.review_failed(reason, gated=gated))


async def _fetch_after(api: Api, number: int, event: Event) -> PullRequest | None:
    pull = await fetch_pull(api, number)
    for seconds in PUSH_LAG_SECONDS:
        if pull is None or not pull.is_open or pull.head.sha != event.before:
            break
        await asyncio.sleep(seconds)
        pull = await fetch_pull(api, number)
    return pull


@dataclass(frozen=True)
class _Visit:
    api: Api
    event: Event
    pull: PullRequest
    checks: Checks
    services: Services

    @property
    def _rerun(self) -> bool:
        return self.event.reason == "command" or self.event.reruns(REVIEW_CHECK, self.pull.head.sha)

    async def review(self) -> ReviewOutcome | None:
        """Line comments first, then the runner, and last whatever waits for the model."""
        files = await changed_files(self.api, self.pull)
        settings = await pull_settings(self.api, self.pull, files)
        whole = await self._analyse(files, settings)
        if whole is None:
            return None
        threads = await Threads.read(self.api, self.pull.number) if whole.problems else None
        review = without(whole, threads.dismissed) if threads else whole
        dismissed = len(whole.findings) - len(review.findings)
        notes = [words.dismissed(dismissed)] if dismissed else []
        partial = self._is_partial(files)
        remarks = list(settings.problems)
        if partial:
            remarks.append(words.files_left_out(len(files), self.pull.changed_files))
        if unread := sum(skipped.reason == LEFT_OUT for skipped in review.skipped):
            remarks.append(words.too_much_source(unread))
        summary = None
        if not self.pull.draft:
            summary = await self._converse(review, files, threads, remarks, notes)
        runner = self.services.runner(settings.runner)
        if runner and self.event.reason not in ("command", "dismissed"):
            await open_gpu_check(
                self.api,
                self.event,
                self.pull,
                self.checks,
                runner,
                self.services.runs,
                touches_gpu=bool(review.gpu_files or unread) or partial,
                base=merge_base_of(review),
            )
        gpu = runner and self.checks.latest(words.RUN_CHECKS[runner.backend])
        waiting = gpu.summary if gpu and gpu.stage == "action_required" else ""
        verdict = self._verdict(review, remarks, notes, settings)
        if summary is None:
            await self.checks.show(REVIEW_CHECK, verdict)
            return ReviewOutcome(review, verdict, awaits_approval=waiting)
        try:
            await self._conclude(summary, verdict)
        finally:
            summary.stop_waiting()
        refused = words.line_comments_refused() in remarks
        return ReviewOutcome(review, verdict, summary.text, refused, waiting)

    def _is_partial(self, files: tuple[ChangedFile, ...]) -> bool:
        return MAX_LISTED_FILES <= len(files) < self.pull.changed_files

    async def _analyse(
        self, files: tuple[ChangedFile, ...], settings: PullSettings
    ) -> Review | None:
        """None if the pull request moved meanwhile: its list of files names no commit."""
        asked_again = self._rerun and not self.checks.opened_by_this_event(REVIEW_CHECK)
        if asked_again or (reads_code(files) and self.checks.latest(REVIEW_CHECK) is None):
            await self.checks.show(REVIEW_CHECK, words.reviewing())
        review = await review_pull(self.api, self.pull, files, settings.policy, self.services)
        # An earlier try may have opened the runner's check, and failed before it started a run.
        moved = reads_code(files) and await self._superseded(self.checks.unfinished)
        return None if moved else review

    async def _converse(
        self,
        review: Review,
        files: tuple[ChangedFile, ...],
        threads: Threads | None,
        remarks: list[str],
        notes: list[str],
    ) -> Summary | None:
        """Publishes the line comments. Returns the summary that is to stand, if one is."""
        pull, quiet = self.pull, self.services.quiet
        uneventful = not reads_code(files) and not review.needs_summary
        if not uneventful:
            await quiet.forget(pull)
        elif await quiet.includes(pull, self.event):
            return None
        standing = await our_comment(self.api, pull.number, is_summary)
        memory = recall(standing.body)[1] if standing else Memory()
        if standing or review.findings or pull.review_comments:
            threads = threads or await Threads.read(self.api, pull.number)
            count, listed = self.services.count_finding, not self._is_partial(files)
            published = await publish_threads(
                self.api, pull, review, standing, threads, count, all_files_listed=listed
            )
            memory = published.memory
            if published.refused:
                remarks.append(words.line_comments_refused())
        if standing or review.needs_summary:
            return Summary(self.api, pull, review, [*remarks, *notes], standing, memory)
        if uneventful and not memory.posted:
            await quiet.remember(pull)
        return None

    async def _conclude(self, summary: Summary, verdict: CheckState) -> None:
        summary.ask_model(self.services, again=self._rerun)
        if summary.awaits_model:
            await summary.wait_for_model(self.services, PATIENCE_SECONDS)
            ours = [check for check in self.checks.unfinished if check.name == REVIEW_CHECK]
            if await self._superseded(ours):
                return
        await summary.write()
        await self.checks.show(REVIEW_CHECK, verdict)
        if summary.awaits_model:
            await summary.wait_for_model(self.services, None)
            await summary.write()

    def _verdict(
        self, review: Review, remarks: list[str], notes: list[str], settings: PullSettings
    ) -> CheckState:
        """Unlike a note, a remark says that the review fell short, so it is not a success."""
        others = [remark for remark in remarks if remark not in settings.problems]
        output = review_check(review, blob_url=self.pull.blob_url, remarks=[*others, *notes])
        summary = capped("\n\n".join([*settings.problems, output.summary]))
        stage = "neutral" if remarks and output.conclusion == "success" else output.conclusion
        title = words.BROKEN_CONFIG_TITLE if settings.problems else output.title
        return CheckState("failure" if settings.gate_unreadable else stage, title, summary)

    async def _superseded(self, unfinished: list[CheckRun]) -> bool:
        """If so, those checks are ended. What moved the pull request sends its own event."""
        now = await fetch_pull(self.api, self.pull.number)
        if now is None:
            return True
        if now.is_open and now.head.sha == self.pull.head.sha:
            return now.base.ref != self.pull.base.ref  # the next review completes this same check
        ending = words.superseded(now.head.sha) if now.is_open else words.closed()
        for check in unfinished:
            await self.checks.update(check, ending)
        return True
