"""`/port review` and `/port ignore`."""

from contextlib import suppress
from dataclasses import dataclass

from waveport.github.conversation import our_threads, set_resolved
from waveport.github.errors import RefusedError
from waveport.github.pulls import changed_files
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.publish.threads import Threads
from waveport.handlers.pull_request import visit
from waveport.report import replies as words
from waveport.report.review.comment import fingerprint_in, rule_in


@dataclass(frozen=True)
class FindingThread:
    body: str
    path: str


async def review(call: Invocation) -> Reply:
    """Leaves the runner alone, so the author may ask for it."""
    head = call.pull.head.sha
    event = call.event.model_copy(update={"sha": head})
    outcome = await visit(call.api, call.pull.number, event, call.services)
    if outcome is None:
        raise DeclinedError(words.moved())
    return Reply(words.reviewed(head, outcome.verdict.title))


async def ignore(call: Invocation) -> Reply:
    """The reply records the dismissal, and the review that follows reads it there."""
    thread = await finding_above(call)
    word, _, reason = call.arguments.partition(" ")
    if thread and call.arguments.lower() == "file":
        return await _ignore_path(call, thread.path, "")
    if path := await _path_named(call, word.strip("`"), thread):
        return await _ignore_path(call, path, reason.strip())
    if thread is None:
        raise DeclinedError(words.no_such_path(word) if word else words.ignore_what())
    finding = thread.body
    fingerprint = fingerprint_in(finding) or ""
    resolved = False
    with suppress(RefusedError):
        for each in await our_threads(call.api, call.pull.number):
            if fingerprint_in(each.body) == fingerprint and not each.resolved:
                await set_resolved(call.api, each, True)
        resolved = True
    await call.look_at(call.pull.number, call.pull.head.sha, "dismissed", None)
    call.services.count_finding(rule_in(finding) or "", "dismissed")
    text = words.dismissed(call.comment.author, call.arguments, resolved=resolved)
    return Reply(text, dismisses=fingerprint)


async def _path_named(call: Invocation, word: str, thread: FindingThread | None) -> str | None:
    """In a thread, any other first word begins the reason, so a folder needs its slash there."""
    if not word:
        return None
    changed = {file.head_path for file in await changed_files(call.api, call.pull)}
    commented = (await Threads.read(call.api, call.pull.number)).paths.values()
    known = set(filter(None, (*changed, *commented)))
    path = word.removeprefix("./")
    if path in known:
        return path
    folder = f"{path.rstrip('/')}/"
    may_be_folder = thread is None or path.endswith("/")
    return folder if may_be_folder and any(each.startswith(folder) for each in known) else None


async def _ignore_path(call: Invocation, path: str, reason: str) -> Reply:
    """The review that follows resolves the path's threads, as their findings are gone."""
    await call.look_at(call.pull.number, call.pull.head.sha, "dismissed", None)
    return Reply(words.path_ignored(call.comment.author, path, reason), ignores=path)


async def finding_above(call: Invocation) -> FindingThread | None:
    """Our comment that opened the command's thread, if one did."""
    if call.comment.thread is None:
        return None
    threads, opening = await Threads.read(call.api, call.pull.number), call.comment.thread
    if opening not in threads.findings:
        return None
    return FindingThread(threads.findings[opening], threads.paths[opening])
