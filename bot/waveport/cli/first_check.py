"""waveport init --check"""

import os
from pathlib import Path

from waveport.checks.infer.arguments import UndraftableError
from waveport.checks.infer.kernels import home_of, kernels_of
from waveport.checks.infer.table import draft_check
from waveport.cli.usage import UsageError
from waveport.cli.workspace import workspaces
from waveport.config import CONFIG_FILE, ConfigError, parse_config
from waveport.cpp.limits import UnanalysableError
from waveport.project.project import skipped
from waveport.report.formats.terminal import one_line
from waveport.runner.declared import declare
from waveport.writing import write_whole


def add_checks(file: Path, folder: Path) -> None:
    """Appends a draft for each kernel of `file` to the waveport.toml that applies to it."""
    if not file.is_file():
        raise UsageError(f"{file}: not a file")
    (workspace,) = workspaces([file])
    (path,) = workspace.scope.named
    project = workspace.project()
    try:
        kernels = [each for each in kernels_of(project, path) if not each.rank]
    except (UnanalysableError, RecursionError) as error:
        raise UsageError(f"{file}: {skipped(path, error).reason}") from None
    if not kernels:
        raise UsageError(f"{file} defines no __global__ function that an AMD build compiles")

    target = workspace.config_file or folder / CONFIG_FILE
    root, shown = target.parent.resolve(), one_line(os.path.relpath(target))
    try:
        before = target.read_bytes() if target.exists() else b""
        config, added = parse_config(before), ""
        taken = {str(t.get("name")): t.get("source") for t in (*config.command, *config.check)}
        for kernel in kernels:
            home = home_of(project, kernel)
            assert home
            name, source = kernel.name, os.path.relpath(workspace.root / home.source, root)
            if taken.get(name, source) != source:  # another file has a kernel of that name
                name = f"{name} in {source}"[:100]
            if name in taken:
                print(f"Kept the check {one_line(name)}, which exists.")
                continue
            try:
                draft = draft_check(home, name, source)
                declare([], parse_config(draft.encode(errors="replace")).check)
            except (ConfigError, UndraftableError, UnanalysableError) as error:
                cause = str(error).removeprefix(f"{CONFIG_FILE}: check[0]").lstrip(".: ")
                print(f"Left out {one_line(kernel.name)}: {one_line(cause)}.")
            else:
                added += f"\n{draft}"
                taken[name] = source
        if not added:
            return
        added = added[1:] if not before else added if before.endswith(b"\n") else f"\n{added}"
        content = added.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode(
            errors="replace"
        )
        parse_config(before + content)  # `check = [...]` cannot be followed by `[[check]]`
        write_whole(target, before + content)
    except OSError as error:
        raise UsageError(f"cannot update {shown}: {error.strerror}") from None
    print(f"Added to {shown}:\n\n{added.strip()}\n\nCorrect each GUESS, then `waveport run`.")
