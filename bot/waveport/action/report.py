"""The mode `report`: ends the check of a GPU job, whose own token can only read."""

from pydantic import ValidationError

from waveport.action.environment import Environment, InputError
from waveport.action.gpu_job import DependentRuns, NextJobs, open_gpu_checks
from waveport.github.api import Api
from waveport.github.errors import RefusedError
from waveport.github.workflows import WorkflowRun
from waveport.handlers.events import Event
from waveport.handlers.gpu.after_run import after_run, pull_at
from waveport.handlers.gpu.run import RunFollower
from waveport.handlers.services import GpuJob, Services
from waveport.report.formats.annotations import log_line
from waveport.results import ARTIFACT_MEMBER, MAX_RESULT_BYTES

_NEEDS_MORE = (
    "The result stands only on its check. To have it reach the review, give this job "
    "`contents: read` and `pull-requests: write`."
)


async def _no_follow_up(event: Event) -> None:
    raise AssertionError("a result leads to no further event")


def _downloaded(environment: Environment) -> bytes | None:
    """On Enterprise Server a step fetches the result, which the API does not list yet."""
    file = environment.waveport_work / "downloaded" / ARTIFACT_MEMBER
    if not file.is_file():
        return None
    with file.open("rb") as opened:
        return opened.read(MAX_RESULT_BYTES + 1)


async def report(environment: Environment) -> int:
    try:
        job = GpuJob.model_validate_json(environment.ticket)
    except ValidationError:
        raise InputError("The input 'ticket' must be that output of the mode 'review'.") from None
    if not environment.outcome:
        raise InputError("The input 'outcome' must be the GPU job's `result`.")
    run = WorkflowRun(
        id=environment.github_run_id, conclusion=environment.outcome, html_url=environment.run_url
    )

    async def conclude(api: Api) -> None:
        if run.conclusion == "cancelled":
            still_open = await open_gpu_checks(api, job.number, job.sha)
            if job.check_id not in (check.id for check in still_open):
                return  # what cancelled the job has said why on its check
        follower = RunFollower(api, job)
        state, result = await follower.outcome(run, _downloaded(environment))
        await follower.conclude(state)
        if result is None:
            return
        runs = DependentRuns(api, job.number, job.event(0, ""), NextJobs(job.number))
        try:
            if pull := await pull_at(api, job.number, job.sha):
                await after_run(api, pull, result, Services(runs, _no_follow_up))
        except RefusedError:
            print(log_line("warning", _NEEDS_MORE))

    await environment.with_github(conclude)
    return 0
