"""Waiting for another workflow run's review, as two at once would post the same comments.

Commands cannot join the reviews' concurrency group: GitHub drops a waiting run for a newer one.
"""

import asyncio

from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.pulls import fetch_pull
from waveport.handlers.commands.dispatch import acknowledge
from waveport.handlers.events import Event
from waveport.report.checks import REVIEW_CHECK

RUN = "run-"  # how the id of an event begins, unless a command led to it
# Not for ever: a workflow run that was cancelled outright leaves its check open.
WAIT_SECONDS = (5,) * 24


async def wait_for_other_reviews(api: Api, number: int, event: Event) -> None:
    if event.group:  # it writes no comment
        return
    for look, seconds in enumerate(WAIT_SECONDS):
        if not await _is_under_review(api, number, event):
            return
        if event.comment and not look:
            await acknowledge(api, event.comment)
        await asyncio.sleep(seconds)


async def _is_under_review(api: Api, number: int, event: Event) -> bool:
    pull = await fetch_pull(api, number)
    if pull is None or not pull.is_open:
        return False
    review = (await Checks.read(api, pull.head.sha, Origin(number, ""))).latest(REVIEW_CHECK)
    if review is None or review.finished or review.origin is None:
        return False
    ours, theirs = event.comment.key if event.comment else event.id, review.origin.event
    # Two runs for a pull request's own events take turns in their group.
    return ours != theirs and not (ours.startswith(RUN) and theirs.startswith(RUN))
