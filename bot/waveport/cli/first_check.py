"""waveport init --check"""

import os
import re
from pathlib import Path

from waveport.checks.infer.signature import kernels_in
from waveport.checks.infer.table import UndraftableError, draft_check
from waveport.checks.lined import lined_outline
from waveport.cli.usage import UsageError
from waveport.cli.workspace import workspaces
from waveport.config import CONFIG_FILE, ConfigError, parse_config
from waveport.cpp.text import mask
from waveport.findings import Skipped
from waveport.project.project import Project
from waveport.report.formats.terminal import one_line
from waveport.runner.declared import declare

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')


def add_checks(file: Path, folder: Path) -> None:
    """Appends a draft for each kernel of `file` to the waveport.toml that applies to it."""
    if not file.is_file():
        raise UsageError(f"{file}: not a file")
    (workspace,) = workspaces([file])
    (path,) = workspace.scope.named
    project = Project(workspace.tree, workspace.policy)
    outline = lined_outline(project, path)
    if isinstance(outline, Skipped):
        raise UsageError(f"{file}: {outline.reason}")
    if not (kernels := kernels_in(outline)):
        raise UsageError(f"{file} defines no __global__ function that an AMD build compiles")

    target = workspace.config_file or folder / CONFIG_FILE
    root, shown = target.parent.resolve(), one_line(os.path.relpath(target))
    source = os.path.relpath(workspace.root / path, root)
    folders, headers = _headers(project, path)
    include = sorted({os.path.relpath(workspace.root / each, root) for each in folders} - {"."})
    try:
        before = target.read_bytes() if target.exists() else b""
        config, added = parse_config(before), ""
        taken = {str(t.get("name")): t.get("source") for t in (*config.command, *config.check)}
        for kernel in kernels:
            name = kernel.name
            if taken.get(name, source) != source:  # another file has a kernel of that name
                name = f"{name} in {source}"[:100]
            if name in taken:
                print(f"Kept the check {one_line(name)}, which exists.")
                continue
            try:
                draft = draft_check(outline, kernel, name, source, include, headers)
                declare([], parse_config(draft.encode(errors="replace")).check)
            except (ConfigError, UndraftableError) as error:
                cause = str(error).removeprefix(f"{CONFIG_FILE}: check[0]").lstrip(".: ")
                print(f"Left out {one_line(kernel.name)}: {one_line(cause)}.")
            else:
                added += f"\n{draft}"
        if not added:
            return
        added = added[1:] if not before else added if before.endswith(b"\n") else f"\n{added}"
        content = added.replace("\n", "\r\n" if b"\r\n" in before else "\n").encode(
            errors="replace"
        )
        parse_config(before + content)  # `check = [...]` cannot be followed by `[[check]]`
        with target.open("ab") as opened:
            opened.write(content)
    except OSError as error:
        raise UsageError(f"cannot update {shown}: {error.strerror}") from None
    print(f"Added to {shown}:\n\n{added.strip()}\n\nCorrect each GUESS, then `waveport run`.")


def _headers(project: Project, path: str) -> tuple[set[str], str]:
    """The folders of those that are not beside their includer, and the code of all."""
    folders, seen = set(), [path]
    project.files.load_with_headers(seen)
    for includer in seen:
        project.files.load([includer])
        if not (headers := project.files.included_by(includer)):
            continue
        seen += [header for header in dict.fromkeys(headers) if header not in seen]
        for name in map(os.fsdecode, _INCLUDE.findall(project.files.content(includer))):
            header = project.files.resolve(includer, name)
            beside = os.path.normpath(Path(includer).parent / name)
            if header in headers and header != beside and header.endswith(name):
                folders.add(header.removesuffix(name))
    texts = (project.files.content(header).decode("latin-1") for header in seen[1:])
    return folders, "\n".join(map(mask, texts))
