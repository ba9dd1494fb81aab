"""GPU runs as durable workflows. They wait outside the queue, so they hold up no review."""

import asyncio
import logging
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from dbos import DBOS, SetWorkflowID, WorkflowStatus

from waveport.github.errors import GitHubError, NotFoundError, ThrottledError
from waveport.handlers.events import RunChanged
from waveport.handlers.gpu_run import Progress, RunFollower
from waveport.handlers.services import GpuJob
from waveport.server.runtime import Runtime, unrecorded

CANCEL_SECONDS = 2  # how long a review waits for the runs that it cancels
POLL_SECONDS = (10, 300)  # in case a webhook is lost; the longer, the older the run
ABANDON_SECONDS = 24 * 3600  # past its deadline, where GitHub still takes no ending

_ACTIVE = ["PENDING", "ENQUEUED"]

Json = dict[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DurableRuns:
    installation: int
    repository: str
    number: int

    @property
    def _prefix(self) -> str:
        return f"run:{self.installation}:{self.repository}#{self.number}:"

    async def start(self, job: GpuJob) -> None:
        start_seconds = Runtime.current.settings.run_start_seconds
        progress = Progress(since=time.time(), start_seconds=start_seconds)
        workflow_id = f"{self._prefix}{job.sha}:{job.check_id}"
        if await DBOS.get_workflow_status_async(workflow_id) is None:
            with SetWorkflowID(workflow_id):
                await DBOS.start_workflow_async(
                    _follow, self.installation, job.model_dump(), progress.model_dump()
                )

    async def cancel(self, keep: str | None) -> None:
        """Waits a moment for their checks to end, so that the next event finds them ended."""

        async def unwanted() -> list[str]:
            ids = (run.workflow_id for run in await _active(self._prefix))
            return [one for one in ids if not one.startswith(f"{self._prefix}{keep}:")]

        ids = await unwanted()
        for workflow_id in ids:
            await DBOS.send_async(workflow_id, {"withdrawn": True, "successor": keep})
        deadline = time.monotonic() + CANCEL_SECONDS
        while ids and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
            ids = await unwanted()

    async def stop(self, check_ids: Collection[int], by: str) -> None:
        for run in await _active(self._prefix):
            if int(run.workflow_id.rpartition(":")[2]) in check_ids:
                await DBOS.send_async(run.workflow_id, {"withdrawn": True, "stopped_by": by})


async def wake(change: RunChanged) -> None:
    """The payload is only a nudge: the job asks GitHub about the run that it dispatched."""
    for run in await _active(f"run:{change.installation}:"):
        if (run.attributes or {}).get("run_id") == change.run_id:
            await DBOS.send_async(run.workflow_id, {})


async def _active(prefix: str) -> list[WorkflowStatus]:
    return await DBOS.list_workflows_async(
        workflow_id_prefix=prefix, status=_ACTIVE, load_input=False, load_output=False
    )


@DBOS.workflow(name="gpu-run")
async def _follow(installation: int, job: Json, progress: Json) -> None:
    """A release that changes this sequence of steps strands the runs that are under way."""
    while True:
        move = await _move(installation, job, progress)
        progress = move["progress"]
        if progress["done"]:
            return
        if move["wait"]:
            progress |= await DBOS.recv_async(timeout_seconds=move["wait"]) or {}


@DBOS.step(name="move")
async def _move(installation: int, stored_job: Json, stored_progress: Json) -> Json:
    job, before = GpuJob.model_validate(stored_job), Progress.model_validate(stored_progress)
    try:
        async with Runtime.current.app.session(installation, job.repository) as api:
            after = await RunFollower(api, job).advance(before)
    except Exception as error:
        after, wait = _after_failure(job, before, error)
        return {"progress": after.model_dump(), "wait": wait}
    if after.run_id == before.run_id:
        return {"progress": after.but(failures=0).model_dump(), "wait": _pause(job, after)}
    # Known to `wake` first and fetched after, so that no change falls between the two.
    await unrecorded(
        DBOS.update_workflow_attributes_async(str(DBOS.workflow_id), {"run_id": after.run_id})
    )
    return {"progress": after.model_dump(), "wait": 0}


def _pause(job: GpuJob, progress: Progress) -> float:
    age = time.time() - progress.since
    shortest, longest = POLL_SECONDS
    pause = min(max(age / 4, shortest if progress.shown else 1), longest)
    left = progress.allowance(job, started=progress.shown == "in_progress") - age
    return max(min(pause, left), 0.5)


def _after_failure(job: GpuJob, progress: Progress, error: Exception) -> tuple[Progress, float]:
    expected = isinstance(error, GitHubError)
    log.warning("%s#%d: %s", job.repository, job.number, error, exc_info=not expected)
    hopeless = time.time() - progress.since > job.timeout_seconds + ABANDON_SECONDS
    wait = min(2.0 ** min(progress.failures, 10), POLL_SECONDS[1])
    if isinstance(error, ThrottledError):
        wait = max(wait, error.seconds)
    done = hopeless or isinstance(error, NotFoundError)  # the check itself is gone
    return progress.but(failures=progress.failures + 1, done=done), wait
