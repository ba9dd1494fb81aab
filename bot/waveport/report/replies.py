"""The replies to commands. Those about a port are in `port.replies`."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from waveport.check_state import CheckState
from waveport.config import ConfigError
from waveport.report.markdown import capped, code, fenced, prose, shortened, table, text
from waveport.report.rule_reference import rule_section
from waveport.report.wording import counted, exclude_line, in_words, some
from waveport.rules.rule import Rule

MAX_REPLY_BYTES = 55_000  # leaves room for the receipt and a closing remark

_SEE_HELP = "`/port help` lists the commands."


def help_table(commands: Iterable[tuple[str, str, bool]]) -> str:
    rows = (
        (code(usage), does, "Write access" if needs_write else "Write access, or the author")
        for usage, does, needs_write in commands
    )
    return table(("Command", "Does", "Who"), rows)


def unknown(name: str, nearest: str | None) -> str:
    guess = f"Did you mean {code(nearest)}? " if nearest else ""
    return f"{_quoted(f'/port {name}')} is not a command. {guess}{_SEE_HELP}"


def takes_nothing(usage: str) -> str:
    return f"{code(usage)} takes nothing after it, so nothing was done."


def too_long(limit: int) -> str:
    return f"A command's line holds at most {limit} characters, so nothing was done."


def only_first() -> str:
    return "Only the first command of a comment counts. Give each of the others its own comment."


def not_allowed(login: str, needs_write: bool) -> str:
    who = "people with write access" + ("" if needs_write else " and the pull request's author")
    return f"This command is for {who}. GitHub gives {code(login)} no write permission here."


def too_many(limit: int) -> str:
    return (
        f"Without write access, the rate limit is {limit} commands an hour on a pull request, "
        "so nothing was done. Further ones within the hour get a 😕 and no reply."
    )


def not_open() -> str:
    return "This pull request is closed, so nothing was done."


def moved() -> str:
    return (
        "The branch has moved, so nothing was done. "
        "Repeat the command once the new commit has been reviewed."
    )


def failed(reason: str) -> str:
    return f"The command could not finish: {text(reason)}."


def reply_refused(reason: str, reply: str) -> str:
    why = (
        f"The reply could not be posted ({text(reason)}). A workflow needs `pull-requests: write`, "
        "and in a review thread of a fork's pull request GitHub gives it a read-only token. "
        "Comment in the conversation instead, or use the App."
    )
    return f"{why}\n\n{reply}".rstrip()


def unusable_config(error: ConfigError, where: str) -> str:
    return f"The configuration of {where} must be mended first: {code(shortened(str(error), 1000))}"


def reviewed(sha: str, title: str) -> str:
    return f"Reviewed {sha[:7]} again: {text(title[:1].lower() + title[1:])}."


def needs_finding() -> str:
    return "This command works only as a reply in the thread of one of waveport's findings."


def rule_is_gone(rule_id: str) -> str:
    return f"This release of waveport has no rule {code(rule_id)}."


def explanation(rule: Rule) -> str:
    return capped(f"##{rule_section(rule)}", MAX_REPLY_BYTES)


def dismissed(login: str, reason: str, *, resolved: bool) -> str:
    because = f": {text(reason).rstrip('.')}" if reason else ""
    left = "" if resolved else " The thread stays open: resolving needs `contents: write`."
    return (
        f"Dismissed for this pull request by {code(login)}{because}.{left}\n\n"
        "<sub>To bring it back, delete this reply and comment `/port review`.</sub>"
    )


def path_ignored(login: str, path: str, reason: str) -> str:
    because = f": {text(reason).rstrip('.')}" if reason else ""
    return (
        f"Findings in {_quoted(path)} are dismissed for this pull request by {code(login)}"
        f"{because}. To keep it so, add it to `exclude` in `waveport.toml`, which applies once "
        f"merged:\n\n{fenced(exclude_line(path), 'toml')}\n\n"
        "<sub>To bring them back, delete this reply and comment `/port review`.</sub>"
    )


def ignore_what() -> str:
    return "Name a file, as in `/port ignore PATH`, or reply in the thread of a finding."


def no_such_path(word: str) -> str:
    return (
        f"This pull request changes no file or folder {_quoted(word)}, so nothing was done. "
        f"{ignore_what()}"
    )


def ask_what() -> str:
    return "Write the question after the command, as in `/port ask why does this need 64 bits?`"


def no_model() -> str:
    return (
        "No language model is configured, so this question has no answer. "
        "Whoever runs waveport can name one in `WAVEPORT_LLM_MODEL`."
    )


def unanswered(reason: str) -> str:
    return f"This question has no answer: {text(reason)}."


def answer(words: str, sha: str, *, in_thread: bool, runs: int) -> str:
    sources = ["this finding" if in_thread else "the findings", "the changed code"]
    sources += [f"the result of {counted(runs, 'run')}"] if runs else []
    return (
        f"> **From a language model:** {prose(words)}\n\n"
        f"<sub>It was shown {in_words(sources, 5)} at {sha[:7]}. It ran nothing, "
        "it can be wrong, and its answer changes no finding or check.</sub>"
    )


def no_runner(*, in_workflow: bool) -> str:
    advice = (
        'add `runner.backend = "hip"` for your MI300X, or `"emulator"` for a hosted machine,'
        if in_workflow
        else 'attach one, and add `runner = { workflow = "waveport-run.yml" }`'
    )
    return f"No runner is configured: {advice} to `waveport.toml` on the default branch."


def no_gpu_job() -> str:
    return (
        "A workflow can reach a runner only through a job of its own, and this one has none: "
        "the Action's input `runner` is not set. `waveport-commands.yml` shows that job."
    )


def runner_elsewhere() -> str:
    return (
        "`runner.repository` names another repository, which a workflow's token cannot reach. "
        "That needs the App."
    )


def no_check() -> str:
    return (
        "GitHub refused the check that would show the result, so nothing was started. "
        "The workflow's job needs `checks: write`."
    )


def needs_sha(arguments: str) -> str:
    return (
        "This commit comes from a fork, and its code would run on your runner. "
        f"Read the change, then approve it by its full SHA: {code(f'/port {arguments}')}"
    )


def not_the_head(sha: str, head: str) -> str:
    return (
        f"{code(sha)} is not the head of this pull request, so nothing was started. "
        f"The head is now {code(head)}."
    )


def open_quote() -> str:
    return "A quotation mark is not closed, so nothing was started."


def unexpected(word: str) -> str:
    return f"This command has no place for {_quoted(word)}. {_SEE_HELP}"


def not_a_setting(word: str) -> str:
    return f"{_quoted(word)} is not `KNOB=VALUE`. A value holds letters, digits and `_ . + -`."


def not_declared(kind: str, name: str, declared: Sequence[str]) -> str:
    nearest = get_close_matches(name, declared, 1)
    others = f"Did you mean {_quoted(nearest[0])}?" if nearest else f"It has {_listed(declared)}."
    return f"`waveport.toml` has no {kind} named {_quoted(name)}. {others}"


def nothing_to_tune(tunable: Sequence[str]) -> str:
    return (
        f"`/port tune` needs the name of a check that has knobs. Those that do: {_listed(tunable)}."
    )


def tune_needs_gpu() -> str:
    return (
        "Tuning needs timings, and the runner is the emulator, which has none. Nothing was started."
    )


def sent(sha: str, check: str, stopped: Sequence[str], *, untimed: bool) -> str:
    reply = f"Sent {sha[:7]} to the runner. The result follows here and in the check {code(check)}."
    if untimed:
        reply += " The runner is the emulator, so it will hold no timings."
    if stopped:
        reply += (
            f"\n\nThis stopped {_listed(stopped)}: "
            "a workflow runs one GPU job at a time for a pull request."
        )
    return reply


def run_ended(sha: str, state: CheckState, *, with_tables: bool) -> str:
    title = f"**{text(state.title)}**"
    lead = f"{title} ({sha[:7]})"
    if with_tables or state.stage != "success":
        return capped(f"{lead}\n\n{state.summary.removeprefix(title).lstrip()}", MAX_REPLY_BYTES)
    return f"{lead} · [See the run]({state.url})" if state.url else lead


def cancelled(checks: Sequence[str]) -> str:
    return f"Cancelled {_listed(checks)}."


def cancelled_unseen() -> str:
    return "No check shows a run under way. If this pull request has a GPU job, it is cancelled."


def nothing_runs() -> str:
    return "Nothing is running for this pull request, so there is nothing to cancel."


def _quoted(untrusted: str) -> str:
    return code(shortened(untrusted, 150))


def _listed(names: Sequence[str]) -> str:
    return some([_quoted(name) for name in names], 20) or "none"
