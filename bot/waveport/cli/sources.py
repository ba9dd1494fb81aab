"""waveport sources"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypedDict

from waveport.cli.workspace import Workspace, workspaces
from waveport.report.formats.terminal import one_line
from waveport.report.wording import counted


class _Place(TypedDict):
    path: str
    line: int | None


class _Source(TypedDict):
    path: str
    built_for_amd: str
    reason: str
    decided_at: _Place | None


def sources(*paths: Path, format: Literal["text", "json"] = "text") -> int:
    """List the GPU sources, whether AMD builds each, and why.

    A file that is marked unknown is reviewed as if AMD built it. `include` in waveport.toml
    overrides a wrong "no", and `exclude` leaves a file out.

    Parameters
    ----------
    paths
        Files and folders; by default the working directory.
    format
        For a terminal or for a program.
    """
    listed = (each for workspace in workspaces(paths or (Path(),)) for each in _listed(workspace))
    found = [each for _, each in sorted({each["path"]: each for each in listed}.items())]
    if format == "json":
        print(json.dumps({"version": 1, "sources": found}, indent=2))
        return 0
    for each in found:
        at = each["decided_at"]
        where = f" ({at['path']}:{at['line']})" if at and at["line"] else ""
        print(
            f"{each['built_for_amd']:8}{one_line(each['path'])}: {one_line(each['reason'] + where)}"
        )
    answers = Counter(each["built_for_amd"] for each in found)
    print(
        f"Of {counted(len(found), 'GPU file')}, AMD builds {answers['yes']:,},"
        f" does not build {answers['no']:,}, and may build {answers['unknown']:,}.",
        file=sys.stderr,
    )
    return 0


def _listed(workspace: Workspace) -> Iterator[_Source]:
    project, scope = workspace.project(), workspace.scope
    covered = list(filter(scope.covers, workspace.tree.paths()))
    for path in {*project.gpu_files(covered), *scope.named}:
        built = project.built(path)
        at = _Place(path=workspace.shown(built.path), line=built.line) if built.path else None
        yield _Source(
            path=workspace.shown(path),
            built_for_amd=built.answer,
            reason=built.reason,
            decided_at=at,
        )
