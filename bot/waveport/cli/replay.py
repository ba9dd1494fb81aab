"""waveport replay"""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from waveport.cli.review import print_comments
from waveport.cli.workspace import workspaces
from waveport.report.formats.terminal import open_console
from waveport.report.markdown import printable
from waveport.report.wording import counted, tally
from waveport.review.review import review_change
from waveport.trees.git import GitError


def replay(
    path: Path = Path(),
    /,
    *,
    count: Annotated[int, Parameter(alias="-n", validator=validators.Number(gte=1))] = 50,
) -> int:
    """Show what waveport would have said on the last commits.

    Parameters
    ----------
    path
        The part of the repository to report on.
    count
        How many commits to go back from HEAD, along first parents.
    """
    (workspace,) = workspaces([path])
    repository = workspace.repository("replay")
    console = open_console()
    progress = open_console(stderr=True)
    commits = repository.history(count)
    on_gpu_code = with_findings = unreadable = 0
    findings = []
    for number, commit in enumerate(commits, 1):
        try:
            with progress.status(f"Commit {number} of {len(commits)}"):
                change = repository.change(commit.parent, commit.sha)
                reviewed = review_change(change, workspace.policy, workspace.scope)
        except GitError as error:
            print(f"Skipped {commit.sha[:9]}: {printable(str(error))}", file=sys.stderr)
            unreadable += 1
            continue
        on_gpu_code += bool(reviewed.gpu_files)
        with_findings += bool(reviewed.problems)
        findings += [new.finding for new in reviewed.problems]
        if reviewed.problems or reviewed.skipped:
            console.print(f"commit {commit.sha[:9]} {printable(commit.subject)}\n", style="bold")
            print_comments(console, workspace, reviewed)
    severities = f": {tally(findings)}" if findings else ""
    console.print(
        f"Of {counted(len(commits) - unreadable, 'commit')}, {on_gpu_code:,} changed GPU code"
        f" and {with_findings:,} would have drawn findings{severities}."
    )
    return 0
