"""A workflow's GPU run: a job that depends on this one, and that a concurrency group cancels."""

import json
from collections.abc import Collection
from dataclasses import dataclass

from waveport.github.api import Api
from waveport.github.checks import CheckRun, Checks, Origin
from waveport.handlers.events import Event
from waveport.handlers.services import GpuJob
from waveport.report.checks import REVIEW_CHECK


@dataclass
class NextJobs:
    """What the step's outputs ask of the jobs after it."""

    number: int | str  # the pull request or merge group whose concurrency group they join
    job: GpuJob | None = None
    cancel: bool = False

    @property
    def outputs(self) -> dict[str, object]:
        job = self.job
        if job is None:
            return {"number": self.number, "cancel": json.dumps(self.cancel)}
        ticket = job.model_dump_json()
        return {"number": job.number or job.sha, "cancel": "false", "ticket": ticket, **job.inputs}


@dataclass(frozen=True)
class DependentRuns:
    """With no database, an open check is what tells that another workflow run has the job."""

    api: Api
    number: int
    event: Event
    next_jobs: NextJobs

    async def start(self, job: GpuJob) -> None:
        event = self.event
        ours = Origin(self.number, event.comment.key if event.comment else event.id)
        open_runs = await open_gpu_checks(self.api, self.number, job.sha)
        taken = any(run.id == job.check_id and run.origin != ours for run in open_runs)
        # A workflow run that was cancelled outright leaves its check open.
        if not taken or (event.reason == "rerun" and event.sha == job.sha):
            self.next_jobs.job = job

    async def cancel(self, keep: str | None) -> None:
        if keep is None or (
            self.event.before and not await open_gpu_checks(self.api, self.number, keep)
        ):
            self._cancel_group()

    async def stop(self, check_ids: Collection[int], by: str) -> None:
        self._cancel_group()

    def _cancel_group(self) -> None:
        self.next_jobs.number, self.next_jobs.cancel = self.event.subject, True


async def open_gpu_checks(api: Api, number: int, sha: str) -> list[CheckRun]:
    checks = await Checks.read(api, sha, Origin(number, ""))
    return [run for run in checks.unfinished if run.name != REVIEW_CHECK]
