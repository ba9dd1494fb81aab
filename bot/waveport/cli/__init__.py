"""The `waveport` command. Each subcommand is imported only when it is asked for."""

import io
import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

from waveport.cli.usage import UsageError
from waveport.trees.git import GitError

_COMMANDS = {
    "scan": "Report what will break or mislead on AMD GPUs.",
    "sources": "List the GPU sources, whether AMD builds each, and why.",
    "review": "Show the comments, summary and checks that a change would get.",
    "replay": "Show what waveport would have said on the last commits.",
    "run": "Run the project's tests and benchmarks.",
    "emulate": "Run the project's own tests at wave 32 and wave 64, with no GPU.",
    "port": "Apply the safe fixes, and translate CUDA to HIP.",
    "inspect": "Show the targets, kernels and resources of an AMD GPU binary.",
    "retarget": "Say whether a binary carries over to another AMD GPU.",
    "toolchain": "Say which compilers and headers were found, or install them.",
    "rules": "List the rules, or explain one.",
    "init": "Write waveport.toml and the workflows.",
    "serve": "Run the GitHub App.",
    "doctor": "Say what a server is missing, and how to mend it.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    app = App(
        name="waveport",
        help="Keeps CUDA code working on AMD GPUs.",
        version=_version,
        default_parameter=Parameter(negative=()),
    )
    asked = next(iter(sys.argv[1:] if arguments is None else arguments), None)
    for order, (name, summary) in enumerate(_COMMANDS.items()):
        brief = None if name == asked else summary  # its own help is its whole docstring
        app.command(f"waveport.cli.{name}:{name}", name=name, help=brief, sort_key=order)
    try:
        status = app(arguments, exit_on_error=False, result_action="return_value")
        sys.stdout.flush()
    except CycloptsError:  # it has printed the reason
        return 2
    except BrokenPipeError:  # `waveport scan | head`
        _discard_output()
        return 141
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:  # it would fail once more, with a traceback, as Python exits
            _discard_output()
        place = f"{error.filename}: " if error.filename else ""
        return _refuse(f"{place}{error.strerror or error}")
    except Exception as error:
        from waveport.config import ConfigError
        from waveport.llm import ModelSettingError

        if not isinstance(error, UsageError | GitError | ConfigError | ModelSettingError):
            raise
        return _refuse(str(error))
    return status or 0


def _discard_output() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse(reason: str) -> int:
    from waveport.report.markdown import printable

    print(f"waveport: {printable(reason)}", file=sys.stderr)
    return 2


def _version() -> str:
    from importlib.metadata import version

    return version("waveport")
