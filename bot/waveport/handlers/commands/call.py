"""What a command is given, and what it gives back."""

from dataclasses import dataclass

from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.pulls import PullRequest
from waveport.handlers.events import CommandComment, Event, Reason
from waveport.handlers.services import Services


class DeclinedError(Exception):
    """The command does nothing. The message is the reply, in Markdown."""


@dataclass(frozen=True)
class Reply:
    text: str
    dismisses: str = ""  # the fingerprint of a finding
    ignores: str = ""  # a path


@dataclass(frozen=True)
class Invocation:
    api: Api
    event: Event  # its id is the comment's key, which is the same however the comment arrives
    comment: CommandComment
    pull: PullRequest
    services: Services
    arguments: str

    async def checks(self) -> Checks:
        origin = Origin(self.pull.number, self.event.id)
        return await Checks.read(self.api, self.pull.head.sha, origin)

    async def look_at(self, number: int, sha: str, reason: Reason, before: str | None) -> None:
        """Has a pull request reviewed and run. A workflow's own writes send it no event."""
        changes = {"id": f"{self.event.id}-then", "number": number, "sha": sha, "comment": None}
        event = self.event.model_copy(update=changes | {"reason": reason, "before": before})
        await self.services.follow_up(event)
