"""waveport port"""

import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from waveport.cache import cache_home, digest
from waveport.cli.termination import exit_on_sigterm
from waveport.cli.usage import UsageError
from waveport.cli.workspace import Workspace, workspaces
from waveport.cpp.limits import collect_seldom
from waveport.port.porting import port_files
from waveport.port.result import Port, PortedFile, PortRun, Style
from waveport.project.project import Project
from waveport.report.markdown import printable
from waveport.report.port.as_json import port_json
from waveport.report.port.terminal import port_lines, port_totals
from waveport.report.port.words import port_patch
from waveport.verify.evidence import Outcome, Verified
from waveport.writing import write_all

if TYPE_CHECKING:
    from waveport.port.repair import Repairer

_AtLeastOne = Annotated[int, Parameter(validator=validators.Number(gte=1))]


def port(
    *paths: Path,
    single_source: Annotated[bool | None, Parameter(negative="--hip-files")] = None,
    output: Path | None = None,
    diff: bool = False,
    format: Literal["text", "json"] = "text",
    verify: Annotated[bool, Parameter(negative="--no-verify")] = True,
    force: bool = False,
    repair: bool = False,
    repair_turns: _AtLeastOne = 6,
    repair_tokens: _AtLeastOne = 60_000,
) -> int:
    """Port CUDA to HIP, and check the result.

    Parameters
    ----------
    paths
        Files and folders. The project's headers that they include are ported too.
    single_source
        Keep the .cu files, and make them and their build work for both vendors; or write a .hip
        file beside each. By default, as port.style says.
    output
        Write under this folder, and leave the sources as they are.
    diff
        Print the changes as a patch. Nothing is written, unless --output is given.
    format
        For a terminal or a program.
    verify
        Build a copy for both vendors and compare them in emulation, where the compilers are here.
    force
        Replace a .hip file, or another that the port creates, even if it has been edited.
    repair
        Ask the language model to mend what does not compile.
    repair_turns
        The most questions to ask it.
    repair_tokens
        The most tokens to spend on them.
    """
    if not paths and not single_source:
        raise UsageError("name the files or folders to port")
    if output and output.exists() and not output.is_dir():
        raise UsageError(f"{output}: not a folder")
    if diff and format == "json":
        raise UsageError("--diff and --format json both print to standard output: choose one")
    collect_seldom()
    repairer = _repairer(repair_turns, repair_tokens, verify=verify) if repair else None
    spaces = workspaces(paths or (Path(),))
    runs = [_run(each, output, single_source, verify=verify, repairer=repairer) for each in spaces]
    parts = [(workspace, run.port) for workspace, run in zip(spaces, runs, strict=True)]
    result = _joined([_relocated(workspace, part, output) for workspace, part in parts])
    if not (result.files or result.skipped):
        raise UsageError(f"no CUDA or HIP file is in {', '.join(map(str, paths)) or 'this folder'}")
    whole = PortRun.of_all(result, runs)
    breaks_nvidia = whole.verified.nvidia_build.outcome is Outcome.FAILED
    if (output or not diff) and not breaks_nvidia:
        _write(result, to_folder=output is not None, force=force)
    if diff:
        sys.stdout.flush()
        sys.stdout.buffer.write(port_patch(_joined([_relocated(*part, None) for part in parts])))
    if format == "json":
        print(port_json(whole))
    for line in port_lines(whole) if format == "text" else ():
        print(line, file=sys.stderr if diff else sys.stdout)
    for each in result.skipped:
        print(printable(f"Skipped {each.path}: {each.reason}"), file=sys.stderr)
    print(port_totals(whole), file=sys.stderr)
    named = {workspace.shown(path) for workspace in spaces for path in workspace.scope.named}
    failed = [each.path for each in result.skipped if not each.crowded_out]
    return 2 if not result.files or named.intersection(failed) else int(breaks_nvidia)


def _repairer(turns: int, tokens: int, *, verify: bool) -> "Repairer":
    from waveport.llm import Model
    from waveport.port.repair import Repairer
    from waveport.verify.compilers import hip_compiler

    if not (model := Model.from_environment()):
        raise UsageError("--repair needs a language model: set WAVEPORT_LLM_MODEL")
    if not verify or not hip_compiler():
        raise UsageError(
            "--repair keeps only what it can build: it needs a HIP compiler and no --no-verify"
        )
    return Repairer(model, turns, tokens)


