"""What `/port` and `/port fix` say: the reply, the follow-up pull request, or a patch."""

import gzip
from base64 import encodebytes
from collections.abc import Sequence
from dataclasses import replace

from waveport.port.result import Port, PortedFile
from waveport.report.markdown import capped, code, fenced, printable, text, verbatim
from waveport.report.port.words import port_body, port_patch

PORT_SUBJECT = "Port the changed GPU code to AMD"
FIX_SUBJECT = "Apply waveport's fixes for AMD GPUs"
MAX_PATCH_BYTES = 40_000
MAX_LIST_BYTES = 15_000

_STARTS_NOTHING = "A workflow made this commit, so GitHub does not start your CI for it by itself."


def follow_up_title(number: int, *, translates: bool) -> str:
    return f"Port #{number} to HIP" if translates else f"Fix #{number} for AMD GPUs"


def follow_up_body(
    number: int, sha: str, port: Port, targets: Sequence[str], *, moves_checks: bool
) -> str:
    lead = f"The port of #{number} at {sha[:7]}. Another `/port` there updates it."
    if any(file.path != file.source for file in port.files):
        lead += " The `.cu` files stay, and your build files are unchanged."
    if moves_checks:
        lead += " The checks in `waveport.toml` now name the ported files."
    if port.builds:
        line = " && ".join(build.for_amd(None, targets) for build in port.builds)
        lead += f" To build it for AMD:\n\n{fenced(line, 'sh')}"
    return capped(f"{lead}\n\n{port_body(port)}")


def ported(number: int, port: Port, *, why_not_run: str, in_workflow: bool) -> str:
    sentences = (
        f"The port is in #{number}.",
        f"It has not been built or run. {why_not_run}"
        if why_not_run
        else "The runner's result for it is a check there.",
        _STARTS_NOTHING * in_workflow,
    )
    return f"{' '.join(filter(None, sentences))}\n\n{_changes(port)}"


def fixed(sha: str, fixes: Port | None, *, in_workflow: bool) -> str:
    lead = f"Committed the safe fixes as {sha[:7]}. {_STARTS_NOTHING * in_workflow}".rstrip()
    return f"{lead}\n\n{_changes(fixes)}" if fixes else lead


def no_gpu_file() -> str:
    return "This pull request changes no CUDA or HIP file, so there is nothing to port."


def too_many_files(count: int, limit: int) -> str:
    return (
        f"This pull request changes {count:,} GPU files, and `/port` takes at most {limit}. "
        "Run `waveport port PATH` in a checkout instead."
    )


def nothing_to_port(port: Port) -> str:
    return f"Porting changes nothing here, so nothing was written.\n\n{_changes(port)}"


def nothing_to_fix(findings: int) -> str:
    if not findings:
        return "There is no finding to fix, so nothing was committed."
    which = (
        "The one finding has no" if findings == 1 else f"None of the {findings:,} findings has a"
    )
    return f"{which} safe fix, so nothing was committed."


def from_fork() -> str:
    return "This branch is in a fork, and waveport neither writes to a fork nor copies its code."


def branch_refused(reason: str, in_workflow: bool) -> str:
    unpermitted = in_workflow and "not accessible" in reason  # and not, say, a protected branch
    needs = " A workflow's job needs `contents: write` for that." * unpermitted
    return f"The branch could not be written ({text(reason)}).{needs}"


def branch_has_other_work(branch: str) -> str:
    return (
        f"{code(branch)} holds someone's own work, so it is left as it is. "
        "Once it is deleted, `/port` writes it anew."
    )


def pull_refused(reason: str, branch: str, in_workflow: bool) -> str:
    needs = (
        " A workflow can open one only with the repository's setting "
        "**Allow GitHub Actions to create and approve pull requests**."
    )
    return (
        f"The port is on the branch {code(branch)}, but its pull request could not be opened "
        f"({text(reason)}), so nothing was run.{needs * in_workflow}"
    )


def as_patch(why: str, port: Port, config: PortedFile | None = None) -> str:
    whole = replace(port, files=(*port.files, config)) if config else port
    return f"{why} {_patch(port_patch(whole))}\n\n{_changes(port)}"


def _patch(patch: bytes) -> str:
    """A comment keeps no carriage return and no byte outside UTF-8, so such a patch is packed."""
    plain = patch.decode(errors="replace")
    survives = printable(plain).encode() == patch and "<!--" not in plain
    packed = encodebytes(gzip.compress(patch, mtime=0)).decode()
    for usable, content, language, command in (
        (survives, plain, "diff", "git apply FILE"),
        (True, packed, "text", "base64 -d < FILE | gunzip | git apply"),
    ):
        block = verbatim(content.removesuffix("\n"), language)
        if usable and len(block.encode()) <= MAX_PATCH_BYTES:
            return (
                f"Save this patch, and apply it with `{command}`.\n\n"
                f"<details><summary>The patch</summary>\n\n{block}\n\n</details>"
            )
    return (
        "The patch is too large for a comment. In a checkout, `waveport port PATH` ports the "
        "files, and `waveport scan --fix` applies the fixes alone."
    )


def _changes(port: Port) -> str:
    return capped(port_body(port), MAX_LIST_BYTES)
