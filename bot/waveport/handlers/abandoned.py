"""Ending the checks that a failed job left open. Safe to repeat, and to do late."""

from collections.abc import Collection

from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.pulls import MERGE_GROUP, fetch_pull
from waveport.handlers.events import Event
from waveport.handlers.pull_request import end_superseded
from waveport.handlers.routing import give_up
from waveport.report import checks as words
from waveport.report.checks import REVIEW_CHECK


async def end_abandoned(
    api: Api, number: int, event: Event, reason: str, followed: Collection[int]
) -> None:
    """`followed` are the checks whose runs are still looked after. A verdict is left standing."""
    origin = Origin(number, event.id)
    if number == MERGE_GROUP:
        head, is_open = event.sha, True
    elif pull := await fetch_pull(api, number):
        head, is_open = pull.head.sha, pull.is_open
    else:
        return
    await end_superseded(api, origin, event.sha, head)
    checks = await Checks.read(api, head, origin)
    if not is_open:
        await checks.end_unfinished(words.closed())
    else:
        for check in checks.unfinished:
            if check.name != REVIEW_CHECK and check.id not in followed:
                await checks.update(check, words.no_result(f"It was given up: {reason}.", ""))
    if number == MERGE_GROUP and not event.group:  # a run was given up, and not the review
        return
    review = checks.latest(REVIEW_CHECK)
    if event.comment or review is None or not review.finished:
        await give_up(api, number, event, reason)
