"""Writing the findings' fixes into the files."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from waveport.cli.usage import UsageError
from waveport.findings import Finding, apply_edits
from waveport.port.rewrites import compatible, edits_of, fixes


def apply_fixes(findings: Iterable[Finding]) -> tuple[int, int]:
    """How many fixes were applied, and how many wait because they overlap a worse one's."""
    real_names: dict[Path, str] = {}  # a link and its target are one file, to be edited once
    wanted = [
        fix
        for fix in fixes(findings)
        if real_names.setdefault(Path(fix.path).resolve(), fix.path) == fix.path
    ]
    chosen = compatible(wanted)
    for path, rewrites in chosen.items():
        try:
            content = apply_edits(Path(path).read_bytes(), edits_of(rewrites))
            replace_file(Path(path).resolve(), content)
        except OSError as error:
            raise UsageError(f"cannot fix {path}: {error.strerror}") from None
    applied = sum(map(len, chosen.values()))
    return applied, len(wanted) - applied


def replace_file(file: Path, content: bytes) -> None:
    """A full disk or an interrupt leaves the old file whole."""
    os.close(os.open(file, os.O_WRONLY))  # a read-only file stays as it is
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".waveport-")
    try:
        with os.fdopen(descriptor, "wb") as draft:
            draft.write(content)
        shutil.copymode(file, name)
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)
