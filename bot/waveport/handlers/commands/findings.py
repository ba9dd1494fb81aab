"""`/port review`, `/port explain` and `/port ignore`."""

from contextlib import suppress

from waveport.github.conversation import our_threads, set_resolved
from waveport.github.errors import RefusedError
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.publish.threads import Threads
from waveport.handlers.pull_request import visit
from waveport.report import replies as words
from waveport.report.review.comment import fingerprint_in, rule_in
from waveport.rules.catalogue import RULES


async def review(call: Invocation) -> Reply:
    """Leaves the runner alone, so the author may ask for it."""
    head = call.pull.head.sha
    event = call.event.model_copy(update={"sha": head})
    outcome = await visit(call.api, call.pull.number, event, call.services)
    if outcome is None:
        raise DeclinedError(words.moved())
    return Reply(words.reviewed(head, outcome.verdict.title))


async def explain(call: Invocation) -> Reply:
    rule_id = rule_in(await _finding_above(call)) or ""
    if rule_id not in RULES:
        raise DeclinedError(words.rule_is_gone(rule_id))
    return Reply(words.explanation(RULES[rule_id]))


async def ignore(call: Invocation) -> Reply:
    """The reply records the dismissal, and the review that follows reads it there."""
    finding = await _finding_above(call)
    fingerprint = fingerprint_in(finding) or ""
    resolved = False
    with suppress(RefusedError):
        for thread in await our_threads(call.api, call.pull.number):
            if fingerprint_in(thread.body) == fingerprint and not thread.resolved:
                await set_resolved(call.api, thread, True)
        resolved = True
    await call.look_at(call.pull.number, call.pull.head.sha, "dismissed", None)
    call.services.count_finding(rule_in(finding) or "", "dismissed")
    text = words.dismissed(call.comment.author, call.arguments, resolved=resolved)
    return Reply(text, dismisses=fingerprint)


async def _finding_above(call: Invocation) -> str:
    """The body of our comment that opened the command's thread."""
    if call.comment.thread is not None:
        findings = (await Threads.read(call.api, call.pull.number)).findings
        if call.comment.thread in findings:
            return findings[call.comment.thread]
    raise DeclinedError(words.needs_finding())
