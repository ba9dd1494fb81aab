"""GPU runs as durable workflows. They wait outside the queue, so they hold up no review."""

import asyncio
import logging
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from dbos import DBOS, SetWorkflowID

from waveport.github.errors import GitHubError, NotFoundError
from waveport.handlers.events import Event, RunChanged
from waveport.handlers.gpu.run import Progress, RunFollower
from waveport.handlers.services import GpuJob
from waveport.server import ledger, logs
from waveport.server.runtime import Runtime, unrecorded

CANCEL_SECONDS = 2  # how long a review waits for the runs that it cancels
POLL_SECONDS = (10, 300)  # in case a webhook is lost; the longer, the older the run
ABANDON_SECONDS = 24 * 3600  # past its deadline, where GitHub still takes no ending

Json = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DurableRuns:
    event: Event  # of their pull request

    def followed(self) -> dict[int, str]:
        """The workflows that are under way, by their check's id."""
        prefixes = {ledger.prefix("run", each) for each in (self.event, ledger.by_name(self.event))}
        runs = ledger.listed(workflow_id_prefix=sorted(prefixes), status=ledger.ACTIVE)
        return {int(run.workflow_id.rpartition(":")[2]): run.workflow_id for run in runs}

    async def start(self, job: GpuJob) -> None:
        start_seconds = Runtime.current.settings.run_start_seconds
        progress = Progress(since=time.time(), start_seconds=start_seconds)
        event = self.event
        ending = f"{job.sha}:{job.check_id}"
        workflow_id = ledger.prefix("run", event) + ending
        earlier = [workflow_id, ledger.prefix("run", ledger.by_name(event)) + ending]
        if not await asyncio.to_thread(ledger.listed, workflow_ids=earlier):
            arguments = (event.installation, job.model_dump(), progress.model_dump(), event.id)
            with SetWorkflowID(workflow_id):
                await DBOS.start_workflow_async(_follow, *arguments)

    async def cancel(self, keep: str | None) -> None:
        """Waits a moment for their checks to end, so that the next event finds them ended."""

        async def unwanted() -> list[str]:
            ids = (await asyncio.to_thread(self.followed)).values()
            return [one for one in ids if one.split(":")[-2] != keep]

        ids = await unwanted()
        for workflow_id in ids:
            await DBOS.send_async(workflow_id, {"withdrawn": True, "successor": keep})
        deadline = time.monotonic() + CANCEL_SECONDS
        while ids and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            ids = await unwanted()

    async def stop(self, check_ids: Collection[int], by: str) -> None:
        for check_id, workflow_id in (await asyncio.to_thread(self.followed)).items():
            if check_id in check_ids:
                await DBOS.send_async(workflow_id, {"withdrawn": True, "stopped_by": by})


def wake(change: RunChanged) -> None:
    """The payload is only a nudge: the job asks GitHub about the run that it dispatched."""
    for run in ledger.listed(
        workflow_id_prefix=f"run:{change.installation}:", status=ledger.ACTIVE
    ):
        if (run.attributes or {}).get("run_id") == change.run_id:
            DBOS.send(run.workflow_id, {})


@DBOS.workflow(name="gpu-run")
async def _follow(installation: int, job: Json, progress: Json, delivery: str) -> None:
    """A release that changes this sequence of steps strands the runs that are under way."""
    here_since = time.time()
    while True:
        place = {"repository": job["repository"], "pull": job["number"]}
        with logs.about(delivery, installation=installation, **place):
            move = await _move(installation, job, progress, here_since)
        progress = move["progress"]
        if progress["done"]:
            return
        if move["wait"]:
            progress |= await DBOS.recv_async(timeout_seconds=move["wait"]) or {}


@DBOS.step(name="move")
async def _move(
    installation: int, stored_job: Json, stored_progress: Json, here_since: float
) -> Json:
    job, before = GpuJob.model_validate(stored_job), Progress.model_validate(stored_progress)
    runtime = Runtime.current
    if before.run_id is None and await unrecorded(_was_resumed(str(DBOS.workflow_id))):
        # The process that had it may have dispatched it a moment before it stopped.
        before = before.but(dispatched_at=max(before.dispatched_at, here_since))
    try:
        async with (
            runtime.slots.take(installation),
            runtime.app.session(installation, job.repository) as api,
        ):
            after = await RunFollower(api, job).advance(before)
        if after.has_result:
            ended = job.event(installation, f"result-{job.id}", after.run_id)
            await unrecorded(asyncio.to_thread(runtime.store, ended))
    except Exception as error:
        after, wait = _after_failure(job, before, error)
        return {"progress": after.model_dump(), "wait": wait}
    if after.done:
        log.info("the run's check has ended")
    if after.run_id == before.run_id:
        return {"progress": after.but(failures=0).model_dump(), "wait": _pause(job, after)}
    # Known to `wake` first and fetched after, so that no change falls between the two.
    await unrecorded(
        DBOS.update_workflow_attributes_async(str(DBOS.workflow_id), {"run_id": after.run_id})
    )
    return {"progress": after.model_dump(), "wait": 0}


async def _was_resumed(workflow_id: str) -> bool:
    """After a restart, or from another replica."""
    status = await DBOS.get_workflow_status_async(workflow_id)
    return status is not None and (status.recovery_attempts or 0) > 1


def _pause(job: GpuJob, progress: Progress) -> float:
    age = time.time() - progress.since
    shortest, longest = POLL_SECONDS
    pause = min(max(age / 4, shortest if progress.shown else 1), longest)
    left = progress.allowance(job, started=progress.shown == "in_progress") - age
    return max(min(pause, left), 0.5)


def _after_failure(job: GpuJob, progress: Progress, error: Exception) -> tuple[Progress, float]:
    expected = isinstance(error, GitHubError)
    log.warning("following the run: %s", logs.describe(error), exc_info=not expected)
    if time.time() - progress.since > job.timeout_seconds + ABANDON_SECONDS:
        raise ledger.ParkedError.of(error) from None
    wait = min(2.0 ** min(progress.failures, 10), POLL_SECONDS[1])
    done = isinstance(error, NotFoundError)  # the check itself is gone
    return progress.but(failures=progress.failures + 1, done=done), wait
