"""The queue: each delivery is stored, then handled, one at a time for each pull request."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any

from dbos import DBOS
from sqlalchemy.exc import DBAPIError

from waveport.github.api import Api
from waveport.github.checks import Origin
from waveport.github.errors import GitHubError, NotFoundError, ThrottledError, UnavailableError
from waveport.github.pulls import fetch_pull
from waveport.handlers.commands.dispatch import acknowledge
from waveport.handlers.events import Event
from waveport.handlers.pull_request import ReviewOutcome, end_superseded, pulls_checked_at
from waveport.handlers.routing import give_up, handle
from waveport.handlers.services import Services
from waveport.server import ledger, logs, metrics
from waveport.server.gpu_runs import DurableRuns
from waveport.server.runtime import Runtime, unrecorded

RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15, 15, 30, 60, 120, 300, 300, 600, 600, 1200)
FAULT_RETRIES = 2  # for a failure that is not GitHub or the database being unavailable
THROTTLED_SECONDS = 24 * 3600  # for so long, waiting for a rate limit uses up no retry
MAX_CRASHES = 10

log = logging.getLogger(__name__)


def store(event: Event) -> None:
    """Returns once the event would survive a crash. A redelivery runs only if the first failed."""
    if event.repository_id and _jobs_in_line(ledger.by_name(event)):
        event = ledger.by_name(event)  # behind those that an earlier release left
    job_id = _prefix(event) + event.id
    earlier = DBOS.get_workflow_status(job_id)
    if earlier is not None:
        if earlier.status not in ledger.FAILED:
            return
        DBOS.delete_workflow(job_id)
    ledger.enqueue(job_id, event, _job, time.time())
    if event.comment and _jobs_in_line(event) > 1:
        # In a line of its own, so that it passes the pull request's jobs.
        alone = event.model_copy(update={"number": None, "sha": event.comment.key})
        ledger.enqueue(_prefix(alone) + event.id, alone, _acknowledgement)


def _jobs_in_line(event: Event) -> int:
    """Counts up to two."""
    return len(ledger.listed(workflow_id_prefix=_prefix(event), status=ledger.ACTIVE, limit=2))


def logged_as(event: Event) -> AbstractContextManager[None]:
    place = {"installation": event.installation, "repository": event.repository}
    return logs.about(event.id, **place, pull=event.number)


def _prefix(event: Event) -> str:
    return ledger.prefix("event", event)


@DBOS.workflow(name="event", max_recovery_attempts=MAX_CRASHES)
async def _job(stored: dict[str, Any], stored_at: float) -> None:
    """Has no steps: handlers are safe to repeat, so any release can resume it from the top."""
    await unrecorded(_run(Event.model_validate(stored), stored_at))


@DBOS.workflow(name="acknowledgement", max_recovery_attempts=MAX_CRASHES)
async def _acknowledgement(stored: dict[str, Any]) -> None:
    await unrecorded(_acknowledge(Event.model_validate(stored)))


async def _acknowledge(event: Event) -> None:
    """One try: the command's own job reacts too."""
    assert event.comment
    runtime = Runtime.current
    with logged_as(event), suppress(GitHubError):
        async with (
            runtime.slots.take(event.installation),
            runtime.app.session(event.installation, event.repository) as api,
        ):
            await acknowledge(api, event.comment)


async def _run(event: Event, stored_at: float) -> None:
    number = event.number
    work = partial(_fan_out, event)
    if number is not None:
        work = partial(_handle, number, event, stored_at)
    with logged_as(event):
        try:
            await _persist(event, work)
        except Exception as error:
            parked = ledger.ParkedError.of(error)
            log.exception("parked")
            if number is not None:
                await _announce(number, event, str(parked))
            raise parked from None
        log.info("done after %.1f s", time.time() - stored_at)


async def _persist(event: Event, work: Callable[[], Awaitable[None]]) -> None:
    runtime = Runtime.current
    pauses, faults = iter(RETRY_SECONDS), 0
    patient_until = time.monotonic() + THROTTLED_SECONDS
    while True:
        try:
            async with runtime.slots.take(event.installation):
                return None if await _was_dropped(event) else await work()
        except Exception as error:
            held = isinstance(error, ThrottledError) and error.seconds > 0
            if held and time.monotonic() < patient_until:
                continue  # the next turn comes when the limit has passed
            faults += not isinstance(error, UnavailableError | DBAPIError)
            pause = next(pauses, None)
            if pause is None or faults > FAULT_RETRIES:
                raise
            log.warning("%s; next try in %g s", logs.describe(error), pause)
        await asyncio.sleep(pause)


async def _was_dropped(event: Event) -> bool:
    job = await DBOS.get_workflow_status_async(_prefix(event) + event.id)
    return job is None or job.status == "CANCELLED"


async def _handle(number: int, event: Event, stored_at: float) -> None:
    runtime = Runtime.current
    services = Services(
        runs=DurableRuns(event),
        follow_up=lambda later: asyncio.to_thread(store, later),
        model=runtime.model,
        blobs=runtime.blobs,
        quiet=runtime.quiet,
        others_waiting=partial(_others_waiting, event),
        analysis_threads=runtime.analysis_threads,
        large_analysis_threads=runtime.large_analysis_threads,
        model_threads=runtime.model_threads,
        count_finding=metrics.count_finding,
    )
    async with runtime.app.session(event.installation, event.repository) as api:
        if event.comment:
            await _note_head(api, number, event)
        if isinstance(await handle(api, number, event, services), ReviewOutcome):
            metrics.REVIEW_SECONDS.observe(time.time() - stored_at)


async def _note_head(api: Api, number: int, event: Event) -> None:
    """A command names no commit, so its job keeps the one on which it may leave a check open."""
    job_id = _prefix(event) + event.id
    job = await DBOS.get_workflow_status_async(job_id)
    if job and (pull := await fetch_pull(api, number)):
        earlier = (job.attributes or {}).get("head", "")
        await end_superseded(api, Origin(number, event.id), earlier, pull.head.sha)
        await DBOS.update_workflow_attributes_async(job_id, {"head": pull.head.sha})


async def _fan_out(event: Event) -> None:
    async with Runtime.current.app.session(event.installation, event.repository) as api:
        try:
            numbers = await pulls_checked_at(api, event.sha)
        except NotFoundError:
            return
    for number in numbers:
        await asyncio.to_thread(store, event.model_copy(update={"number": number}))


async def _announce(number: int, event: Event, reason: str) -> None:
    """One try, so as not to hold up the pull request's next event. `parking` makes the others."""
    try:
        async with Runtime.current.app.session(event.installation, event.repository) as api:
            await give_up(api, number, event, reason)
    except Exception as error:
        log.warning("could not say so yet: %s", logs.describe(error))


async def _others_waiting(event: Event) -> None:
    """Returns when this pull request has a later event, or waiting would hold up the server."""
    runtime = Runtime.current
    if runtime.model_waits.locked():
        return
    later = partial(ledger.listed, workflow_id_prefix=_prefix(event), status="ENQUEUED", limit=1)
    async with runtime.model_waits:
        while not runtime.slots.draining and not await asyncio.to_thread(later):
            await asyncio.sleep(0.5)
