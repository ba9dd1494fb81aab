"""The mode `report`: ends the check of a GPU job, whose own token can only read."""

from pydantic import ValidationError

from waveport.action.environment import Environment, InputError
from waveport.action.gpu_job import open_gpu_checks
from waveport.github.api import Api
from waveport.github.workflows import WorkflowRun
from waveport.handlers.gpu.run import RunFollower
from waveport.handlers.services import GpuJob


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
        await follower.conclude(await follower.outcome(run))

    await environment.with_github(conclude)
    return 0
