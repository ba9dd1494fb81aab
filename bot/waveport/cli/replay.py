"""waveport replay"""

import gc
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter, validators

from waveport.cli.review import print_comments
from waveport.cli.usage import UsageError
from waveport.cli.workspace import Workspace, workspaces
from waveport.cpp.limits import Deadline, collect_seldom
from waveport.findings import Finding
from waveport.report.formats.findings_json import findings_document
from waveport.report.formats.terminal import one_line, open_console
from waveport.report.markdown import printable
from waveport.report.wording import counted, tally
from waveport.review.review import MAX_BYTES, Review, review_change
from waveport.trees.git import Commit, GitError, Repository

USUAL_COUNT = 50


def replay(
    *where: str,
    range: str | None = None,
    count: Annotated[int | None, Parameter(alias="-n", validator=validators.Number(gte=1))] = None,
    format: Literal["text", "json"] = "text",
) -> int:
    """Show what waveport would have said on the last commits.

    Parameters
    ----------
    where
        The part of the repository to report on, a revision range such as v1.2..main, or both.
    range
        The revision range, or the commit to go back from; by default HEAD.
    count
        How many commits to go back, along first parents; by default 50, or all of a range.
    format
        For a terminal or a program.
    """
    path, revisions = _path_and_revisions(where, range)
    (workspace,) = workspaces([path])
    repository = workspace.repository("replay")
    commits = repository.history(count or (None if ".." in revisions else USUAL_COUNT), revisions)
    console = open_console()
    documents: list[dict[str, object]] = []
    drawn: list[list[Finding] | None] = []  # None: no GPU code
    is_unfinished = False
    for commit, reviewed in _reviews(workspace, repository, commits):
        drawn.append([new.finding for new in reviewed.problems] if reviewed.gpu_files else None)
        is_unfinished |= reviewed.is_unfinished
        if format == "json":
            documents.append(_document(workspace, commit, reviewed))
        elif reviewed.problems or reviewed.skipped:
            console.print(f"commit {commit.sha[:9]} {printable(commit.subject)}\n", style="bold")
            print_comments(console, workspace, reviewed)
    if format == "json":
        print(json.dumps({"version": 1, "commits": documents}, indent=2))
    else:
        console.print(_totals(drawn))
    return 2 if is_unfinished else 0


def _path_and_revisions(words: Sequence[str], range: str | None) -> tuple[Path, str]:
    """As for git, a word that names no file is a revision."""
    paths = [word for word in words if Path(word).exists()]
    revisions = [word for word in (*words, range) if word and word not in paths]
    if len(paths) > 1 or len(revisions) > 1:
        raise UsageError("replay takes at most one path and one revision range")
    return Path(*paths), revisions[0] if revisions else "HEAD"


def _reviews(
    workspace: Workspace, repository: Repository, commits: Sequence[Commit]
) -> Iterator[tuple[Commit, Review]]:
    reviewed, scope = None, replace(workspace.scope, with_notes=False)
    collect_seldom()
    growth = Deadline(memory=MAX_BYTES)
    for number, commit in enumerate(commits, 1):
        if growth.used_much_memory():
            gc.collect()  # the models of later commits, whose parts refer to each other
            growth = Deadline(memory=MAX_BYTES)
        try:
            with _progress(f"Commit {number} of {len(commits)}: {commit.sha[:9]}"):
                change = repository.change(commit.parent, commit.sha)
                reviewed = review_change(change, workspace.policy, scope, later=reviewed)
        except GitError as error:
            print(f"Skipped {commit.sha[:9]}: {one_line(str(error))}", file=sys.stderr)
        else:
            yield commit, reviewed


@contextmanager
def _progress(words: str) -> Iterator[None]:
    console = open_console(stderr=True)
    if not console.is_terminal:  # a log shows no spinner
        console.print(words)
    with console.status(words):
        yield


def _document(workspace: Workspace, commit: Commit, reviewed: Review) -> dict[str, object]:
    findings = [workspace.relocated(new.anchored) for new in reviewed.problems]
    skipped = [replace(each, path=workspace.shown(each.path)) for each in reviewed.skipped]
    return {
        "sha": commit.sha,
        "subject": commit.subject,
        "gpu_files": len(reviewed.gpu_files),
        **findings_document(findings, skipped),
    }


def _totals(drawn: list[list[Finding] | None]) -> str:
    on_gpu_code = [findings for findings in drawn if findings is not None]
    every = [finding for findings in on_gpu_code for finding in findings]
    return (
        f"Of {counted(len(drawn), 'commit')}, {len(on_gpu_code):,} changed GPU code"
        f" and {sum(map(bool, on_gpu_code)):,} would have drawn findings"
        f"{f': {tally(every)}' if every else ''}."
    )
