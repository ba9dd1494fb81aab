"""A fork's own run can only read, so the run that follows it shows what its hosted job found."""

from waveport.action.environment import Environment
from waveport.action.events import followed_run
from waveport.check_state import CheckState
from waveport.config import RunnerConfig
from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.errors import RefusedError
from waveport.github.pulls import MAX_LISTED_FILES, PullRequest
from waveport.handlers.events import Event
from waveport.handlers.gpu.after_run import after_run, pull_at
from waveport.handlers.gpu.check import finished, gpu_job, why_no_run
from waveport.handlers.gpu.run import UNREADABLE, read_result
from waveport.handlers.pull_request import ReviewOutcome
from waveport.handlers.services import Services
from waveport.report import checks as words
from waveport.report.formats.annotations import log_line

_RUNNER = RunnerConfig(backend="emulator")
_CHECK = words.RUN_CHECKS[_RUNNER.backend]


async def show_fork_result(
    environment: Environment, api: Api, event: Event, outcome: ReviewOutcome, services: Services
) -> None:
    pull = await pull_at(api, event.number or 0, event.sha)
    if pull is None:
        return
    checks = await Checks.read(api, event.sha, Origin(pull.number, event.id))
    if skipped := _why_no_job(pull, outcome):
        # The check may be required. Where a GPU's stands, the workflow has no hosted job.
        if not any(map(checks.latest, words.RUN_CHECKS.values())):
            await checks.show(_CHECK, skipped)
        return
    run = followed_run(environment)
    try:
        result = await read_result(api, run.id, None, event.sha)
    except UNREADABLE as error:
        needs = " This job needs `actions: read`." * isinstance(error, RefusedError)
        print(log_line("warning", f"The result of the fork's run is not shown: {error}{needs}"))
        return
    if result is None:
        return
    # No GPU is open to a fork's own run, whatever its result says.
    result = result.model_copy(update={"backend": "emulator", "device": None})
    check = await checks.show(_CHECK, words.queued(run.html_url))
    job = gpu_job(api, pull, check, _RUNNER, ref="", base="")
    # The run also fails with its review, which says nothing of this job.
    run = run.model_copy(update={"conclusion": "success"})
    await checks.show(_CHECK, await finished(api, job, run, result))
    await after_run(api, pull, result, services)


def _why_no_job(pull: PullRequest, outcome: ReviewOutcome) -> CheckState | None:
    review = outcome.review
    if review is None:
        return outcome.verdict
    unread = bool(review.skipped) or pull.changed_files > MAX_LISTED_FILES
    return why_no_run(pull, _RUNNER, touches_gpu=review.calls_for_a_run or unread)
