"""After a job is given up: no check of its pull request stays open, however late GitHub is back."""

import asyncio
import logging
from typing import Any

from dbos import DBOS, WorkflowStatus

from waveport.github.errors import NotFoundError
from waveport.handlers.abandoned import end_abandoned
from waveport.handlers.events import Event
from waveport.handlers.services import GpuJob
from waveport.server import ledger, logs
from waveport.server.gpu_runs import DurableRuns
from waveport.server.jobs import MAX_CRASHES, logged_as
from waveport.server.runtime import Runtime, unrecorded

log = logging.getLogger(__name__)


def tidy_after_parked() -> None:
    """Queues a job for each parked one, and again at each pass until it has succeeded."""
    parked = ledger.listed(name=["event", "gpu-run"], status=ledger.FAILED)
    tried = {job.workflow_id: job.status for job in ledger.listed(name="parked")} if parked else {}
    for failed in parked:
        # With the time in it, since a redelivery can be parked under the same id again.
        job_id = f"parked:{failed.workflow_id.partition(':')[2]}:{failed.created_at}"
        if tried.get(job_id) in ledger.FAILED:
            DBOS.delete_workflow(job_id)
        elif job_id in tried:
            continue
        whole = DBOS.get_workflow_status(failed.workflow_id)
        if whole and (event := _event_of(whole)).number is not None:
            ledger.enqueue(job_id, event, _tidy, _reason(whole))


def _event_of(job: WorkflowStatus) -> Event:
    arguments = job.input["args"] if job.input else ()
    if job.name == "event":
        head = (job.attributes or {}).get("head")
        return Event.model_validate(arguments[0] | ({"sha": head} if head else {}))
    installation, stored, _, delivery = arguments
    return GpuJob.model_validate(stored).event(installation, delivery)


def _reason(job: WorkflowStatus) -> str:
    if job.status == "ERROR":
        return str(job.error)
    return "the server stopped again and again while working on it"


@DBOS.workflow(name="parked", max_recovery_attempts=MAX_CRASHES)
async def _tidy(stored: dict[str, Any], reason: str) -> None:
    """Runs in the pull request's turn, so an open check is not one that is being worked on."""
    await unrecorded(_end_checks(Event.model_validate(stored), reason))


async def _end_checks(event: Event, reason: str) -> None:
    runtime, number = Runtime.current, event.number or 0
    runs = DurableRuns(event)
    with logged_as(event):
        try:
            async with (
                runtime.slots.take(event.installation),
                runtime.app.session(event.installation, event.repository) as api,
            ):
                followed = await asyncio.to_thread(runs.followed)
                await end_abandoned(api, number, event, reason, followed.keys())
        except NotFoundError:
            return
        except Exception as error:
            log.warning("parked, and its checks not yet ended: %s", logs.describe(error))
            raise RuntimeError(logs.describe(error)) from None
        log.info("parked, and its checks ended: %s", reason)
