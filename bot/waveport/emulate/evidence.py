"""Sets what ran beside the source: the findings that it shows, and the kernels that it missed."""

import posixpath
from collections.abc import Collection, Sequence
from pathlib import Path

from waveport.checks.infer.kernels import changed_kernels, kernels_in
from waveport.checks.reproduced import Coverage, as_reproduced, reproduced_findings
from waveport.emulate.outcome import Kernel, Lines, Test
from waveport.project.project import Project
from waveport.results import Reproduced
from waveport.trees.change import Change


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


def unreached(
    project: Project, ran: Collection[Kernel], prefix: str, change: Change | None
) -> tuple[Kernel, ...]:
    """Those in the folder that holds both the command's own and the kernels that `ran`."""
    if not ran:
        return ()
    paths = set(project.tree.paths())
    folders = (posixpath.dirname(each.path) for each in ran if each.path in paths)
    within = posixpath.commonpath([prefix, *folders])

    def is_within(path: str) -> bool:
        return path.startswith(f"{within}/") or not within

    if change:
        kernels = changed_kernels(Project(change.base, project.policy), project, change.origins)
    else:
        kernels = kernels_in(project, sorted(filter(is_within, paths)))
    missed = set(kernels)
    for each in ran:
        near = [k for k in kernels if k.path == each.path or each.path not in paths]
        there = {k for k in near if k.path == each.path and k.line <= each.line <= k.end_line}
        missed -= there or {k for k in near if k.name == each.name}
    return tuple(
        Kernel(k.name, posixpath.relpath(k.path, prefix or "."), k.line)
        for k in kernels
        if k in missed and is_within(k.path)
    )
