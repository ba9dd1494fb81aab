"""waveport port"""

import sys
from dataclasses import replace
from pathlib import Path

from waveport.cli.usage import UsageError
from waveport.cli.workspace import Workspace, workspaces
from waveport.port.porting import TAKEN, port_files
from waveport.port.result import Port
from waveport.project.project import Project
from waveport.report.markdown import printable
from waveport.report.port.words import port_lines, port_patch, port_totals
from waveport.writing import write_all


def port(*paths: Path, output: Path | None = None, diff: bool = False) -> int:
    """Apply the safe fixes, and translate CUDA to HIP.

    Parameters
    ----------
    paths
        Files and folders. The project's headers that they include are ported too.
    output
        Write under this folder, and leave the sources as they are.
    diff
        Print the changes as a patch. Nothing is written, unless --output is given.
    """
    if not paths:
        raise UsageError("name the files or folders to port")
    if output and output.exists() and not output.is_dir():
        raise UsageError(f"{output}: not a folder")
    parts = [(workspace, _port(workspace, output)) for workspace in workspaces(paths)]
    result = _joined([_relocated(workspace, part, output) for workspace, part in parts])
    if not (result.files or result.skipped):
        raise UsageError(f"no CUDA or HIP file is in {', '.join(map(str, paths))}")
    if output or not diff:
        _write(result)
    if diff:
        sys.stdout.flush()
        sys.stdout.buffer.write(port_patch(_joined([_relocated(*part, None) for part in parts])))
    for line in port_lines(result, in_place=not output):
        print(line, file=sys.stderr if diff else sys.stdout)
    for each in result.skipped:
        print(printable(f"Skipped {each.path}: {each.reason}"), file=sys.stderr)
    print(port_totals(result), file=sys.stderr)
    named = {workspace.shown(path) for workspace, _ in parts for path in workspace.scope.named}
    failed = [each.path for each in result.skipped if not each.reason.startswith(TAKEN)]
    return 2 if not result.files or named.intersection(failed) else 0


def _port(workspace: Workspace, output: Path | None) -> Port:
    tree, policy, scope = workspace.tree, workspace.policy, workspace.scope
    covered = list(filter(scope.covers, tree.paths()))
    if output and not any(
        (workspace.root / f).is_relative_to(output.resolve()) for f in scope.folders
    ):
        covered = [p for p in covered if not (workspace.root / p).is_relative_to(output.resolve())]
    translate = workspace.config is None or workspace.config.port.translate
    paths = {*Project(tree, policy).gpu_files(covered), *scope.named}
    return port_files(tree, policy, paths, translate=translate, among=covered, named=scope.named)


def _relocated(workspace: Workspace, part: Port, output: Path | None) -> Port:
    """With paths as the user sees them."""

    def written(path: str) -> str:
        shown = Path(workspace.shown(path))
        if output is None:
            return shown.as_posix()
        inside = (Path(path) if ".." in shown.parts else shown).parts
        return output.joinpath(*(name for name in inside if name != "..")).as_posix()

    return Port(
        tuple(
            replace(file, source=workspace.shown(file.source), path=written(file.path))
            for file in part.files
        ),
        tuple(replace(left, path=written(left.path)) for left in part.leftovers),
        tuple(replace(each, path=workspace.shown(each.path)) for each in part.skipped),
    )


def _joined(parts: list[Port]) -> Port:
    files = {file.path: file for part in parts for file in part.files}
    for file in (file for part in parts for file in part.files):
        if files[file.path].content != file.content:
            raise UsageError(f"two different ports would be written as {file.path}")
    return Port(
        tuple(files.values()),
        tuple(sorted({left for part in parts for left in part.leftovers})),
        tuple(sorted({each for part in parts for each in part.skipped})),
    )


def _write(result: Port) -> None:
    files = {Path(file.path): file.content for file in result.files}
    write_all({p: new for p, new in files.items() if not p.is_file() or p.read_bytes() != new})
