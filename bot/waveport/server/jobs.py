"""The queue: each delivery is stored, then handled, one at a time for each pull request."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from waveport.github.errors import GitHubError, NotFoundError, ThrottledError, UnavailableError
from waveport.handlers.events import Event
from waveport.handlers.pull_request import pulls_checked_at
from waveport.handlers.routing import give_up, handle
from waveport.handlers.services import Services
from waveport.server.gpu_runs import DurableRuns
from waveport.server.runtime import Runtime, unrecorded

QUEUE = "events"
RETRY_SECONDS = (0.5, 1, 2, 4, 8, 15, 15, 30, 60, 120, 300, 300, 600, 600, 1200)
FAULT_RETRIES = 2  # for a failure that is not GitHub being unavailable
MAX_CRASHES = 10

_FAILED = ("ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED")

log = logging.getLogger(__name__)


async def store(event: Event) -> None:
    """Returns once the event would survive a crash. A redelivery runs only if the first failed."""
    workflow_id = f"event:{_partition(event)}:{event.id}"
    earlier = await DBOS.get_workflow_status_async(workflow_id)
    if earlier is not None and earlier.status in _FAILED:
        await DBOS.delete_workflow_async(workflow_id)
    with SetWorkflowID(workflow_id), SetEnqueueOptions(queue_partition_key=_partition(event)):
        await DBOS.enqueue_workflow_async(QUEUE, _job, event.model_dump())
    DBOS.wake_queue(QUEUE)


def _partition(event: Event) -> str:
    return f"{event.repository}#{event.number or event.sha}"


@DBOS.workflow(name="event", max_recovery_attempts=MAX_CRASHES)
async def _job(stored: dict[str, Any]) -> None:
    """Has no steps: handlers are safe to repeat, so any release can resume it from the top."""
    await unrecorded(_run(Event.model_validate(stored)))


async def _run(event: Event) -> None:
    name = f"delivery {event.id} ({event.reason} {_partition(event)})"
    number = event.number
    try:
        work = partial(_fan_out, event) if number is None else partial(_handle, number, event)
        await _persist(name, work)
    except Exception as error:
        # Another exception's text may hold anything, so it stays in the log.
        reason = str(error) if isinstance(error, GitHubError) else "an error in waveport itself"
        log.exception("%s failed", name)
        if number is not None:
            await _persist(name, partial(_give_up, number, event, reason))
        raise RuntimeError(reason) from None
    log.info("%s done", name)


async def _persist(name: str, work: Callable[[], Awaitable[None]]) -> None:
    faults = 0
    for pause in RETRY_SECONDS:
        try:
            return await work()
        except Exception as error:
            faults += not isinstance(error, UnavailableError)
            if faults > FAULT_RETRIES:
                raise
            seconds = max(pause, error.seconds if isinstance(error, ThrottledError) else 0)
            reason = error if isinstance(error, GitHubError) else type(error).__name__
            log.warning("%s: %s; next try in %g s", name, reason, seconds)
        await asyncio.sleep(seconds)
    return await work()


async def _handle(number: int, event: Event) -> None:
    runtime = Runtime.current
    services = Services(
        runs=DurableRuns(event.installation, event.repository, number),
        follow_up=store,
        model=runtime.model,
        blobs=runtime.blobs,
        others_waiting=partial(_others_waiting, event),
        analysis_threads=runtime.analysis_threads,
        model_threads=runtime.model_threads,
    )
    async with runtime.app.session(event.installation, event.repository) as api:
        await handle(api, number, event, services)


async def _fan_out(event: Event) -> None:
    async with Runtime.current.app.session(event.installation, event.repository) as api:
        try:
            numbers = await pulls_checked_at(api, event.sha)
        except NotFoundError:
            return
    for number in numbers:
        await store(event.model_copy(update={"number": number}))


async def _give_up(number: int, event: Event, reason: str) -> None:
    async with Runtime.current.app.session(event.installation, event.repository) as api:
        await give_up(api, number, event, reason)


async def _others_waiting(event: Event) -> None:
    """Returns when this pull request has a later event, or a slow model is filling the queue."""
    places = Runtime.current.model_waits
    if places.locked():
        return
    async with places:
        while not await DBOS.list_workflows_async(
            workflow_id_prefix=f"event:{_partition(event)}:",
            status="ENQUEUED",
            limit=1,
            load_input=False,
            load_output=False,
        ):
            await asyncio.sleep(0.5)
