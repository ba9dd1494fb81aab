"""One run: choose the back end, then go through the declared entries in order."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from waveport.runner.command import run_command
from waveport.runner.declared import Check, Command, declare
from waveport.runner.device import NoDeviceError, find_amd_device, find_nvidia_device
from waveport.runner.result import Backend, Device, Entry, RunResult, Status

BackendChoice = Literal["auto", "hip", "cuda", "emulator"]


def run_project(
    root: Path,
    commands: Sequence[Mapping[str, Any]],
    checks: Sequence[Mapping[str, Any]],
    *,
    backend: BackendChoice = "auto",
    job: str | None = None,
    sha: str | None = None,
    on_start: Callable[[str], None] | None = None,
) -> RunResult:
    """Runs in `root`, the folder of waveport.toml. A wrong table raises before anything runs."""
    declared = declare(commands, checks)
    chosen, device, error = _choose(backend)
    entries = []
    for entry in declared:
        if error:
            entries.append(_not_run(entry, Status.ERROR, "It was not run, as there is no GPU."))
        elif isinstance(entry, Check):
            reason = "This release of waveport does not run kernel checks."
            entries.append(_not_run(entry, Status.SKIPPED, reason))
        elif entry.needs_gpu and device is None:
            entries.append(_not_run(entry, Status.SKIPPED, "It needs a GPU."))
        else:
            if on_start:
                on_start(entry.name)
            entries.append(run_command(entry, root, chosen))
    return RunResult(
        job=job, sha=sha, backend=chosen, device=device, error=error, checks=tuple(entries)
    )


def _choose(choice: BackendChoice) -> tuple[Backend, Device | None, str | None]:
    """The back end, its device, and why it cannot run."""
    if choice == "emulator":
        return "emulator", None, None
    backend: Backend = "cuda" if choice == "cuda" else "hip"
    try:
        return backend, find_nvidia_device() if backend == "cuda" else find_amd_device(), None
    except NoDeviceError as error:
        return ("emulator", None, None) if choice == "auto" else (backend, None, str(error))


def _not_run(entry: Command | Check, status: Status, reason: str) -> Entry:
    kind = "check" if isinstance(entry, Check) else "command"
    return Entry(name=entry.name, kind=kind, status=status, reason=reason)
