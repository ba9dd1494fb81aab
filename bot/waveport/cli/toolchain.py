"""waveport toolchain"""

import re
import sys
from typing import Literal

from waveport.build.install.clients import InstallError
from waveport.build.install.installation import install
from waveport.build.inventory import inventory
from waveport.cli.termination import exit_on_sigterm
from waveport.cli.usage import UsageError
from waveport.report.build.toolchain import INSTEAD, after_install, inventory_lines
from waveport.report.markdown import printable


def toolchain(
    action: Literal["install"] | None = None, /, *, rocm: str | None = None, force: bool = False
) -> int:
    """Say which compilers and headers were found and what is missing, or install them.

    Parameters
    ----------
    action
        `install` fetches clang, HIP and the headers of ROCm's libraries into WAVEPORT_CACHE_DIR,
        by default ~/.cache/waveport. It needs no root. A ROCm that is installed otherwise wins.
    rocm
        The release of the headers to install, such as 7 or 6.4. By default, the newest.
    force
        Install anew, even if it is there already.
    """
    if action is None and (rocm or force):
        raise UsageError("--rocm and --force belong to `waveport toolchain install`")
    if rocm is not None and not re.fullmatch(r"[0-9]{1,2}(\.[0-9]{1,2})?", rocm):
        raise UsageError(f"--rocm {rocm}: should be a release, such as 7 or 6.4")
    if action:
        release = tuple(map(int, rocm.split("."))) if rocm else ()
        try:
            with exit_on_sigterm():
                is_new = install(_show_progress, release=release, force=force)
        except InstallError as error:
            _show_progress(f"waveport: nothing was installed: {error}.")
            _show_progress(INSTEAD)
            return 1
        print("\n".join(after_install(is_new)), end="\n\n")
    print("\n".join(inventory_lines(inventory())))
    return 0


def _show_progress(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)
