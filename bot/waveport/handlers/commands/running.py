"""`/port test`, `bench`, `tune` and `cancel`. Their arguments reach the runner as inputs."""

import re
import shlex
from typing import Any, Literal

from waveport.config import Config, RunnerConfig
from waveport.github.checks import UNWRITTEN, CheckRun, Checks
from waveport.github.pulls import merge_base
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.gpu.check import gpu_job, runner_ref
from waveport.handlers.services import RunRequest
from waveport.handlers.settings import load_config
from waveport.report import checks as check_words
from waveport.report import replies as words
from waveport.report.markdown import printable, shortened

Task = Literal["test", "bench", "tune"]

_SHA = re.compile(r"[0-9a-fA-F]{7,64}")
_QUOTES = str.maketrans("`“”", '"""')  # as Markdown, or a phone's keyboard, writes them
_KNOB = re.compile(r"([A-Za-z_]\w*)=([\w.+-]{1,64})", re.ASCII)


async def test(call: Invocation) -> Reply:
    return await _run(call, "test")


async def bench(call: Invocation) -> Reply:
    return await _run(call, "bench")


async def tune(call: Invocation) -> Reply:
    return await _run(call, "tune")


async def cancel(call: Invocation) -> Reply:
    checks = await call.checks()
    running = _running(checks)
    await _stop(call, checks, running)
    if running:
        return Reply(words.cancelled([run.name for run in running]))
    if call.services.workflow:  # a job need not have a check of ours
        return Reply(words.cancelled_unseen())
    raise DeclinedError(words.nothing_runs())


async def _run(call: Invocation, task: Task) -> Reply:
    api, pull = call.api, call.pull
    runner = await reachable_runner(call)
    proposed = await load_config(api, pull.head.sha)
    if proposed.error:
        raise DeclinedError(words.unusable_config(proposed.error, "this pull request"))
    sha, request = _read_arguments(task, call.arguments, proposed.config)
    emulated = runner.backend == "emulator"
    if emulated and task == "tune":
        raise DeclinedError(words.tune_needs_gpu())
    _demand_commit(call, sha, request)
    ref = await runner_ref(api, pull, runner)
    if ref is None:
        refusal = check_words.runner_not_open(str(runner.repository), api.repository)
        raise DeclinedError(refusal.summary)

    base = await merge_base(api, pull) if task != "tune" else ""
    name, checks = _check_name(runner, request), await call.checks()
    check, replaced = checks.opened_by_this_event(name), []
    if check is None:
        # A workflow's GPU jobs share one concurrency group, so there a new one ends them all.
        replaced = [run for run in _running(checks) if call.services.workflow or run.name == name]
        if replaced:
            await _stop(call, checks, replaced)
        check = await checks.show(name, check_words.queued())
    if check.id == UNWRITTEN:
        raise DeclinedError(words.no_check())
    if not check.finished:
        job = gpu_job(api, pull, check, runner, ref, base)
        asked = {"request": request, "asked_in": call.comment}
        await call.services.runs.start(job.model_copy(update=asked))
    stopped = [run.name for run in replaced if run.name != name]
    return Reply(words.sent(pull.head.sha, name, stopped, untimed=emulated and task == "bench"))


def _running(checks: Checks) -> list[CheckRun]:
    return [run for run in checks.unfinished if run.name != check_words.REVIEW_CHECK]


async def _stop(call: Invocation, checks: Checks, runs: list[CheckRun]) -> None:
    await call.services.runs.stop([run.id for run in runs], call.comment.author)
    for run in runs:
        await checks.update(run, check_words.stopped(call.comment.author))


async def reachable_runner(call: Invocation) -> RunnerConfig:
    """Raises DeclinedError with the reason why there is none."""
    branch, workflow = call.pull.base.repo.default_branch, call.services.workflow
    loaded = await load_config(call.api, branch)
    if runner := call.services.runner(loaded.config.runner):
        return runner
    if workflow and workflow.gpu_job == "none":
        raise DeclinedError(words.no_gpu_job())
    if loaded.error:
        raise DeclinedError(words.unusable_config(loaded.error, "the default branch"))
    if loaded.config.runner:
        raise DeclinedError(words.runner_elsewhere())
    raise DeclinedError(words.no_runner(in_workflow=workflow is not None))


def _check_name(runner: RunnerConfig, request: RunRequest) -> str:
    """A part of the tests, or other knobs, must not turn the commit's own check green."""
    name = check_words.RUN_CHECKS[runner.backend]
    if not request.is_partial:
        return name
    asked = " ".join(filter(None, request.inputs.values()))
    return f"{name} ({shortened(printable(asked), 100)})"


def _demand_commit(call: Invocation, sha: str, request: RunRequest) -> None:
    """A fork's author could make another commit with the same few digits, so all are needed."""
    head = call.pull.head.sha
    if not head.startswith(sha):
        raise DeclinedError(words.not_the_head(sha, head))
    if call.pull.from_fork and sha != head:
        arguments = shlex.join(filter(None, (request.task, head, request.check, *request.knobs)))
        raise DeclinedError(words.needs_sha(arguments))


def _read_arguments(task: Task, arguments: str, config: Config) -> tuple[str, RunRequest]:
    try:
        given = shlex.split(arguments.translate(_QUOTES))
    except ValueError:
        raise DeclinedError(words.open_quote()) from None
    names = [str(entry["name"]) for entry in (*config.check, *config.command) if "name" in entry]
    has_sha = given and _SHA.fullmatch(given[0]) and given[0] not in names
    sha = given.pop(0).lower() if has_sha else ""
    check = given.pop(0) if given and (given[0] in names or "=" not in given[0]) else ""
    if check and check not in names:
        raise DeclinedError(words.not_declared("check", check, names))
    if given and task != "bench":
        raise DeclinedError(words.unexpected(given[0]))
    knobs = _knobs([entry for entry in config.check if check in ("", entry.get("name"))])
    if task == "tune" and not (check and knobs):
        tunable = [str(entry.get("name")) for entry in config.check if _knobs([entry])]
        raise DeclinedError(words.nothing_to_tune(tunable))
    for setting in given:
        if not (match := _KNOB.fullmatch(setting)):
            raise DeclinedError(words.not_a_setting(setting))
        if match[1] not in knobs:
            raise DeclinedError(words.not_declared("knob", match[1], knobs))
    return sha, RunRequest(task=task, check=check, knobs=tuple(given))


def _knobs(checks: list[dict[str, Any]]) -> list[str]:
    """Only their names: the runner judges the values, as it does the rest of a check."""
    tables = (check.get("knobs") for check in checks)
    return list(dict.fromkeys(name for t in tables if isinstance(t, dict) for name in t))
