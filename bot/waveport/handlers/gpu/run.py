"""One job on the runner, from dispatch to the end of its check, a repeatable move at a time."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from waveport.check_state import CheckState
from waveport.github.api import Api, Record
from waveport.github.checks import update_check
from waveport.github.errors import RefusedError, ThrottledError, UnavailableError
from waveport.github.pulls import MERGE_GROUP
from waveport.github.workflows import (
    ArtifactError,
    WorkflowRun,
    cancel_run,
    dispatch,
    fetch_run,
    find_our_run,
    read_artifact,
)
from waveport.handlers.gpu.check import finished
from waveport.handlers.publish.replies import post_result
from waveport.handlers.services import GpuJob
from waveport.report import checks as words
from waveport.report.replies import run_ended
from waveport.results import (
    ARTIFACT_MEMBER,
    ARTIFACT_NAME,
    MAX_RESULT_BYTES,
    InvalidResultError,
    RunResult,
    parse_result,
)

LISTING_LAG_SECONDS = 15.0  # how long a dispatched run may take to be listed
MAX_DISPATCHES = 5
UNREADABLE = (ArtifactError, InvalidResultError, RefusedError)
_CLOCK_SKEW_SECONDS = 3600

log = logging.getLogger(__name__)


class Progress(Record):
    """It is stored, so a new field needs a default. Times are seconds since 1970."""

    version: Literal[1] = 1
    since: float
    start_seconds: float | None = None  # the server's own limit on waiting for a runner
    dispatches: int = 0  # those that took effect, or may have
    dispatched_at: float = 0
    accepted: bool = False  # GitHub confirmed one
    run_id: int | None = None
    shown: str = ""  # the stage on the check, with its link to the run
    withdrawn: bool = False
    successor: str | None = None  # the head that replaced this commit; None once closed
    stopped_by: str = ""  # whose command withdrew it
    failures: int = 0  # moves in a row that raised
    done: bool = False
    has_result: bool = False  # for `after_run`

    def allowance(self, job: GpuJob, *, started: bool) -> float:
        """Seconds from `since` until the run must have started, or else have ended."""
        if started or self.start_seconds is None:
            return job.timeout_seconds
        return min(self.start_seconds, job.timeout_seconds)

    def but(self, **changes: object) -> "Progress":
        return self.model_copy(update=changes)


@dataclass(frozen=True)
class RunFollower:
    api: Api
    job: GpuJob

    @property
    def _host(self) -> Api:
        return self.api.at(self.job.runner_repository)

    async def advance(self, progress: Progress) -> Progress:
        """Store what this returns before calling again. If it raises, no dispatch was made."""
        now = time.time()
        if progress.run_id is None:
            return await self._dispatch(progress, now)
        run = await fetch_run(self._host, progress.run_id)
        if run is not None and run.status == "completed":
            if progress.withdrawn and run.conclusion == "cancelled":
                return await self._end(progress, self._withdrawal(progress))
            ending, result = await self.outcome(run)
            return (await self._end(progress, ending)).but(has_result=result is not None)
        if run is None and now - progress.dispatched_at > LISTING_LAG_SECONDS:
            return await self._end(progress, words.no_result("The run was deleted.", ""))
        if run is None:
            return progress
        started = run.status == "in_progress" or progress.shown == "in_progress"
        if early := self._early_end(progress, now, run.html_url, started=started):
            await self._cancel(run)
            return await self._end(progress, early)
        state = words.running(run.html_url) if started else words.queued(run.html_url)
        if state.stage != progress.shown:
            await update_check(self.api, self.job.check_id, state)
        return progress.but(shown=state.stage)

    async def _dispatch(self, progress: Progress, now: float) -> Progress:
        """A dispatch that failed, or that a crash cut short, may have made a run: look first."""
        since = datetime.fromtimestamp(progress.since - _CLOCK_SKEW_SECONDS, UTC)
        job = self.job
        try:
            if found := await find_our_run(self._host, job.workflow, job.id, since):
                return progress.but(run_id=found)
        except RefusedError as error:
            return await self._not_dispatched(progress, str(error))
        if now - progress.dispatched_at < LISTING_LAG_SECONDS:
            return progress
        if early := self._early_end(progress, now, "", started=False):
            return await self._end(progress, early)
        if progress.accepted:
            return progress
        if progress.dispatches == MAX_DISPATCHES:
            return await self._not_dispatched(progress, f"GitHub failed {MAX_DISPATCHES} times")
        inputs = job.inputs
        if job.runner_repository != job.repository:
            inputs["repository"] = job.repository
        sent = progress.but(dispatches=progress.dispatches + 1)
        try:
            run_id = await dispatch(self._host, job.workflow, job.ref, inputs)
        except ThrottledError:
            raise
        except UnavailableError as error:
            log.warning("%s#%d: dispatch unconfirmed: %s", job.repository, job.number, error)
            return sent.but(dispatched_at=time.time())
        except RefusedError as error:
            return await self._not_dispatched(progress, str(error))
        return sent.but(dispatched_at=time.time(), accepted=True, run_id=run_id)

    def _early_end(
        self, progress: Progress, now: float, url: str, *, started: bool
    ) -> CheckState | None:
        if progress.withdrawn:
            return self._withdrawal(progress)
        allowed = progress.allowance(self.job, started=started)
        if now - progress.since < allowed:
            return None
        return words.overdue(allowed, url) if started else words.never_started(allowed, url)

    async def _cancel(self, run: WorkflowRun) -> None:
        try:
            await cancel_run(self._host, run.id)
        except RefusedError as error:  # the check must end all the same
            log.warning("%s: run %d not cancelled: %s", self._host.repository, run.id, error)

    async def outcome(
        self, run: WorkflowRun, downloaded: bytes | None = None
    ) -> tuple[CheckState, RunResult | None]:
        """How the check is to end, and the result, if it is evidence for the pull request."""
        url, job = run.html_url, self.job
        if run.conclusion == "cancelled":
            return words.run_cancelled(url), None
        try:
            if downloaded is None:
                result = await read_result(self._host, run.id, job.id, job.sha)
            else:
                result = parse_result(downloaded, job=job.id, sha=job.sha)
        except UNREADABLE as error:
            return words.no_result(str(error), url), None
        if result is None:
            return words.nothing_uploaded(run.conclusion, url), None
        state = await finished(self.api, job, run, result)
        return state, result if job.speaks_for_the_commit else None

    async def _not_dispatched(self, progress: Progress, reason: str) -> Progress:
        state = words.not_dispatched(self.job.workflow, self.job.runner_repository, reason)
        return await self._end(progress, state)

    async def _end(self, progress: Progress, state: CheckState) -> Progress:
        # A command that stops a run has its own reply.
        await self.conclude(state, quietly=state == words.stopped(progress.stopped_by))
        return progress.but(done=True)

    async def conclude(self, state: CheckState, *, quietly: bool = False) -> None:
        """Ends the check, and tells the result to whoever asked for the run."""
        job = self.job
        if job.number == MERGE_GROUP:
            state = words.retried_by_queueing(state)
        elif job.asked_in or self.api.identity.app_id is None:
            state = words.retried_by_command(state)
        await update_check(self.api, job.check_id, state)
        if job.asked_in and not quietly:
            with_tables = job.request is not None and job.request.task != "test"
            body = run_ended(job.sha, state, with_tables=with_tables)
            with suppress(RefusedError):  # a locked conversation; the check has it too
                await post_result(self.api, job.number, job.asked_in, body)

    def _withdrawal(self, progress: Progress) -> CheckState:
        if progress.stopped_by:
            return words.stopped(progress.stopped_by)
        if self.job.number == MERGE_GROUP:
            return words.dequeued()
        return words.superseded(progress.successor) if progress.successor else words.closed()


async def read_result(host: Api, run_id: int, job: str | None, sha: str) -> RunResult | None:
    """None if the run uploaded none. Raises one of UNREADABLE."""
    content = await read_artifact(host, run_id, ARTIFACT_NAME, ARTIFACT_MEMBER, MAX_RESULT_BYTES)
    return None if content is None else parse_result(content, job=job, sha=sha)
