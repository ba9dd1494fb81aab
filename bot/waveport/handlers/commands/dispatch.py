"""From a command's comment to its one reply: acknowledge, ask who it is, run, answer."""

import logging
import time
from contextlib import suppress

from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.conversation import react
from waveport.github.errors import GitHubError, RefusedError
from waveport.github.pulls import fetch_pull
from waveport.github.repository import can_write
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.commands.table import parse
from waveport.handlers.events import CommandComment, Event
from waveport.handlers.publish.replies import Receipt, is_answered, post_answer, receipts
from waveport.handlers.services import Services
from waveport.handlers.settings import load_config
from waveport.report import replies as words
from waveport.report.checks import REVIEW_CHECK, review_failed

GUEST_COMMANDS = 10  # for each person without write access, on one pull request
GUEST_WINDOW_SECONDS = 3600

log = logging.getLogger(__name__)


async def dispatch(
    api: Api, number: int, event: Event, comment: CommandComment, services: Services
) -> str | None:
    """The reply is the last write, so a command that broke off is simply obeyed again."""
    if await is_answered(api, number, comment):
        return None
    await acknowledge(api, comment)
    pull = await fetch_pull(api, number)
    if pull is None:
        return None
    writer = False
    try:
        writer = await can_write(api, comment.author)
        used = 0 if writer else await _recent_replies(api, number, comment.author)
        if used > GUEST_COMMANDS:  # the reason stands in an earlier reply
            await _react(api, comment, "confused")
            return None
        if used == GUEST_COMMANDS:
            raise DeclinedError(words.too_many(GUEST_COMMANDS))
        command, arguments = parse(comment.line)
        is_author = pull.user is not None and pull.user.login.lower() == comment.author.lower()
        if not writer and (command.needs_write or not is_author):
            raise DeclinedError(words.not_allowed(comment.author, command.needs_write))
        if command.needs_open and not pull.is_open:
            raise DeclinedError(words.not_open())
        named = event.model_copy(update={"id": comment.key})
        reply = await command.run(Invocation(api, named, comment, pull, services, arguments))
    except (DeclinedError, RefusedError) as error:
        await _react(api, comment, "confused")
        reply = Reply(str(error) if isinstance(error, DeclinedError) else words.failed(str(error)))
    text = f"{reply.text}\n\n{words.only_first()}" if comment.has_more else reply.text
    guest, at = ("", 0) if writer else (comment.author, int(time.time()))
    receipt = Receipt(
        to=comment.key, guest=guest, at=at, dismisses=reply.dismisses, ignores=reply.ignores
    )
    try:
        await post_answer(api, number, comment, receipt, text)
    except RefusedError as error:  # a locked conversation, or a read-only token
        log.warning("%s#%d: no reply to the command: %s", api.repository, number, error)
        # A dismissal lives in its reply.
        return words.reply_refused(str(error), "" if reply.dismisses or reply.ignores else text)
    return text


async def abandon_command(api: Api, number: int, comment: CommandComment, reason: str) -> None:
    if not await is_answered(api, number, comment):
        await post_answer(api, number, comment, Receipt(to=comment.key), words.failed(reason))
    if pull := await fetch_pull(api, number):
        checks = await Checks.read(api, pull.head.sha, Origin(number, comment.key))
        left_open = checks.opened_by_this_event(REVIEW_CHECK)
        if left_open and not left_open.finished:
            gated = (await load_config(api, pull.base.ref)).gated
            await checks.update(left_open, review_failed(reason, gated=gated))


async def acknowledge(api: Api, comment: CommandComment) -> None:
    """Safe to repeat: GitHub keeps one reaction of a kind."""
    await _react(api, comment, "eyes")


async def _react(api: Api, comment: CommandComment, content: str) -> None:
    with suppress(GitHubError):  # no command waits on a courtesy
        await react(api, comment.id, content, on_a_line=comment.thread is not None)


async def _recent_replies(api: Api, number: int, guest: str) -> int:
    since = time.time() - GUEST_WINDOW_SECONDS
    given = await receipts(api, number, in_threads=False)
    given += await receipts(api, number, in_threads=True)
    return sum(receipt.guest == guest and receipt.at > since for receipt in given)
