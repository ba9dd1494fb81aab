"""Most pull requests never touch GPU code. Remembering that saves two calls on each event."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol

from waveport.github.pulls import PullRequest
from waveport.handlers.events import Event


class Keys(Protocol):
    """A set that all who write as the same App share. Its calls may block."""

    def __contains__(self, key: object, /) -> bool: ...

    def add(self, key: str, /) -> None: ...

    def discard(self, key: str, /) -> None: ...


@dataclass(frozen=True)
class QuietPulls:
    """Those with no summary or line comment of ours. Forgetting one only costs the calls."""

    _keys: Keys = field(default_factory=set[str])

    async def includes(self, pull: PullRequest, event: Event) -> bool:
        if await asyncio.to_thread(self._keys.__contains__, _key(pull)):
            return True
        just_opened = event.reason == "opened" and event.sha == pull.head.sha
        if pull.review_comments or not (just_opened or pull.comments == 0):
            return False
        await self.remember(pull)
        return True

    async def remember(self, pull: PullRequest) -> None:
        await asyncio.to_thread(self._keys.add, _key(pull))

    async def forget(self, pull: PullRequest) -> None:
        """Call it before writing on the pull request."""
        await asyncio.to_thread(self._keys.discard, _key(pull))


def _key(pull: PullRequest) -> str:
    """By id where GitHub gives one, since a name can change, and pass to another repository."""
    return f"{pull.base.repo.id or pull.base.repo.full_name}#{pull.number}"
