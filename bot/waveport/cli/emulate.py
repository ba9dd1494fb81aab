"""waveport emulate"""

import os
import sys
from pathlib import Path
from typing import Literal

from rich.console import Console

from waveport.cli.run import command_prefix, show_progress
from waveport.cli.termination import exit_on_sigterm
from waveport.cli.usage import UsageError
from waveport.cli.workspace import workspaces
from waveport.emulate.outcome import Verdict
from waveport.emulate.session import CannotRunError, Request
from waveport.emulate.session import emulate as emulate_command
from waveport.report.emulate.as_json import emulation_json
from waveport.report.emulate.terminal import print_emulation


def emulate(
    *command: str,
    wave: Literal[32, 64] | None = None,
    format: Literal["text", "json"] = "text",
    base: str | None = None,
    timeout: float = Request.timeout,
    test_timeout: float = Request.test_seconds,
    max_threads: int = Request.most_threads,
    no_races: bool = False,
) -> int:
    """Run the project's own build and tests in the CPU emulator, at wave 32 and wave 64.

    For example, `waveport emulate -- make test` or `waveport emulate -- pytest -x tests`. Each
    width works on its own copy of the project. The status is 0 only if a kernel ran and all passed.

    Parameters
    ----------
    command
        What builds and runs the tests, after `--`.
    wave
        Run only this width.
    format
        What goes to standard output.
    base
        List only those kernels as unreached that changed since this branch or commit.
    timeout
        Seconds after which a width's whole command is stopped.
    test_timeout
        Seconds of CPU time after which one test of pytest is stopped.
    max_threads
        A launch of more threads than this is not emulated.
    no_races
        Do not look for races, which is faster.
    """
    if not command:
        raise UsageError("name the command after --, as in `waveport emulate -- make test`")
    if not (timeout > 0 and test_timeout > 0 and max_threads > 0):
        raise UsageError("--timeout, --test-timeout and --max-threads should be above 0")
    (workspace,) = workspaces([Path()])
    request = Request(
        command, os.environ, timeout, command_prefix(), max_threads, test_timeout, not no_races
    )
    try:
        with exit_on_sigterm():
            emulation = emulate_command(
                Path(),
                request,
                waves=(wave,) if wave else (32, 64),
                policy=workspace.policy,
                base=base,
                progress=show_progress,
            )
    except CannotRunError as error:
        raise UsageError(str(error)) from None
    if format == "json":
        sys.stdout.write(emulation_json(emulation))
    else:
        print_emulation(emulation, Console())
    return int(emulation.verdict is not Verdict.PASSED)
