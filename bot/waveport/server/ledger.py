"""The jobs in the database: how they are named, put in line, counted and removed."""

from collections.abc import Callable, Coroutine
from datetime import UTC, datetime
from typing import Any

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID, WorkflowStatus

from waveport.github.errors import GitHubError
from waveport.handlers.events import Event
from waveport.server.runtime import Runtime

QUEUE = "events"
ACTIVE = ["PENDING", "ENQUEUED"]
FAILED = ["ERROR", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]

_PRIORITIES = 2**31 - 1
_BATCH = 200  # short transactions, as a delivery may be waiting for the database


class ParkedError(Exception):
    """Stored with a job that is given up. The message is fit to stand on a check."""

    @classmethod
    def of(cls, cause: Exception) -> "ParkedError":
        return cls(str(cause) if isinstance(cause, GitHubError) else "an error in waveport itself")


def prefix(kind: str, event: Event) -> str:
    """How the ids of one pull request's jobs begin. `kind` is event or run."""
    return f"{kind}:{event.installation}:{_line(event)}:"


def by_name(event: Event) -> Event:
    """As jobs were stored before they knew their repository's id."""
    return event.model_copy(update={"repository_id": 0})


def _line(event: Event) -> str:
    return f"{event.repository_id or event.repository}#{event.subject}"


def listed(**filters: Any) -> list[WorkflowStatus]:
    return DBOS.list_workflows(load_input=False, load_output=False, **filters)


def enqueue(
    job_id: str, event: Event, job: Callable[..., Coroutine[Any, Any, None]], *more: object
) -> None:
    """Behind that pull request's other jobs. An id that is known is left as it is."""
    # By itself DBOS orders by time, which SQLite tells in whole seconds.
    place = Runtime.current.database.count("jobs") % _PRIORITIES + 1
    with SetWorkflowID(job_id), SetEnqueueOptions(queue_partition_key=_line(event), priority=place):
        DBOS.enqueue_workflow(QUEUE, job, event.model_dump(), *more)
    DBOS.wake_queue(QUEUE)


def drop_installation(installation: int) -> int:
    prefixes = [f"{kind}:{installation}:" for kind in ("event", "run", "parked")]
    jobs = listed(workflow_id_prefix=prefixes, status=ACTIVE + FAILED)
    active = [job.workflow_id for job in jobs if job.status in ACTIVE]
    failed = [job.workflow_id for job in jobs if job.status in FAILED]
    for start in range(0, len(jobs), _BATCH):
        DBOS.cancel_workflows(active[start : start + _BATCH])
        DBOS.delete_workflows(failed[start : start + _BATCH])
    return len(active)


def prune(before: float) -> int:
    """Deletes the jobs that ended before that time."""
    ended = {
        "status": ["SUCCESS", "CANCELLED", *FAILED],
        "completed_before": datetime.fromtimestamp(before, UTC).isoformat(),
    }
    count = 0
    while old := listed(limit=_BATCH, **ended):
        DBOS.delete_workflows([job.workflow_id for job in old])
        count += len(old)
    return count
