"""What a runner's result adds to the review. A pull request can forge it, so no verdict changes.

This happens in the pull request's turn, so never beside a review of it.
"""

import logging
from contextlib import suppress
from dataclasses import replace

from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.conversation import our_comment, write_comment
from waveport.github.errors import RefusedError
from waveport.github.pulls import PullRequest, fetch_pull
from waveport.handlers.assessment import Conversation
from waveport.handlers.events import EndedRun, Event
from waveport.handlers.gpu.run import UNREADABLE, read_result
from waveport.handlers.publish.evidence import publish_evidence
from waveport.handlers.publish.memory import recall, remember
from waveport.handlers.services import Services
from waveport.report.checks import REVIEW_CHECK
from waveport.report.port.evidence import PORT_BRANCH, is_port_evidence, port_evidence
from waveport.report.review.kernels import kernels_in, with_kernels
from waveport.results import RunResult

log = logging.getLogger(__name__)


async def pull_at(api: Api, number: int, sha: str) -> PullRequest | None:
    """None once it has closed or moved on."""
    pull = await fetch_pull(api, number)
    return pull if pull and pull.is_open and pull.head.sha == sha else None


async def collect_result(api: Api, event: Event, run: EndedRun, services: Services) -> None:
    pull = await pull_at(api, event.number or 0, event.sha)
    if pull is None:
        return
    try:
        result = await read_result(api.at(run.repository), run.run_id, run.job, event.sha)
    except UNREADABLE as error:
        log.warning("%s#%d: the result is gone: %s", api.repository, pull.number, error)
        return
    if result:
        await after_run(api, pull, result, services)


async def after_run(api: Api, pull: PullRequest, result: RunResult, services: Services) -> None:
    """`result` is of the pull request's head. Safe to repeat."""
    await _show_how_far_checked(api, pull, result)
    if pull.head.ref.startswith(PORT_BRANCH) and not pull.from_fork:
        await _show_port_evidence(api, pull, result)
    try:
        await publish_evidence(api, pull, result)
    except RefusedError as error:  # the run's check names the same lines
        if api.identity.app_id is None:
            raise  # the Action says which permission it lacks
        log.warning("%s#%d: no comments from the result: %s", api.repository, pull.number, error)


async def _show_port_evidence(api: Api, pull: PullRequest, result: RunResult) -> None:
    with suppress(RefusedError):  # the run's check has the same
        standing = await our_comment(api, pull.number, is_port_evidence)
        await write_comment(api, pull.number, port_evidence(result, pull.head.sha), standing)


async def _show_how_far_checked(api: Api, pull: PullRequest, result: RunResult) -> None:
    checks = await Checks.read(api, pull.head.sha, Origin(pull.number, ""))
    check = checks.latest(REVIEW_CHECK)
    if check and (state := check.state) and (kernels := kernels_in(state.summary)):
        summary = with_kernels(state.summary, kernels.with_result(result))
        await checks.show(REVIEW_CHECK, replace(state, summary=summary))
    if standing := (await Conversation.read(api, pull.number)).summary:
        text, memory = recall(standing.body)
        kernels = kernels_in(text)
        if kernels and memory.reviewed and pull.head.sha.startswith(memory.reviewed):
            body = remember(with_kernels(text, kernels.with_result(result)), memory)
            with suppress(RefusedError):  # a locked conversation; the check has it too
                await write_comment(api, pull.number, body, standing)
