"""What any event on a pull request leads to.

An event is only a reason to look: the work follows from the pull request as it is now. So events
may come late, twice or out of order, and a handler that failed half-way is simply called again.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

from waveport.check_state import CheckState
from waveport.github.api import Api
from waveport.github.checks import CheckRun, Checks, Origin, our_check_runs
from waveport.github.errors import RefusedError
from waveport.github.pulls import MERGE_GROUP, PullRequest, changed_files, fetch_pull
from waveport.handlers.analysis import reads_code, review_pull, while_current
from waveport.handlers.assessment import Assessment, Conversation, assess
from waveport.handlers.events import Event
from waveport.handlers.gpu.check import has_run, open_gpu_check
from waveport.handlers.publish.memory import Memory, recall
from waveport.handlers.publish.summary import PATIENCE_SECONDS, Summary
from waveport.handlers.publish.threads import Threads, publish_threads
from waveport.handlers.services import Services
from waveport.handlers.settings import PullSettings, heeds_label, load_config, pull_settings
from waveport.report import checks as words
from waveport.report.checks import REVIEW_CHECK
from waveport.report.review.kernels import kernels_in
from waveport.review.kernels import Kernels, changed_kernels
from waveport.review.review import Review
from waveport.trees.change import ChangedFile

PUSH_LAG_SECONDS = (1.0, 2.0)  # a push can be announced before the pull request shows it
_FROM_COMMANDS = ("command", "dismissed")


@dataclass(frozen=True)
class ReviewOutcome:
    review: Review | None  # without what was dismissed; None: it was skipped
    verdict: CheckState
    why_no_run: CheckState | None
    summary: str = ""  # empty where none is to stand
    comments_refused: bool = False
    awaits_approval: str = ""  # how to give it, for where no check could say so


async def pulls_checked_at(api: Api, sha: str) -> list[int]:
    numbers = {run.origin.number for run in await our_check_runs(api, sha) if run.origin}
    return sorted(numbers - {MERGE_GROUP})


async def visit(api: Api, number: int, event: Event, services: Services) -> ReviewOutcome | None:
    """None if the pull request is closed, moved on meanwhile, or needs no new look."""
    pull = await _fetch_after(api, number, event)
    if pull is None:
        await services.runs.cancel(keep=None)
        return None
    if event.label is not None and not await heeds_label(api, pull, event.label):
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


async def show_skipped(checks: Checks, settings: PullSettings, services: Services) -> ReviewOutcome:
    """On both checks, as either may be required. A run's result is left standing."""
    assert settings.skipped
    await checks.show(REVIEW_CHECK, settings.skipped)
    name = (runner := services.runner(settings.runner)) and words.RUN_CHECKS[runner.backend]
    if name and not has_run(checks.latest(name)):
        await checks.show(name, settings.skipped)
    return ReviewOutcome(None, settings.skipped, settings.skipped)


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
        if settings.skipped and self.event.reason not in _FROM_COMMANDS:
            return await show_skipped(self.checks, settings, self.services)
        whole = await self._analyse(files, settings)
        if whole is None:
            return None
        assessment = await assess(self.api, self.pull, files, whole, settings, self.services)
        review, kernels = assessment.review, self._kernels(assessment.review)
        summary = None if self.pull.draft else await self._converse(assessment, files, kernels)
        runner = self.services.runner(settings.runner)
        if runner and self.event.reason not in _FROM_COMMANDS:
            await open_gpu_check(
                self.api,
                self.event,
                self.pull,
                self.checks,
                runner,
                self.services.runs,
                skipped=assessment.why_no_run,
                base=assessment.merge_base,
            )
        gpu = runner and self.checks.latest(words.RUN_CHECKS[runner.backend])
        waiting = gpu.summary if gpu and gpu.stage == "action_required" else ""
        verdict = assessment.verdict(kernels)
        if summary is None:
            await self.checks.show(REVIEW_CHECK, verdict)
            return ReviewOutcome(review, verdict, assessment.why_no_run, awaits_approval=waiting)
        try:
            await self._conclude(summary, verdict)
        finally:
            summary.stop_waiting()
        refused = words.line_comments_refused() in assessment.remarks
        return ReviewOutcome(review, verdict, assessment.why_no_run, summary.text, refused, waiting)

    def _kernels(self, review: Review) -> Kernels:
        """With what runs of this commit have shown, which the review's check keeps."""
        shown = filter(None, (kernels_in(run.summary) for run in self.checks.history(REVIEW_CHECK)))
        return reduce(Kernels.with_earlier, shown, changed_kernels(review))

    async def _analyse(
        self, files: tuple[ChangedFile, ...], settings: PullSettings
    ) -> Review | None:
        """None if the pull request moved meanwhile: its list of files names no commit."""
        asked_again = self._rerun and not self.checks.opened_by_this_event(REVIEW_CHECK)
        if asked_again or (reads_code(files) and self.checks.latest(REVIEW_CHECK) is None):
            await self.checks.show(REVIEW_CHECK, words.reviewing())
        reviewing = review_pull(self.api, self.pull, files, settings.policy, self.services)
        review = await while_current(self.api, self.pull, reviewing)
        # An earlier try may have opened the runner's check, and failed before it started a run.
        moved = reads_code(files) and await self._superseded(self.checks.unfinished)
        return None if moved else review

    async def _converse(
        self, assessment: Assessment, files: tuple[ChangedFile, ...], kernels: Kernels
    ) -> Summary | None:
        """Publishes the line comments. Returns the summary that is to stand, if one is."""
        pull, quiet, review = self.pull, self.services.quiet, assessment.review
        uneventful = not reads_code(files) and not review.needs_summary
        if not uneventful:
            await quiet.forget(pull)
        elif await quiet.includes(pull, self.event):
            return None
        standing = (assessment.said or await Conversation.read(self.api, pull.number)).summary
        memory = recall(standing.body)[1] if standing else Memory()
        if standing or review.findings or pull.review_comments:
            threads = assessment.threads or await Threads.read(self.api, pull.number)
            count, listed = self.services.count_finding, not assessment.is_partial
            published = await publish_threads(
                self.api, pull, review, standing, threads, count, all_files_listed=listed
            )
            memory = published.memory
            if published.refused:
                assessment.remarks.append(words.line_comments_refused())
        if standing or review.needs_summary:
            remarks = [*assessment.remarks, *assessment.notes]
            return Summary(self.api, pull, review, kernels, remarks, standing, memory)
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
