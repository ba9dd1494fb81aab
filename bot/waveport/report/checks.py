"""What the two checks say while they have no review or result to show."""

from collections.abc import Sequence
from dataclasses import replace

from waveport.check_state import Button, CheckState, Stage
from waveport.config import ConfigError
from waveport.report.markdown import code, shortened, text
from waveport.report.wording import counted, in_words

REVIEW_CHECK = "waveport / review"
RUN_CHECKS = {
    "hip": "waveport / MI300X",
    "cuda": "waveport / CUDA",
    "emulator": "waveport / emulation",
}
APPROVE = "approve"
BROKEN_CONFIG_TITLE = "waveport.toml has an error"

_RERUN = "Press **Re-run** to try again."


def reviewing() -> CheckState:
    return CheckState("in_progress", "Reviewing", "Scanning the GPU code that this change touches.")


def review_failed(reason: str, *, gated: bool) -> CheckState:
    """A neutral check satisfies a required one, so a gate that could not be judged fails."""
    summary = f"This commit was not fully reviewed: {text(reason)}.\n\n{_RERUN}"
    return CheckState("failure" if gated else "neutral", "The review could not finish", summary)


def superseded(head: str) -> CheckState:
    return CheckState("cancelled", "Superseded", f"The pull request has moved on to {head[:12]}.")


def closed() -> CheckState:
    return CheckState("cancelled", "Closed", "The pull request was closed before this finished.")


def dequeued() -> CheckState:
    summary = "The merge queue gave up this commit before this finished."
    return CheckState("cancelled", "Left the merge queue", summary)


def skipped_by(key: str, kind: str, name: str) -> CheckState:
    summary = (
        f"Nothing was checked: `skip.{key}` in `waveport.toml` names the {kind} {code(name)}. "
        "To have this commit reviewed all the same, comment `/port review`."
    )
    return CheckState("skipped", f"Skipped for its {kind}", summary)


def awaiting_label(label: str) -> CheckState:
    summary = (
        "Nothing was sent to the runner: `runner.label` in `waveport.toml` starts runs only for "
        f"the label {code(label)}. Add it, or comment `/port test`."
    )
    return CheckState("skipped", "Skipped: the label that starts a run is missing", summary)


def stopped(by: str) -> CheckState:
    return CheckState("cancelled", "Stopped", f"A command from {code(by)} stopped this run.")


def dismissed(count: int) -> str:
    return f"Not shown: {counted(count, 'finding')} dismissed with `/port ignore`."


def ignored(paths: Sequence[str]) -> str:
    named = in_words([code(shortened(path, 200)) for path in paths], 10)
    return f"Not shown: any finding in {named}, as `/port ignore` asked."


def broken_policy(error: ConfigError, branch: str, *, runner_too: bool) -> str:
    return (
        f"On {code(branch)}, {code(str(error))}. Until that is mended, the review uses the "
        f"default settings{' and no job goes to a runner' if runner_too else ''}."
    )


def broken_runner_config(error: ConfigError, branch: str) -> str:
    return f"On {code(branch)}, {code(str(error))}. Until that is mended, no job goes to a runner."


def breaks_config(error: ConfigError) -> str:
    return f"This change breaks the configuration: {code(str(error))}."


def files_left_out(listed: int, changed: int) -> str:
    return f"GitHub lists only {listed:,} of the {changed:,} changed files. The rest were not read."


def too_much_source(count: int) -> str:
    return (
        f"This change is too large to review whole: {counted(count, 'file')} went unread, the "
        "largest first. `waveport scan --base REF` has no such limit."
    )


def line_comments_refused() -> str:
    return "GitHub refused the line comments, so the findings stand only here."


def draft() -> CheckState:
    summary = "The tests run once the pull request is marked ready for review."
    return CheckState("skipped", "Skipped: draft", summary)


def no_gpu_file() -> CheckState:
    summary = (
        "This change touches no GPU file and no file that builds one, so nothing was sent to the "
        "runner. To have other files start a run, list them under `runner.paths` in waveport.toml."
    )
    return CheckState("skipped", "Skipped: no GPU file changed", summary)


