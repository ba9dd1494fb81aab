"""The event that started the workflow, as the handlers take it."""

import json
from typing import Any

from pydantic import ValidationError

from waveport.action.environment import Environment, InputError
from waveport.action.other_reviews import RUN
from waveport.github.api import Record
from waveport.github.pulls import Sha, pulls_from
from waveport.github.workflows import WorkflowRun
from waveport.handlers.events import Event, PayloadError, parse_event

_PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target")
_OTHER_EVENTS = ("issue_comment", "pull_request_review_comment", "merge_group", "workflow_run")


class _Fork(Record):
    full_name: str


class _ForkRun(Record):
    """GitHub lists no pull request with a fork's run."""

    event: str
    head_sha: Sha
    head_branch: str
    head_repository: _Fork


async def read_event(environment: Environment) -> Event | None:
    """None if it holds nothing for waveport. Raises InputError."""
    name = environment.github_event_name
    if name not in (*_PULL_REQUEST_EVENTS, *_OTHER_EVENTS):
        raise InputError(
            f"The mode 'review' needs a pull request, a merge group or a comment, not '{name}'."
        )
    # A workflow's payload is the webhook's, less the installation.
    place = {"installation": {"id": 0}, "repository": {"full_name": environment.github_repository}}
    try:
        payload = json.loads(environment.github_event_path.read_bytes()) | place
        if environment.follows_a_fork:
            event = await _after_fork_run(environment, payload.get("workflow_run"))
        elif name in _PULL_REQUEST_EVENTS:
            event = _pull_request_event(environment, payload)
        else:
            event = _parsed(environment, name, payload)
    except (OSError, json.JSONDecodeError, PayloadError, ValidationError) as error:
        raise InputError(f"The event's payload is unusable: {error}") from None
    if event is None or event.comment or environment.github_run_attempt == 1:
        return event
    rerun = {"reason": "rerun", "before": None, "sender": environment.github_triggering_actor}
    return event.model_copy(update=rerun)


def followed_run(environment: Environment) -> WorkflowRun:
    """The fork's run whose end started this one."""
    payload = json.loads(environment.github_event_path.read_bytes())
    return WorkflowRun.model_validate(payload["workflow_run"])


def _delivery(environment: Environment) -> str:
    return f"{RUN}{environment.github_run_id}-{environment.github_run_attempt}"


def _parsed(environment: Environment, name: str, payload: dict[str, Any]) -> Event | None:
    event = parse_event(name, _delivery(environment), json.dumps(payload).encode())
    return event if isinstance(event, Event) else None


def _pull_request_event(environment: Environment, payload: dict[str, Any]) -> Event | None:
    """Any activity is a reason for a whole look: its run may have displaced that of a push."""
    payload = payload | {"label": None}
    return _parsed(environment, "pull_request", payload) or _parsed(
        environment, "pull_request", payload | {"action": "ready_for_review"}
    )


async def _after_fork_run(environment: Environment, described: object) -> Event | None:
    run = _ForkRun.model_validate(described)
    fork = run.head_repository.full_name
    if run.event != "pull_request" or fork == environment.github_repository:
        return None
    owner = fork.partition("/")[0]
    numbers = await environment.with_github(
        lambda api: pulls_from(api, owner, run.head_branch, run.head_sha)
    )
    if not numbers:  # closed, or pushed to: then another run follows
        return None
    return Event(
        id=_delivery(environment),
        installation=0,
        repository=environment.github_repository,
        number=max(numbers),
        sha=run.head_sha,
        reason="changed",
    )
