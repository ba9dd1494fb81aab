"""Runs a package manager on behalf of the installation."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

_QUOTED_LINES = 4


class InstallError(Exception):
    """The installation cannot go on. The message says why, and what to use instead."""


def call(
    command: Sequence[str | Path],
    *,
    folder: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> str:
    """Its standard output. Raises `InstallError`, with the end of what the program said."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        raise InstallError(f"{name} cannot start: {error.strerror}") from None
    if done.returncode:
        said = [line.strip() for line in (done.stderr or done.stdout).splitlines() if line.strip()]
        ending = " ".join(said[-_QUOTED_LINES:]) or f"status {done.returncode}"
        raise InstallError(f"{name} failed: {ending.rstrip('.')}")
    return done.stdout
