"""The run that this interpreter is part of: its settings, its log and its compiler."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, NoReturn

SETTINGS: dict[str, Any] = json.loads(
    Path(os.environ["WAVEPORT_TOOLKIT"], "settings.json").read_bytes()
)
NOT_EMULATED_STATUS = 97


def log(kind: str, **fields: object) -> None:
    line = json.dumps({"kind": kind, "pid": os.getpid(), **fields})
    with Path(SETTINGS["log"]).open("ab", buffering=0) as file:
        file.write(f"{line}\n".encode())


def not_emulated(reason: str) -> NoReturn:
    """Skips the test, or else ends the program as the emulator would."""
    log("not-emulated", text=reason)
    if "waveport_emulate.pytest_plugin" in sys.modules:
        sys.modules["pytest"].skip(f"not emulated: {reason}", allow_module_level=True)
    print(f"waveport-emulator: not emulated: {reason}", file=sys.stderr)
    sys.exit(NOT_EMULATED_STATUS)


def build(request: dict[str, Any]) -> str:
    """The path of what was built. Raises `RuntimeError` with the compiler's errors."""
    done = subprocess.run(
        [f"{SETTINGS['toolkit']}/bin/waveport-torch"],
        input=json.dumps(request, default=os.fspath),
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode == NOT_EMULATED_STATUS:
        not_emulated(done.stderr.strip())
    if done.returncode:
        raise RuntimeError(f"It does not build for the emulator:\n{done.stderr}")
    return done.stdout.strip()
