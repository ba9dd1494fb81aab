"""The two calls that an entry point makes."""

from waveport.github.api import Api
from waveport.handlers.commands.dispatch import abandon_command, dispatch
from waveport.handlers.events import Event
from waveport.handlers.gpu.after_run import collect_result
from waveport.handlers.merge_queue import abandon_group, check_group
from waveport.handlers.pull_request import ReviewOutcome, abandon_review, visit
from waveport.handlers.services import Services


async def handle(
    api: Api, number: int, event: Event, services: Services
) -> ReviewOutcome | str | None:
    """Safe to repeat. Returns the review, or the reply to a command, if it came to one."""
    if event.comment:
        return await dispatch(api, number, event, event.comment, services)
    if event.group:
        return await check_group(api, event, event.group, services)
    if event.ended_run:
        await collect_result(api, event, event.ended_run, services)
        return None
    return await visit(api, number, event, services)


async def give_up(api: Api, number: int, event: Event, reason: str) -> None:
    """Says on the pull request that `handle` keeps failing."""
    if event.comment:
        await abandon_command(api, number, event.comment, reason)
    elif event.group:
        await abandon_group(api, event, event.group, reason)
    elif not event.ended_run:  # its own check tells the result, and the review stands
        await abandon_review(api, number, event, reason)
