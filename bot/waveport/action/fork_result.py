"""A fork's own run can only read, so the run that follows it shows what its hosted job found."""

from waveport.action.environment import Environment
from waveport.action.events import followed_run
from waveport.check_state import CheckState
from waveport.config import RunnerConfig
from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.errors import RefusedError
from waveport.handlers.events import Event
from waveport.handlers.gpu.after_run import after_run, pull_at
from waveport.handlers.gpu.check import finished, gpu_job, has_run
from waveport.handlers.gpu.run import UNREADABLE, read_result
from waveport.handlers.pull_request import ReviewOutcome
from waveport.handlers.services import Services
from waveport.report import checks as words
from waveport.report.formats.annotations import log_line

_RUNNER = RunnerConfig(backend="emulator")
_CHECK = words.RUN_CHECKS[_RUNNER.backend]
_BROKE_OFF = ("failure", "timed_out", "cancelled")


async def show_fork_result(
    environment: Environment, api: Api, event: Event, outcome: ReviewOutcome, services: Services
) -> None:
    pull = await pull_at(api, event.number or 0, event.sha)
    if pull is None:
        return
    checks = await Checks.read(api, event.sha, Origin(pull.number, event.id))
    if outcome.why_no_run:
        await _show_instead(checks, outcome.why_no_run)
        return
    run = followed_run(environment)
    try:
        result = await read_result(api, run.id, None, event.sha)
    except RefusedError as error:
        said = f"The result of the fork's run is not shown: {error} This job needs `actions: read`."
        print(log_line("warning", said))
        return
    except UNREADABLE as error:
        await _show_instead(checks, words.no_result(str(error), run.html_url))
        return
    if result is None:
        # Otherwise nothing shows that the workflow has a hosted job.
        if run.conclusion in _BROKE_OFF and outcome.verdict.stage != "failure":
            await _show_instead(checks, words.nothing_uploaded(run.conclusion, run.html_url))
        return
    # No GPU is open to a fork's own run, whatever its result says.
    result = result.model_copy(update={"backend": "emulator", "device": None})
    check = await checks.show(_CHECK, words.queued(run.html_url))
    job = gpu_job(api, pull, check, _RUNNER, ref="", base="")
    # The run also fails with its review, which says nothing of this job.
    run = run.model_copy(update={"conclusion": "success"})
    await checks.show(_CHECK, await finished(api, job, run, result))
    await after_run(api, pull, result, services)


async def _show_instead(checks: Checks, state: CheckState) -> None:
    """The check may be required. Where a GPU's stands, the workflow has no hosted job."""
    of_gpus = (checks.latest(name) for name in words.RUN_CHECKS.values() if name != _CHECK)
    if not any(of_gpus) and not has_run(checks.latest(_CHECK)):
        await checks.show(_CHECK, words.retried_by_command(state))
