"""A fork's own run can only read, so the run that follows it shows what its hosted job found."""

from waveport.action.environment import Environment
from waveport.action.events import followed_run
from waveport.config import RunnerConfig
from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.errors import RefusedError
from waveport.handlers.events import Event
from waveport.handlers.gpu.after_run import after_run, pull_at
from waveport.handlers.gpu.check import finished, gpu_job
from waveport.handlers.gpu.run import UNREADABLE, read_result
from waveport.handlers.services import Services
from waveport.report import checks as words
from waveport.report.formats.annotations import log_line

_CHECK = words.RUN_CHECKS["emulator"]


async def show_fork_result(
    environment: Environment, api: Api, event: Event, services: Services
) -> None:
    run = followed_run(environment)
    try:
        result = await read_result(api, run.id, None, event.sha)
    except UNREADABLE as error:
        needs = " This job needs `actions: read`." * isinstance(error, RefusedError)
        print(log_line("warning", f"The result of the fork's run is not shown: {error}{needs}"))
        return
    pull = result and await pull_at(api, event.number or 0, event.sha)
    if not result or not pull:
        return
    # No GPU is open to a fork's own run, whatever its result says.
    result = result.model_copy(update={"backend": "emulator", "device": None})
    checks = await Checks.read(api, event.sha, Origin(pull.number, event.id))
    check = await checks.show(_CHECK, words.queued(run.html_url))
    job = gpu_job(api, pull, check, RunnerConfig(backend="emulator"), ref="", base="")
    # The run also fails with its review, which says nothing of this job.
    run = run.model_copy(update={"conclusion": "success"})
    await checks.show(_CHECK, await finished(api, job, run, result))
    await after_run(api, pull, result, services)
