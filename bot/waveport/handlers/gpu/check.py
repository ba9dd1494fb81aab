"""The runner's check: whether a commit goes there, and how its result concludes.

The commit's code runs there, so a fork's needs approval.
"""

import logging

from waveport.check_state import CheckState, Stage
from waveport.config import RunnerConfig
from waveport.github.annotations import annotate
from waveport.github.api import Api
from waveport.github.checks import UNWRITTEN, CheckRun, Checks
from waveport.github.errors import RefusedError
from waveport.github.pulls import PullRequest
from waveport.github.repository import can_write, fetch_repository
from waveport.github.workflows import WorkflowRun
from waveport.handlers.events import Event
from waveport.handlers.services import GpuJob, GpuRuns
from waveport.handlers.settings import load_config
from waveport.report import checks as words
from waveport.report.build.annotations import build_annotations
from waveport.report.run.markdown import run_markdown, run_title
from waveport.results import RunResult
from waveport.runner.verdict import Verdict, falls_short, judge

_NOT_YET_RUN = ("skipped", "action_required")
_STAGES: dict[Verdict, Stage] = {
    Verdict.PASSED: "success",
    Verdict.UNAFFECTED: "skipped",
    Verdict.BUILD_ONLY: "neutral",
}

log = logging.getLogger(__name__)


def has_run(check: CheckRun | None) -> bool:
    """Or is running."""
    return check is not None and check.stage not in _NOT_YET_RUN


def why_no_run(
    pull: PullRequest, runner: RunnerConfig | None, *, touches_gpu: bool
) -> CheckState | None:
    if pull.draft:
        return words.draft()
    if not touches_gpu:
        return words.no_gpu_file()
    if runner and runner.label and not pull.has_label(runner.label):
        return words.awaiting_label(runner.label)
    return None


async def open_gpu_check(
    api: Api,
    event: Event,
    pull: PullRequest,
    checks: Checks,
    runner: RunnerConfig,
    runs: GpuRuns,
    *,
    skipped: CheckState | None,
    base: str,
) -> None:
    """A commit runs once. Only a re-run, or its return after a cancelled run, sends it again."""
    name = words.RUN_CHECKS[runner.backend]
    check = checks.latest(name)
    if check is None or check.finished:
        if has_run(check) and not _runs_again(event, pull, checks, name):
            return
        if skipped:
            await checks.show(name, skipped)
            return
        if pull.from_fork and not await _approved(api, event, pull, checks, name, has_run(check)):
            return
    ref = await runner_ref(api, pull, runner)
    if ref is None:
        await checks.show(name, words.runner_not_open(str(runner.repository), api.repository))
        return
    if check is None or check.finished:
        check = await checks.show(name, words.queued())
    await runs.start(gpu_job(api, pull, check, runner, ref, base))


def gpu_job(
    api: Api, pull: PullRequest, check: CheckRun, runner: RunnerConfig, ref: str, base: str
) -> GpuJob:
    return GpuJob(
        repository=api.repository,
        repository_id=pull.base.repo.id,
        number=pull.number,
        sha=pull.head.sha,
        check_id=check.id,
        backend=runner.backend,
        runner_repository=runner.repository or api.repository,
        workflow=runner.workflow,
        ref=ref,
        timeout_seconds=runner.timeout * 60,
        base=base,
    )


def _runs_again(event: Event, pull: PullRequest, checks: Checks, name: str) -> bool:
    if checks.opened_by_this_event(name):
        return False
    returned = event.reason in ("reopened", "pushed") and event.sha == pull.head.sha
    cancelled = checks.history(name)[-1].stage == "cancelled"
    return event.reruns(name, pull.head.sha) or (returned and cancelled)


async def _approved(
    api: Api, event: Event, pull: PullRequest, checks: Checks, name: str, ran: bool
) -> bool:
    """Asks for approval where it is missing. A re-run repeats an approval, but never gives one."""
    head = pull.head.sha
    repeats = ran and event.reruns(name, head)
    pressed = repeats or (event.reason == "approve" and event.sha == head)
    if pressed and await can_write(api, event.sender):
        return True
    if not repeats:
        refused = event.sender if pressed else None
        is_app = api.identity.app_id is not None  # a workflow hears no button
        await checks.show(
            name, words.awaiting_approval(head, pull.html_url, refused, with_button=is_app)
        )
    return False


async def runner_ref(api: Api, pull: PullRequest, runner: RunnerConfig) -> str | None:
    """The branch whose workflow runs. None if a separate repository does not accept this one."""
    if runner.repository is None or runner.repository.lower() == api.repository.lower():
        return pull.base.repo.default_branch
    host = api.at(runner.repository)
    try:
        branch = (await fetch_repository(host)).default_branch
        its_runner = (await load_config(host, branch)).config.runner
    except RefusedError:
        return None
    senders = its_runner.accept if its_runner else []
    return branch if api.repository.lower() in map(str.lower, senders) else None


async def finished(api: Api, job: GpuJob, run: WorkflowRun, result: RunResult) -> CheckState:
    """How the check is to end. What the compiler said of single lines is put on them at once."""
    verdict, url = judge(result, job.backend), run.html_url
    stage = _STAGES.get(verdict, "failure")
    build = result.build
    if verdict is Verdict.BUILD_ONLY and build and build.files and not falls_short(build):
        stage = "success"
    if stage != "failure" and run.conclusion != "success":
        return words.failed_beside_tests(run.conclusion, url)
    title, summary = run_title(result, job.backend), run_markdown(result, job.backend, url)
    state = CheckState(stage, title, summary, url)
    if (annotations := build_annotations(result.build)) and job.check_id != UNWRITTEN:
        try:
            await annotate(api, job.check_id, state, annotations)
        except RefusedError as error:  # the summary names the same lines
            log.warning("%s#%d: annotations refused: %s", job.repository, job.number, error)
    return state