def _run(
    workspace: Workspace,
    output: Path | None,
    single_source: bool | None,
    *,
    verify: bool,
    repairer: "Repairer | None",
) -> PortRun:
    tree, policy, scope, config = (
        workspace.tree,
        workspace.policy,
        workspace.scope,
        workspace.config,
    )
    covered = list(filter(scope.covers, tree.paths()))
    if output and not any(
        (workspace.root / f).is_relative_to(output.resolve()) for f in scope.folders
    ):
        covered = [p for p in covered if not (workspace.root / p).is_relative_to(output.resolve())]
    if single_source is None:
        single_source = config is not None and config.port.style == "single-source"
    style = Style.of(single_source=single_source, translate=config is None or config.port.translate)
    project = Project(tree, policy)
    paths = {*project.kernel_files(covered), *scope.named}

    def make(missed: Collection[str]) -> Port:
        return port_files(
            tree,
            policy,
            paths,
            style=style,
            among=covered,
            named=scope.named,
            folders=scope.folders,
            missed=missed,
        )

    if verify:
        run = _checked(make, workspace, project, repairer)
    else:
        run = PortRun(make(()), Verified.not_at_all("--no-verify was given."))
    return _with_build_command(run, workspace) if run.port.builds else run


def _checked(
    make: Callable[[Collection[str]], Port],
    workspace: Workspace,
    project: Project,
    repairer: "Repairer | None",
) -> PortRun:
    from waveport.checks.sources import Checkout
    from waveport.config import ConfigError
    from waveport.port.checking import checked
    from waveport.runner.declared import Command, declare

    config = workspace.config
    base = Checkout((workspace.root / workspace.config_path).parent, workspace.root, project)
    commands = []
    with suppress(ConfigError):  # `waveport run` reports it, and inferred checks remain
        declared = declare(config.command, ()) if config else []
        commands = [each for each in declared if isinstance(each, Command) and each.emulate]
    seconds = config.build.timeout if config else None
    with exit_on_sigterm():
        return checked(make, base, commands, seconds, repairer, _tell)


def _tell(step: str) -> None:
    if sys.stderr.isatty():
        print(printable(f"{step}…"), file=sys.stderr)


def _with_build_command(run: PortRun, workspace: Workspace) -> PortRun:
    """It starts at the top of the repository, or with none at the folder that was named."""
    from waveport.verify.commands import build_command

    folders = workspace.scope.folders
    top = folders[0] if len(folders) == 1 and not workspace.in_git else ""
    paths = [*(build.path for build in run.port.builds), *(file.path for file in run.port.files)]
    if not all(path.startswith(f"{top}/") for path in paths):
        top = ""
    builds = [replace(b, path=os.path.relpath(b.path, top or ".")) for b in run.port.builds]
    command = build_command(builds, [target.name for target in workspace.policy.targets])
    return replace(run, build=replace(command, folder=workspace.shown(top)))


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
        notes=tuple(replace(note, path=written(note.path)) for note in part.notes),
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
        notes=tuple(sorted({note for part in parts for note in part.notes})),
    )


def _write(result: Port, *, to_folder: bool, force: bool) -> None:
    """All of it or nothing."""
    new = [file for file in result.files if _on_disk(file) != file.content]
    for file in new:
        is_in_place = Path(file.path).resolve() == Path(file.source).resolve()
        if is_in_place and to_folder and _on_disk(file) is not None:
            raise UsageError(
                f"--output would replace the source {file.source}: name another folder"
            )
        is_edit = is_in_place and file.replaced is not None  # a new file may meet an ignored one
        if is_edit and _on_disk(file) != file.replaced:
            raise UsageError(f"{file.path} changed while it was ported, so nothing was written")
        held = None if is_edit or force else _on_disk(file)
        if held is not None and not _receipt(held).exists():
            raise UsageError(
                f"{file.path} may hold your own work, so nothing was written; --force replaces it"
            )
    write_all({Path(file.path): file.content for file in new})
    for file in (file for file in result.files if file.path != file.source or not file.before):
        with suppress(OSError):
            _receipt(file.content).parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            _receipt(file.content).touch()


def _on_disk(file: PortedFile) -> bytes | None:
    return Path(file.path).read_bytes() if Path(file.path).is_file() else None


def _receipt(content: bytes) -> Path:
    """Exists for what an earlier port wrote, which a later one may replace."""
    return cache_home() / "ports" / digest(content)
