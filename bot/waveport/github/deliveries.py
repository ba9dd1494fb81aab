"""GitHub's log of the App's webhook deliveries."""

from collections.abc import AsyncIterator
from datetime import datetime
from typing import Any

from githubkit import GitHub
from pydantic import TypeAdapter

from waveport.github.api import HEADERS, PAGE_SIZE, Record
from waveport.github.errors import sorted_errors

_LOG = "/app/hook/deliveries"


class Attempt(Record):
    id: int
    guid: str  # the same for a delivery and its redeliveries
    delivered_at: datetime
    status_code: int  # of our answer; 0 without one
    event: str
    action: str | None = None


_PAGE = TypeAdapter(list[Attempt])


async def attempts_since(app: GitHub[Any], since: float) -> AsyncIterator[Attempt]:
    """Newest first."""
    url: str | None = f"{_LOG}?per_page={PAGE_SIZE}"
    while url:
        with sorted_errors():
            response = (await app.arequest("GET", url, headers=HEADERS)).raw_response
            page = _PAGE.validate_json(response.content)
        recent = [attempt for attempt in page if attempt.delivered_at.timestamp() >= since]
        for attempt in recent:
            yield attempt
        url = response.links.get("next", {}).get("url") if recent else None


async def ask_again(app: GitHub[Any], attempt: Attempt) -> None:
    with sorted_errors():
        await app.arequest("POST", f"{_LOG}/{attempt.id}/attempts", headers=HEADERS)
