"""Writing the findings' fixes into the files."""

from collections.abc import Iterable
from pathlib import Path

from waveport.findings import Finding, apply_edits
from waveport.port.rewrites import compatible, edits_of, fixes
from waveport.writing import write_all


def apply_fixes(findings: Iterable[Finding]) -> tuple[int, int]:
    """How many fixes were applied, and how many wait because they overlap a worse one's."""
    real_names: dict[Path, str] = {}  # a link and its target are one file, to be edited once
    wanted = [
        fix
        for fix in fixes(findings)
        if real_names.setdefault(Path(fix.path).resolve(), fix.path) == fix.path
    ]
    chosen = compatible(wanted)
    edited = {Path(path): edits_of(rewrites) for path, rewrites in chosen.items()}
    write_all({path: apply_edits(path.read_bytes(), edits) for path, edits in edited.items()})
    applied = sum(map(len, chosen.values()))
    return applied, len(wanted) - applied
