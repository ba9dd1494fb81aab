"""Scanning many files: on every core that pays, with a progress bar."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat

from waveport.policy import Policy
from waveport.project.project import Project
from waveport.scan import Scan, scan
from waveport.trees.folder import FolderTree

BATCH_FILES = 16  # neighbours share headers, so a batch is a run of sorted paths
BYTES_PER_PROCESS = 1_000_000  # each process reads the headers again, so it needs this much work
PROGRESS_FILES = 100

_project: Project | None = None  # a worker's own


def scan_files(
    project: Project, tree: FolderTree, paths: Sequence[str], named: Sequence[str], jobs: int | None
) -> Scan:
    batches = [paths[start : start + BATCH_FILES] for start in range(0, len(paths), BATCH_FILES)]
    jobs = min(jobs or _worthwhile_processes(tree, paths), len(batches))
    if jobs > 1:
        scans = _in_processes(project, tree, batches, named, jobs)
    else:
        scans = (scan(project, batch, named) for batch in batches)
    done = list(_with_progress(scans, len(batches), len(paths) >= PROGRESS_FILES))
    return Scan(
        findings=tuple(finding for each in done for finding in each.findings),
        skipped=tuple(skipped for each in done for skipped in each.skipped),
    )


def _with_progress(scans: Iterable[Scan], total: int, is_long: bool) -> Iterable[Scan]:
    if not (is_long and sys.stderr.isatty()):
        return scans
    from rich.console import Console
    from rich.progress import track

    # No refreshing thread: the workers are forked while the bar is up.
    console = Console(stderr=True)
    return track(scans, "Scanning", total, auto_refresh=False, console=console, transient=True)


def _worthwhile_processes(tree: FolderTree, paths: Sequence[str]) -> int:
    size = 0
    for path in paths:
        with suppress(OSError):
            size += (tree.root / path).stat().st_size
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, size // BYTES_PER_PROCESS)


def _in_processes(
    project: Project,
    tree: FolderTree,
    batches: list[Sequence[str]],
    named: Sequence[str],
    jobs: int,
) -> Iterator[Scan]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    forks = sys.platform == "linux"  # a forked worker inherits what the project has read
    pool = ProcessPoolExecutor(
        jobs,
        get_context("fork" if forks else "spawn"),
        _start_worker,
        (project if forks else None, tree, project.policy),
    )
    try:
        yield from pool.map(_scan_batch, batches, repeat(named))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(project: Project | None, tree: FolderTree, policy: Policy) -> None:
    global _project
    _project = project or Project(tree, policy)


def _scan_batch(paths: Sequence[str], named: Sequence[str]) -> Scan:
    assert _project is not None
    return scan(_project, paths, named)
