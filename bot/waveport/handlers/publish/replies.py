"""Our answers to commands. Each starts with a receipt, so that no command is obeyed twice."""

import re
from collections.abc import Iterable
from contextlib import suppress

from pydantic import ValidationError

from waveport.github.api import Api, Record
from waveport.github.conversation import Comment, our_comments, our_line_comments, post_reply
from waveport.handlers.events import CommandComment

# Only the very start counts: a reply can quote code that looks like a marker.
_MARKER = re.compile(r"<!-- waveport:reply:1 (\{[^>\n]*\}) -->")


class Receipt(Record):
    to: str  # the key of the command's comment
    result: bool = False  # of the run that the command started
    guest: str = ""  # the command's author, if without write access
    at: int = 0  # when a guest was answered, in seconds since 1970
    dismisses: str = ""  # the fingerprint of a finding
    ignores: str = ""  # a file or a folder

    @staticmethod
    def parse(body: str) -> "Receipt | None":
        if match := _MARKER.match(body):
            with suppress(ValidationError):
                return Receipt.model_validate_json(match[1])
        return None


def is_marked(body: str) -> bool:
    return body.startswith("<!-- waveport:")


def receipts_in(ours: Iterable[Comment]) -> tuple[Receipt, ...]:
    return tuple(filter(None, (Receipt.parse(comment.body) for comment in ours)))


async def receipts(api: Api, number: int, *, in_threads: bool) -> tuple[Receipt, ...]:
    read = our_line_comments if in_threads else our_comments
    return receipts_in(await read(api, number, Receipt.parse))


async def is_answered(
    api: Api, number: int, comment: CommandComment, *, with_result: bool = False
) -> bool:
    given = await receipts(api, number, in_threads=comment.thread is not None)
    return any((each.to, each.result) == (comment.key, with_result) for each in given)


async def post_answer(
    api: Api, number: int, comment: CommandComment, receipt: Receipt, text: str
) -> None:
    content = receipt.model_dump_json(exclude_defaults=True).replace(">", "\\u003e")
    await post_reply(api, number, comment.thread, f"<!-- waveport:reply:1 {content} -->\n{text}")


async def post_result(api: Api, number: int, comment: CommandComment, text: str) -> None:
    if not await is_answered(api, number, comment, with_result=True):
        await post_answer(api, number, comment, Receipt(to=comment.key, result=True), text)
