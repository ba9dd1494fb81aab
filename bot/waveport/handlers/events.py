"""From GitHub's payloads to the few things that waveport reacts to."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from waveport.github.api import Account, Record
from waveport.github.checks import Origin
from waveport.github.pulls import MERGE_GROUP, Label, Sha
from waveport.handlers.commands.parsing import command_lines, words_after_command
from waveport.report.checks import APPROVE
from waveport.results import Backend

Reason = Literal[
    "opened", "reopened", "pushed", "changed", "closed", "rerun", "approve", "command", "dismissed"
]

# The actions of each kind of delivery that can lead to an `Event`, or to `Uninstalled`.
HEARD = {
    "pull_request": (
        *("opened", "reopened", "synchronize", "ready_for_review", "edited", "closed"),
        *("labeled", "unlabeled"),
    ),
    "merge_group": ("checks_requested", "destroyed"),
    "issue_comment": ("created",),
    "pull_request_review_comment": ("created",),
    "check_run": ("rerequested", "requested_action"),
    "check_suite": ("rerequested",),
    "installation": ("deleted",),
}
_PULL_REQUEST_REASONS: dict[str, Reason] = {
    "opened": "opened",
    "reopened": "reopened",
    "synchronize": "pushed",
    "ready_for_review": "changed",
    "labeled": "changed",
    "unlabeled": "changed",
    "closed": "closed",
}


class CommandComment(Record):
    """A comment that holds a command. It is stored, so a new field needs a default."""

    id: int
    author: str
    line: str  # the first command in it
    has_more: bool = False
    rest: str = ""  # the author's own words below it
    thread: int | None = None  # the line comment that opened its thread; None: the conversation

    @property
    def key(self) -> str:
        """The two kinds of comment are numbered apart."""
        return f"{'line' if self.thread else 'comment'}-{self.id}"


class MergeGroup(Record):
    """The commit with which a merge queue tests a pull request, on top of those ahead of it."""

    head_sha: Sha
    head_ref: str
    base_sha: Sha
    base_ref: str


class EndedRun(Record):
    """Where the result of a job on the runner lies."""

    job: str
    backend: Backend
    repository: str
    run_id: int


class Event(Record):
    """A reason to look at a pull request. It is stored, so a new field needs a default."""

    version: Literal[1] = 1
    id: str
    installation: int
    repository: str
    repository_id: int = 0  # which a rename leaves as it is; 0 if unknown
    number: int | None  # None: whichever pull requests have our checks on `sha`
    sha: str  # the head when it happened; empty for a command in the conversation
    reason: Reason
    before: str | None = None  # the head that a push replaced
    check: str | None = None  # the one check whose button was pressed
    sender: str = ""
    comment: CommandComment | None = None
    label: str | None = None  # the one that was put on or taken off, if that is all that happened
    group: MergeGroup | None = None  # with it, `number` is MERGE_GROUP
    ended_run: EndedRun | None = None

    @property
    def subject(self) -> int | str:
        """What its job takes turns with: those of one pull request, or else of one commit."""
        return self.number or self.sha

    def reruns(self, check: str, head: str) -> bool:
        return self.reason == "rerun" and self.sha == head and self.check in (None, check)


@dataclass(frozen=True)
class RunChanged:
    """Some workflow run moved on. It need not be ours."""

    installation: int
    run_id: int


@dataclass(frozen=True)
class Uninstalled:
    installation: int


class PayloadError(ValueError):
    """The message names the field, and quotes nothing of the payload."""


class _Identified(Record):
    id: int


class _RepositoryPayload(Record):
    id: Annotated[int, Field(ge=0, lt=2**63)] = 0
    full_name: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$")]


class _AnyPayload(Record):
    pass


class _Action(Record):
    action: str


class _Payload(_Action):
    installation: _Identified
    repository: _RepositoryPayload

    def event(self, delivery: str, **fields: object) -> Event:
        place = {"installation": self.installation.id, "repository": self.repository.full_name}
        place["repository_id"] = self.repository.id
        return Event.model_validate({"id": delivery, **place, **fields})


class _InstallationPayload(Record):
    installation: _Identified


class _HeadPayload(Record):
    sha: Sha


class _Pull(Record):
    number: Annotated[int, Field(gt=0, lt=2**31)]
    head: _HeadPayload


class _PullPayload(_Payload):
    pull_request: _Pull
    before: str | None = None
    label: Label | None = None


class _GroupPayload(_Payload):
    merge_group: MergeGroup


class _Edit(Record):
    changes: dict[str, object] = {}  # noqa: RUF012 (pydantic copies it)


class _Checked(Record):
    head_sha: Sha
    name: str | None = None
    external_id: str | None = None


class _SuitePayload(_Payload):
    check_suite: _Checked
    sender: Account


class _Button(Record):
    identifier: str


class _CheckPayload(_Payload):
    check_run: _Checked
    sender: Account
    requested_action: _Button | None = None


class _Run(_Identified):
    event: str = "workflow_dispatch"


class _RunPayload(_Payload):
    workflow_run: _Run


class _Author(Account):
    type: str = "User"


class _Comment(_Identified):
    body: str | None = None
    user: _Author | None = None
    in_reply_to_id: int | None = None


class _Issue(Record):
    number: Annotated[int, Field(gt=0, lt=2**31)]
    pull_request: _AnyPayload | None = None


class _CommentPayload(_Payload):
    comment: _Comment


class _ConversationPayload(_CommentPayload):
    issue: _Issue


class _ThreadPayload(_CommentPayload):
    pull_request: _Pull


def parse_event(name: str, delivery: str, body: bytes) -> Event | RunChanged | Uninstalled | None:
    """None for whatever waveport ignores. Raises PayloadError."""
    try:
        return _parse(name, delivery, body)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise PayloadError(
            f"{key}: {problem['msg']}" if key else "the body is not a JSON object"
        ) from None


def _parse(name: str, delivery: str, body: bytes) -> Event | RunChanged | Uninstalled | None:
    if name not in (*HEARD, "workflow_run"):
        _AnyPayload.model_validate_json(body)
        return None
    match name, _Action.model_validate_json(body).action:
        case "pull_request", "edited" if "base" in _Edit.model_validate_json(body).changes:
            return _pull_event(delivery, body, "changed")
        case "pull_request", action if action in _PULL_REQUEST_REASONS:
            return _pull_event(delivery, body, _PULL_REQUEST_REASONS[action])
        case "merge_group", "checks_requested" | "destroyed":
            return _group_event(delivery, _GroupPayload.model_validate_json(body))
        case "issue_comment", "created":
            said = _ConversationPayload.model_validate_json(body)
            if said.issue.pull_request is not None:
                return _command_event(delivery, said, said.issue.number, "", None)
        case "pull_request_review_comment", "created":
            reply = _ThreadPayload.model_validate_json(body)
            pull, thread = reply.pull_request, reply.comment.in_reply_to_id or reply.comment.id
            return _command_event(delivery, reply, pull.number, pull.head.sha, thread)
        case "check_run", "rerequested" | "requested_action":
            return _check_event(delivery, _CheckPayload.model_validate_json(body))
        case "check_suite", "rerequested":
            suite = _SuitePayload.model_validate_json(body)
            sha, sender = suite.check_suite.head_sha, suite.sender.login
            return suite.event(delivery, number=None, sha=sha, reason="rerun", sender=sender)
        case "workflow_run", _:
            run = _RunPayload.model_validate_json(body)
            if run.workflow_run.event == "workflow_dispatch":  # the rest is the project's own CI
                return RunChanged(run.installation.id, run.workflow_run.id)
        case "installation", "deleted":
            return Uninstalled(_InstallationPayload.model_validate_json(body).installation.id)
    return None


def _pull_event(delivery: str, body: bytes, reason: Reason) -> Event:
    payload = _PullPayload.model_validate_json(body)
    pull, label = payload.pull_request, payload.label and payload.label.name
    place = {"number": pull.number, "sha": pull.head.sha}
    return payload.event(delivery, **place, reason=reason, before=payload.before, label=label)


def _group_event(delivery: str, payload: _GroupPayload) -> Event:
    group, reason = payload.merge_group, "closed" if payload.action == "destroyed" else "opened"
    return payload.event(
        delivery, number=MERGE_GROUP, sha=group.head_sha, reason=reason, group=group
    )


def _command_event(
    delivery: str, payload: _CommentPayload, number: int, sha: str, thread: int | None
) -> Event | None:
    author = payload.comment.user
    if author is None or author.type == "Bot" or author.login.endswith("[bot]"):
        return None
    if not (lines := command_lines(payload.comment.body or "")):
        return None
    comment = CommandComment(
        id=payload.comment.id,
        author=author.login,
        line=lines[0],
        has_more=len(lines) > 1,
        rest=words_after_command(payload.comment.body or "", lines[0]),
        thread=thread,
    )
    return payload.event(
        delivery, number=number, sha=sha, reason="command", sender=author.login, comment=comment
    )


def _check_event(delivery: str, payload: _CheckPayload) -> Event | None:
    pressed = payload.action == "requested_action"
    if pressed and payload.requested_action != _Button(identifier=APPROVE):
        return None
    origin = Origin.parse(payload.check_run.external_id)
    if origin and origin.number == MERGE_GROUP:  # its failure has ended the group already
        return None
    return payload.event(
        delivery,
        number=origin.number if origin else None,
        sha=payload.check_run.head_sha,
        reason="approve" if pressed else "rerun",
        check=payload.check_run.name,
        sender=payload.sender.login,
    )
