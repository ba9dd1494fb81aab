"""Writing the findings' fixes into the files."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from waveport.cli.usage import UsageError
from waveport.findings import Edit, Finding, Severity, apply_edits, edits_overlap, worst_first


def is_fixable(finding: Finding) -> bool:
    return bool(finding.fix) and finding.severity is not Severity.NOTE


def apply_fixes(findings: Iterable[Finding]) -> tuple[int, int]:
    """How many fixes were applied, and how many wait because they overlap a worse one's."""
    chosen: dict[str, set[Edit]] = defaultdict(set)
    real_names: dict[Path, str] = {}  # a link and its target are one file, to be edited once
    applied = waiting = 0
    for finding in sorted(filter(is_fixable, findings), key=worst_first):
        path = finding.fix[0].path
        if real_names.setdefault(Path(path).resolve(), path) != path:
            continue
        if edits_overlap(chosen[path].union(finding.fix)):
            waiting += 1
        else:
            chosen[path].update(finding.fix)
            applied += 1
    for path, edits in chosen.items():
        try:
            _replace(Path(path).resolve(), apply_edits(Path(path).read_bytes(), edits))
        except OSError as error:
            raise UsageError(f"cannot fix {path}: {error.strerror}") from None
    return applied, waiting


def _replace(file: Path, content: bytes) -> None:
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
