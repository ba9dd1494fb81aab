"""waveport init"""

import os
import shlex
import sys
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Literal

import tomlkit

from waveport.cli.usage import UsageError
from waveport.cli.workspace import CONFIG_FILE, workspaces
from waveport.emulate.proposal import propose_command
from waveport.project.proposal import Exclusion, Proposal, propose
from waveport.report.formats.terminal import one_line
from waveport.report.wording import counted
from waveport.writing import write_all

Setup = Literal["app", "review", "emulator", "mi300x"]

_HOSTED = '# Where /port runs code. "hip" takes a GPU runner.\nrunner.backend = "emulator"'
_RUNNERS: dict[Setup, str] = {
    "app": "# Once a GPU runner is attached, run the commands below on it for each pull request.\n"
    '# runner.workflow = "waveport-run.yml"',
    "review": _HOSTED,
    "emulator": _HOSTED,
    "mi300x": '# Where /port runs code.\nrunner.backend = "hip"',
}
_CONFIGURATION = """\
# Every key is optional. `waveport rules` lists the rules.
targets = ["gfx942"]  # MI300X
rocm = "7.0"  # the oldest release that you support

exclude = [
{exclusions}]

# `waveport port` and `/port` keep one source for both vendors. "hip-files" writes copies.
port.style = "single-source"

# Fail the review check on a finding of this severity or worse.
# fail_on = "critical"

{runner}
{paths}
{command}"""
_ANY_COMMAND = """\
# [[command]]
# name = "unit"
# run = ["pytest", "--junitxml=out.xml"]
# junit = "out.xml"
"""
_PROPOSED_COMMAND = """\
# Your own tests. Without a GPU they run in the emulator, at wave 32 and wave 64. Uncomment this
# once the workflow installs what they need.
# [[command]]
# name = "tests"
# run = {}
# emulate = true
"""


def init(path: Path = Path(), /, *, setup: Setup = "app", check: Path | None = None) -> int:
    """Write waveport.toml and the workflows. A file that exists is left as it is.

    Parameters
    ----------
    path
        The folder for waveport.toml. The App reads the one at the repository's root.
    setup
        `app` writes the workflow that the App dispatches. The others need no server: the review,
        followed by a build for AMD, the emulator or your MI300X, each with the `/port` commands.
    check
        Only add a draft check to waveport.toml for each kernel of this file.
    """
    if not path.is_dir():
        raise UsageError(f"{path}: not a folder")
    if check is not None:
        from waveport.cli.first_check import add_checks

        add_checks(check, path)
        return 0
    (workspace,) = workspaces([path])
    (folder,) = workspace.scope.folders
    proposal = propose(workspace.tree, f"{folder}/" if folder else "")
    command = propose_command(workspace.tree, f"{folder}/" if folder else "")
    top = workspace.root if workspace.in_git else path
    wanted = {path / CONFIG_FILE: _configuration(proposal, setup, command).encode(errors="replace")}
    for name in ("run",) if setup == "app" else (setup, "commands"):
        workflow = files("waveport.cli") / "workflows" / f"waveport-{name}.yml"
        wanted[top / ".github/workflows" / workflow.name] = workflow.read_bytes()
    new = {file: content for file, content in wanted.items() if not os.path.lexists(file)}
    write_all(new)
    for file in wanted:
        shown = one_line(os.path.relpath(file))
        print(f"Wrote {shown}." if file in new else f"Kept {shown}, which exists.")
        if file in new and file.name == CONFIG_FILE:
            print(
                f"  Of {counted(proposal.gpu_files, 'GPU file')}, it excludes"
                f" {sum(each.files for each in proposal.vendored):,} as vendored and proposes"
                f" {sum(each.files for each in proposal.cuda_only):,} more as CUDA-only."
            )
            if command:
                print(
                    f"  It proposes your tests. Try them: waveport emulate -- {shlex.join(command)}"
                )
        elif b"SET THIS" in new.get(file, b""):
            print("  Edit what is marked SET THIS.")
    print("Next, `waveport replay` shows what the last commits would have drawn.", file=sys.stderr)
    return 0


def _configuration(proposal: Proposal, setup: Setup, command: list[str] | None) -> str:
    lines = ["# Vendored code.", *map(_entry, proposal.vendored)] if proposal.vendored else []
    if proposal.cuda_only:
        lines.append("# These look CUDA-only. Uncomment those that will never be built for AMD.")
    by_reason = sorted(proposal.cuda_only, key=lambda each: each.reason)
    for reason, group in groupby(by_reason, key=lambda each: each.reason):
        lines += "#", f"# Because {one_line(reason)}:", *(f"# {_entry(each)}" for each in group)
    exclusions = "".join(f"  {line}\n" for line in lines)
    paths = ""
    if proposal.runner_paths:
        listed = tomlkit.item([one_line(each) for each in proposal.runner_paths]).as_string()
        off = "# " * (setup == "app")  # a `runner` table switches the runner on
        paths = f"# Changes here start a run too.\n{off}runner.paths = {listed}\n"
    tests = _PROPOSED_COMMAND.format(tomlkit.item(command).as_string()) if command else _ANY_COMMAND
    return _CONFIGURATION.format(
        exclusions=exclusions, runner=_RUNNERS[setup], paths=paths, command=tests
    )


def _entry(exclusion: Exclusion) -> str:
    pattern = tomlkit.string(one_line(exclusion.pattern)).as_string()
    return f"{pattern},  # {exclusion.files:,} files" if exclusion.files > 1 else f"{pattern},"
