"""Runs a project's own command once for each width, side by side, and compares the runs."""

import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from waveport.cache import cache_folder
from waveport.emulate import evidence
from waveport.emulate.macros import amd_build_macros, certain_macros
from waveport.emulate.outcome import Emulation, Run
from waveport.emulate.printed import with_what_was_printed
from waveport.emulate.settings import RENAMED_BY_HIPIFY
from waveport.emulate.width import CannotRunError, Request, Width
from waveport.emulate.workspace import Contents, TooLargeError, claim_slot
from waveport.emulator import Gpu
from waveport.policy import Policy
from waveport.process import end_children
from waveport.project.project import Project
from waveport.trees.git import Repository, working_tree
from waveport.vendors.targets import MI300X

__all__ = ["CannotRunError", "Request", "emulate"]

_COMPILING = re.compile(rb'^\{"kind": "compiling", .*"text": "(.*)"\}$', re.MULTILINE)


def emulate(
    folder: Path,
    request: Request,
    *,
    waves: Sequence[int] = (32, 64),
    policy: Policy | None = None,
    base: str | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Emulation:
    """Runs in a copy of the repository around `folder`, or else of `folder`.

    `policy` is for that whole tree. Raises `CannotRunError`, and `GitError` for a wrong `base`.
    """
    tree, prefix = working_tree(folder)
    project = Project(tree, policy or Policy())
    change = Repository(tree.root).working_change(base, tree) if base else None
    with claim_slot(tree.root.name) as slot:
        cache = cache_folder(slot / "cache").resolve()
        try:
            contents = Contents.of(tree.root, own=(cache, slot.parent))
        except TooLargeError as error:
            raise CannotRunError(str(error)) from None
        widths = []
        for wave in waves:
            gpu = _gpu(wave, project.policy)
            macros = amd_build_macros(project, prefix) if gpu.target else {}
            guessed = macros.keys() - {*certain_macros(project.policy), RENAMED_BY_HIPIFY}
            place = slot / f"wave{wave}"
            widths.append(Width(request, gpu, macros, guessed, contents, prefix, place, cache))
        runs = _side_by_side(widths, progress)
    emulation = Emulation(with_what_was_printed(runs), base=base)
    # What only wave 32 reaches is untested for AMD, unless wave 64 was cut short.
    ran = runs[-1].kernels if runs[-1].status == "passed" else {k for r in runs for k in r.kernels}
    return replace(
        emulation,
        reproduced=evidence.reproduced(project, tree.root, emulation.fail_only_at_64),
        unreached=evidence.unreached(project, ran, prefix, change),
    )


def _gpu(wave: int, policy: Policy) -> Gpu:
    wide = next((target for target in policy.targets if target.wavefront == 64), MI300X)
    return Gpu(wide if wave == 64 else None, policy.rocm)


def _side_by_side(widths: list[Width], progress: Callable[[str], None]) -> tuple[Run, ...]:
    read = dict.fromkeys((width.log for width in widths), 0)
    with ThreadPoolExecutor(len(widths)) as pool:
        runs = [pool.submit(width.run) for width in widths]
        try:
            while wait(runs, timeout=1).not_done:
                for width in widths:
                    with suppress(FileNotFoundError), width.log.open("rb") as log:
                        log.seek(read[width.log])
                        for name in _COMPILING.findall(log.read()):
                            progress(f"Wave {width.gpu.wave}: compiling {os.fsdecode(name)}")
                        read[width.log] = log.tell()
        except BaseException:
            while wait(runs, timeout=0.1).not_done:
                end_children()
            raise
        return tuple(run.result() for run in runs)