def awaiting_approval(sha: str, url: str, refused: str | None, *, with_button: bool) -> CheckState:
    summary = (
        f"Commit {sha[:12]} comes from a fork, and its code would run on your runner. "
        "Someone with write access can read the change, then "
        f"{'press **Approve and run** or ' if with_button else ''}comment `/port test {sha}`. "
        "That approves this commit only."
    )
    if refused:
        summary += f"\n\n{code(refused)} has no write access, so nothing was started."
    button = Button(APPROVE, "Approve and run", f"Run {sha[:12]} on the runner")
    return CheckState(
        "action_required", "Waiting for approval", summary, url, (button,) * with_button
    )


def runner_not_open(runner: str, sender: str) -> CheckState:
    summary = (
        f"{code(runner)} must be in the same installation of the App, and list {code(sender)} "
        "under `runner.accept` in the `waveport.toml` of its default branch."
    )
    return CheckState("failure", "The runner's repository does not accept this one", summary)


def queued(url: str = "") -> CheckState:
    return CheckState("queued", "Queued", f"Waiting for a runner.{_link(url)}", url)


def running(url: str) -> CheckState:
    return CheckState("in_progress", "Running", f"The runner has started.{_link(url)}", url)


def not_dispatched(workflow: str, repository: str, reason: str) -> CheckState:
    summary = (
        f"{text(reason)}.\n\n{code(f'.github/workflows/{workflow}')} must be on the default branch "
        f"of {code(repository)}, be enabled, and take the inputs of waveport's own workflow. "
        f"The App needs write access to Actions there.\n\n{_RERUN}"
    )
    return CheckState("failure", "The workflow could not be started", summary)


def never_started(seconds: float, url: str) -> CheckState:
    reason = (
        f"No runner took the job within {_duration(seconds)}. "
        "Check that one is online and has the labels in the workflow's `runs-on`."
    )
    return _ended("failure", "The run never started", reason, url)


def overdue(seconds: float, url: str) -> CheckState:
    reason = f"There was no result within {_duration(seconds)}, the limit set by `runner.timeout`."
    return _ended("failure", "The run timed out", reason, url)


def run_cancelled(url: str) -> CheckState:
    return _ended("cancelled", "The run was cancelled", "It was stopped before it finished.", url)


def no_result(reason: str, url: str) -> CheckState:
    return _ended("failure", "The run left no usable result", text(reason), url)


def nothing_uploaded(conclusion: str | None, url: str) -> CheckState:
    reason = f"It ended with {code(str(conclusion))} and uploaded no result."
    return _ended("failure", "The run left no result", reason, url)


def failed_beside_tests(conclusion: str | None, url: str) -> CheckState:
    reason = f"Its result shows no failure, but the workflow ended with {code(str(conclusion))}."
    return _ended("failure", "The run did not succeed", reason, url)


def retried_by_command(state: CheckState) -> CheckState:
    """For a check whose Re-run button nobody hears."""
    return _retried(state, "To try again, repeat the command or comment `/port test`.")


def retried_by_queueing(state: CheckState) -> CheckState:
    return _retried(state, "To try again, add the pull request to the merge queue again.")


def _retried(state: CheckState, advice: str) -> CheckState:
    if not state.summary.endswith(_RERUN):
        return state
    return replace(state, summary=state.summary.removesuffix(_RERUN) + advice)


def _ended(stage: Stage, title: str, reason: str, url: str) -> CheckState:
    return CheckState(stage, title, f"{reason}{_link(url)}\n\n{_RERUN}", url)


def _link(url: str) -> str:
    return f" [See the run]({url})." if url else ""


def _duration(seconds: float) -> str:
    count, unit = (round(seconds / 60), "minute") if seconds >= 60 else (round(seconds), "second")
    return f"{count} {unit}{'' if count == 1 else 's'}"
