"""waveport scan"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from waveport.cli.batches import scan_files
from waveport.cli.workspace import Workspace, workspaces
from waveport.cpp.limits import collect_seldom
from waveport.findings import Finding, Severity, Skipped, group_across_files, worst_first
from waveport.report.wording import counted, tally

MAX_FIX_PASSES = 5

Format = Literal["text", "json", "sarif", "github"]


@dataclass(frozen=True)
class _Result:
    findings: list[Finding]
    skipped: list[Skipped]
    files: int


def scan(
    *paths: Path,
    base: str | None = None,
    format: Format = "text",
    fail_on: Severity = Severity.HIGH,
    fix: bool = False,
    notes: bool = False,
    jobs: Annotated[int | None, Parameter(validator=validators.Number(gte=1))] = None,
) -> int:
    """Report what will break or mislead on AMD GPUs.

    Parameters
    ----------
    paths
        Files and folders; by default the working directory.
    base
        Report only what the working tree adds since its merge base with this branch or commit.
    format
        For a terminal, a program, code scanning, or a GitHub Actions log.
    fail_on
        Exit with 1 on a finding of this severity or worse.
    fix
        Apply the ready fixes, then report what is left.
    notes
        Show the notes in the text and github formats too.
    jobs
        Processes to use; by default every core that a large tree can keep busy.
    """
    collect_seldom()
    targets = paths or (Path(),)
    result = _scan(targets, base, jobs)
    if fix:
        result = _fixed(result, targets, base, jobs)
    _print(result, format, notes or fail_on is Severity.NOTE)
    if any(finding.severity.reaches(fail_on) for finding in result.findings):
        return 1
    return 2 if any(each.unfinished for each in result.skipped) else 0


def _fixed(result: _Result, paths: Sequence[Path], base: str | None, jobs: int | None) -> _Result:
    from waveport.cli.fixing import Fixer

    def parts() -> list[Finding]:
        return [part for finding in result.findings for part in finding.parts]

    def faults() -> int:
        return sum(part.severity is not Severity.NOTE for part in parts())

    fixer, fixed = Fixer(workspaces(paths)), 0
    if fixer.add_header(parts()):  # first, as it keeps warps of 32 and other fixes would widen them
        before, result = faults(), _scan(paths, base, jobs)
        fixed = max(0, before - faults())
    for _ in range(MAX_FIX_PASSES):
        applied, waiting = fixer.apply(parts())
        fixed += applied
        result = _scan(paths, base, jobs) if applied else result
        if not waiting:
            break
    print(f"Fixed {counted(fixed, 'finding')}.", file=sys.stderr)
    return result


def _scan(paths: Sequence[Path], base: str | None, jobs: int | None) -> _Result:
    findings: dict[tuple[object, ...], Finding] = {}  # two configurations may cover one file
    skipped: set[Skipped] = set()
    files = 0
    for workspace in sorted(workspaces(paths), key=lambda each: len(each.config_path)):
        part = _whole(workspace, jobs) if base is None else _added(workspace, base)
        for finding in map(workspace.relocated, part.findings):
            findings[finding.rule, finding.at, finding.cause_key] = finding
        skipped.update(replace(each, path=workspace.shown(each.path)) for each in part.skipped)
        files += part.files
    in_order = sorted(findings.values(), key=lambda finding: (finding.at, finding.rule))
    return _Result(in_order, sorted(skipped), files)


def _whole(workspace: Workspace, jobs: int | None) -> _Result:
    tree, project, scope = workspace.tree, workspace.project(), workspace.scope
    gpu_files = project.gpu_files(list(filter(scope.covers, tree.paths())))
    paths = sorted({*gpu_files, *scope.named})
    found = scan_files(project, tree, paths, scope.named, jobs)
    return _Result(group_across_files(found.findings), list(found.skipped), len(paths))


def _added(workspace: Workspace, base: str) -> _Result:
    from waveport.review.additions import find_additions
    from waveport.review.sides import ReviewSides

    added = find_additions(ReviewSides(workspace.change(base), workspace.policy), workspace.scope)
    files = len(added.changed) + len(added.includers)
    if added.includers_left_out:
        left_out = counted(added.includers_left_out, "more file")
        print(f"Not scanned: {left_out} that a changed header reaches.", file=sys.stderr)
    return _Result([new.anchored for new in added.findings], list(added.skipped), files)


def _print(result: _Result, format: Format, notes: bool) -> None:
    shown = [f for f in result.findings if notes or f.severity is not Severity.NOTE]
    if format == "json":
        from waveport.report.formats.findings_json import findings_json

        print(findings_json(result.findings, result.skipped))
    elif format == "sarif":
        from waveport.report.formats.sarif import sarif

        print(sarif(result.findings, result.skipped))
    elif format == "github":
        from waveport.report.formats.annotations import annotations

        for line in annotations(sorted(shown, key=worst_first), result.skipped):
            print(line)
    else:
        from waveport.port.rewrites import needs_header
        from waveport.report.formats.terminal import open_console, print_finding, print_skipped

        console = open_console()
        for finding in shown:
            print_finding(
                console, finding, Path(finding.fix[0].path).read_bytes() if finding.fix else b""
            )
        print_skipped(console, result.skipped)
        found = tally(result.findings) or "no findings"
        advice = [f"Scanned {counted(result.files, 'file')}: {found}."]
        if fixable := sum(finding.is_fixable or needs_header(finding) for finding in shown):
            advice.append(f"--fix mends {fixable:,}.")
        if len(shown) < len(result.findings):
            advice.append("--notes shows the notes.")
        print(" ".join(advice), file=sys.stderr)
