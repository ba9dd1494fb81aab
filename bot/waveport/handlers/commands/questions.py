"""`/port ask` and `/port explain`."""

import asyncio

from waveport.github.checks import CheckRun
from waveport.github.pulls import changed_files
from waveport.handlers.analysis import review_pull
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.commands.findings import FindingThread, finding_above
from waveport.handlers.settings import pull_settings
from waveport.llm import Model
from waveport.report import replies as words
from waveport.report.checks import REVIEW_CHECK
from waveport.report.review.comment import fingerprint_in, rule_in
from waveport.report.review.kernels import kernels_in
from waveport.review.answering import Question, RunEvidence, answer
from waveport.review.comments import without
from waveport.review.explanation import Unexplained
from waveport.rules.catalogue import RULES


async def ask(call: Invocation) -> Reply:
    question = f"{call.arguments}\n{call.comment.rest}".strip()
    if not question:
        raise DeclinedError(words.ask_what())
    if call.services.model is None:
        raise DeclinedError(words.no_model())
    answered = await _answer(call, call.services.model, question, await finding_above(call))
    if isinstance(answered, Unexplained):
        raise DeclinedError(words.unanswered(answered.reason))
    return Reply(answered)


async def explain(call: Invocation) -> Reply:
    """A question that gets no answer still gets the rule's explanation."""
    thread = await finding_above(call)
    if thread is None:
        raise DeclinedError(words.needs_finding())
    rest = call.comment.rest if call.arguments or "?" in call.comment.rest else ""
    lead = ""
    if question := f"{call.arguments}\n{rest}".strip():
        model = call.services.model
        answered = await _answer(call, model, question, thread) if model else None
        if isinstance(answered, str):
            return Reply(answered)
        lead = words.unanswered(answered.reason) if answered else words.no_model()
    rule_id = rule_in(thread.body) or ""
    if rule_id not in RULES:
        raise DeclinedError(f"{lead} {words.rule_is_gone(rule_id)}".lstrip())
    return Reply(f"{lead}\n\n{words.explanation(RULES[rule_id])}".lstrip())


async def _answer(
    call: Invocation, model: Model, text: str, thread: FindingThread | None
) -> str | Unexplained:
    api, pull, services = call.api, call.pull, call.services
    files = await changed_files(api, pull)
    policy = (await pull_settings(api, pull, files)).policy
    review = await review_pull(api, pull, files, policy, services)
    others = without(review, [fingerprint_in(thread.body) or ""] if thread else []).findings
    about = next((new for new in review.findings if new not in others), None)
    checks = await call.checks()
    runs = [RunEvidence(r.name, str(r.conclusion), r.summary) for r in checks.newest if _ran(r)]
    tables = filter(None, (kernels_in(run.summary) for run in checks.history(REVIEW_CHECK)))
    card = max((table.card for table in tables), default="")
    question = Question(text, thread.body if thread else "", about, runs, card)
    answered = await asyncio.get_running_loop().run_in_executor(
        services.model_threads, answer, question, review, model
    )
    if isinstance(answered, Unexplained):
        return answered
    return words.answer(answered, pull.head.sha, in_thread=thread is not None, runs=len(runs))


def _ran(run: CheckRun) -> bool:
    return run.name != REVIEW_CHECK and run.conclusion in ("success", "failure", "neutral")
