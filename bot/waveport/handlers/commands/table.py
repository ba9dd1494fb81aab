"""The commands: one table parses them, guards them and is their help."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from difflib import get_close_matches

from waveport.handlers.commands import findings, porting, questions, running
from waveport.handlers.commands.call import DeclinedError, Invocation, Reply
from waveport.handlers.commands.parsing import MAX_LINE_CHARACTERS, PREFIX
from waveport.report import replies as words


@dataclass(frozen=True)
class PortCommand:
    name: str
    arguments: str
    does: str
    run: Callable[[Invocation], Awaitable[Reply]]
    needs_write: bool = True
    needs_open: bool = True

    @property
    def usage(self) -> str:
        return " ".join(filter(None, (PREFIX, self.name, self.arguments)))


async def _help(call: Invocation) -> Reply:
    return Reply(help_table())


COMMANDS = (
    PortCommand(
        "",
        "",
        "Ports the changed files in a follow-up pull request, and sends that to the runner",
        porting.port,
    ),
    PortCommand(
        "single-source",
        "",
        "The same, but the `.cu` files stay, and they and the build files serve both vendors",
        porting.single_source,
    ),
    PortCommand("fix", "", "Commits the safe suggestions to this branch", porting.fix),
    PortCommand("review", "", "Reviews again", findings.review, needs_write=False),
    PortCommand(
        "test",
        "[SHA] [CHECK]",
        "Runs the tests, without benchmarks. On a fork the SHA is the approval",
        running.test,
    ),
    PortCommand("bench", "[SHA] [CHECK] [KNOB=VALUE…]", "Tests, then benchmarks", running.bench),
    PortCommand("tune", "[SHA] CHECK", "Sweeps the check's knobs", running.tune),
    PortCommand("cancel", "", "Stops this pull request's runs", running.cancel, needs_open=False),
    PortCommand(
        "explain",
        "[QUESTION]",
        "In a finding's thread: the longer explanation, or the answer to a question",
        questions.explain,
        needs_write=False,
        needs_open=False,
    ),
    PortCommand(
        "ask",
        "QUESTION",
        "Has the language model answer from the findings, the code and the runs",
        questions.ask,
        needs_write=False,
        needs_open=False,
    ),
    PortCommand(
        "ignore",
        "[PATH] [REASON]",
        "Dismisses the thread's finding, or all in a file or folder, for this pull request",
        findings.ignore,
    ),
    PortCommand("help", "", "Lists the commands", _help, needs_write=False, needs_open=False),
)
_BY_NAME = {command.name: command for command in COMMANDS}


def help_table() -> str:
    return words.help_table((each.usage, each.does, each.needs_write) for each in COMMANDS)


def parse(line: str) -> tuple[PortCommand, str]:
    """The command and its arguments. Raises DeclinedError: a guess is never run."""
    if len(line) > MAX_LINE_CHARACTERS:
        raise DeclinedError(words.too_long(MAX_LINE_CHARACTERS))
    _, name, arguments, *_ = [*line.split(maxsplit=2), "", ""]
    command = _BY_NAME.get(name.lower())
    if command is None:
        nearest = get_close_matches(name.lower(), _BY_NAME, 1, cutoff=0.5)
        raise DeclinedError(words.unknown(name, _BY_NAME[nearest[0]].usage if nearest else None))
    if arguments and not command.arguments:
        raise DeclinedError(words.takes_nothing(command.usage))
    return command, arguments
