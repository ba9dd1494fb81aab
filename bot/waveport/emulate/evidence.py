"""Sets what ran beside the source: the findings that it shows, and the kernels that it missed."""

from collections.abc import Sequence
from pathlib import Path

from waveport.checks.reproduced import Coverage, as_reproduced, reproduced_findings
from waveport.emulate.outcome import Lines, Test
from waveport.project.project import Project
from waveport.results import Reproduced


def reproduced(project: Project, root: Path, tests: Sequence[Test]) -> tuple[Reproduced, ...]:
    """Each finding once, with the first of the tests that ran its code."""
    coverages = [Coverage(project, test.lines_run, test.lines_not_run) for test in tests]
    run: Lines = {}
    for test in tests:
        for path, lines in test.lines_run.items():
            run.setdefault(path, set()).update(lines)
    paths = set(run).intersection(project.tree.paths())
    found = []
    for finding in reproduced_findings(Coverage(project, run, {}), paths) if paths else ():
        reaching = (t for t, c in zip(tests, coverages, strict=True) if c.reaches(finding))
        if first := next(reaching, None):
            found.append(as_reproduced(finding, root, first.name, first.message))
    return tuple(found)
