"""waveport review"""

from dataclasses import replace
from pathlib import Path

from rich.console import Console

from waveport.cli.workspace import Workspace, workspaces
from waveport.cpp.limits import collect_seldom
from waveport.findings import Severity
from waveport.llm import Model
from waveport.report.formats.terminal import one_line, open_console, print_finding, print_skipped
from waveport.report.review.comment import exclude_offer
from waveport.report.review.terminal import print_summary
from waveport.results import RunResult
from waveport.review.comments import MAX_COMMENTS
from waveport.review.explanation import explain
from waveport.review.review import Review, review_change
from waveport.runner.verdict import Verdict, judge


def review(
    path: Path = Path(),
    /,
    *,
    base: str | None = None,
    fail_on: Severity | None = None,
    infer: bool = False,
) -> int:
    """Show the comments, summary and checks that a change would get.

    Parameters
    ----------
    path
        A file or a folder.
    base
        Review what the working tree adds since its merge base with this branch or commit.
        Without it, everything under PATH counts as new.
    fail_on
        Exit with 1 on a finding of this severity or worse, or on a check that fails.
    infer
        Also draft and run a check for each changed kernel that has none, in the emulator.
    """
    collect_seldom()
    (workspace,) = workspaces([path])
    policy = replace(workspace.policy, fail_on=fail_on)
    reviewed = review_change(workspace.change(base), policy, workspace.scope, workspace.config_path)
    console = open_console()
    print_comments(console, workspace, reviewed)
    print_summary(console, reviewed, explain(reviewed, Model.from_environment()), workspace.shown)
    result = _run_checks(console, workspace, base, path.resolve() if infer else None)
    if reviewed.is_unfinished or (result and result.has_invalid_table):
        return 2
    # A check that was skipped is reported, and is no fault.
    failed = result and judge(result, result.claimed) in (Verdict.FAILED, Verdict.ERROR)
    return int(fail_on is not None and bool(reviewed.fails or failed))


def print_comments(console: Console, workspace: Workspace, reviewed: Review) -> None:
    for new in reviewed.problems[:MAX_COMMENTS]:
        fix = new.finding.fix
        content = reviewed.sides.head.content(fix[0].path) if fix else b""
        print_finding(console, workspace.relocated(new.anchored), content)
        if offer := exclude_offer(new):
            console.print(one_line(offer), end="\n\n")
    if left_out := len(reviewed.problems[MAX_COMMENTS:]):
        console.print(f"And {left_out:,} more, which `waveport scan` shows.\n")
    print_skipped(console, [replace(s, path=workspace.shown(s.path)) for s in reviewed.skipped])


def _run_checks(
    console: Console, workspace: Workspace, base: str | None, infer_within: Path | None
) -> RunResult | None:
    """A runner builds the change even where nothing is declared."""
    config, file = workspace.config, workspace.config_file
    if not (infer_within or (config and (config.command or config.check or config.runner))):
        return None
    from waveport.checks.options import Options
    from waveport.cli.run import command_prefix, show_progress
    from waveport.config import Config
    from waveport.report.run.terminal import print_run
    from waveport.runner.session import run_project

    options = Options(
        base=base, prefix=command_prefix(), infer=bool(infer_within), infer_within=infer_within
    )
    root = file.parent if file else workspace.root
    result = run_project(root, config or Config(), options=options, progress=show_progress)
    console.print()
    print_run(result, console)
    return result
