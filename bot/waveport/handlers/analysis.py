"""Handing a pull request to the analysis, off the event loop."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeVar

from waveport.config import CONFIG_FILE
from waveport.cpp.limits import stopped_at_the_end
from waveport.findings import Skipped
from waveport.github.api import Api
from waveport.github.blobs import Blob
from waveport.github.errors import GitHubError
from waveport.github.pulls import PullRequest, fetch_pull, merge_base
from waveport.github.tree import Commits, CommitTree
from waveport.handlers.services import Services
from waveport.policy import Policy
from waveport.project.project import is_excluded, may_be_gpu_file
from waveport.review.beyond import may_matter
from waveport.review.review import Review, review_change, review_for_comments
from waveport.trees.change import Change, ChangedFile
from waveport.trees.tree import MAX_FILE_BYTES, MemoryTree

# All three count the changed files that may hold GPU code.
MAX_CHANGED_BYTES = 8 * 2**20
LARGE_BYTES = 2**20
LARGE_FILES = 50
LEFT_OUT = f"past the limit of {MAX_CHANGED_BYTES // 2**20} MiB of changed source for one review"
POLL_SECONDS = 2.0  # between looks at a pull request whose review takes long

T = TypeVar("T")


def reads_code(files: Iterable[ChangedFile]) -> bool:
    paths = (path for file in files for path in (file.base_path, file.head_path) if path)
    return any(map(may_be_gpu_file, paths))


async def review_pull(
    api: Api,
    pull: PullRequest,
    files: tuple[ChangedFile, ...],
    policy: Policy,
    services: Services,
    commits: Commits | None = None,
) -> Review:
    edits_config = any(CONFIG_FILE in (file.base_path, file.head_path) for file in files)
    may_reach_gpu = any(may_matter(file.head_path or file.base_path or "") for file in files)
    if not reads_code(files) and not edits_config and not may_reach_gpu:
        change = Change(MemoryTree({}), MemoryTree({}), files)
        return await services.analyse(partial(review_change, change, policy))
    commits = commits or Commits(api, services.blobs)
    base = commits.tree(await merge_base(api, pull))
    sizes = _sizes(files, await commits.walk(pull.head.sha), policy)
    left_out = _past_the_limit(sizes)
    kept = tuple(file for file in files if file.head_path not in left_out)
    change = Change(base, commits.tree(pull.head.sha), kept)
    large = len(sizes) > LARGE_FILES or sum(sizes.values()) > LARGE_BYTES
    review = await services.analyse(partial(review_for_comments, change, policy), large=large)
    skipped = {*review.skipped, *(Skipped(path, LEFT_OUT, crowded_out=True) for path in left_out)}
    return replace(review, skipped=tuple(sorted(skipped)))


async def while_current(api: Api, pull: PullRequest, work: Coroutine[None, None, T]) -> T | None:
    """None if the pull request is closed or pushed to first. Its analysis then stops as well."""
    with stopped_at_the_end():
        task = asyncio.create_task(work)
        try:
            while not (await asyncio.wait([task], timeout=POLL_SECONDS))[0]:
                if await _has_moved_on(api, pull):
                    return None
        finally:
            task.cancel()
    return task.result()


async def _has_moved_on(api: Api, pull: PullRequest) -> bool:
    if not pull.number:  # a merge group
        return False
    try:
        now = await fetch_pull(api, pull.number)
    except GitHubError:  # the review is not lost for that, and asks again when it is done
        return False
    return now is None or not now.is_open or now.head.sha != pull.head.sha


def _sizes(
    files: Iterable[ChangedFile], head: Mapping[str, Blob], policy: Policy
) -> dict[str, int]:
    """Of the changed files that the review will read."""
    paths = (file.head_path for file in files if file.head_path)
    return {
        path: head[path].size
        for path in paths
        if path in head and head[path].size <= MAX_FILE_BYTES
        if may_be_gpu_file(path) and not is_excluded(path, policy.exclude)
    }


def _past_the_limit(sizes: Mapping[str, int]) -> set[str]:
    """The largest go first: they tend to be generated, and so the most files are reviewed."""
    total, left_out = 0, set()
    for path in sorted(sizes, key=sizes.__getitem__):
        total += sizes[path]
        if total > MAX_CHANGED_BYTES:
            left_out.add(path)
    return left_out


def merge_base_of(review: Review) -> str:
    """Empty where the review had no code to read."""
    base = review.sides.change.base
    return base.sha if isinstance(base, CommitTree) else ""
