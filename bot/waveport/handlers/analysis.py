"""Handing a pull request to the analysis, off the event loop."""

from collections.abc import Iterable
from functools import partial

from waveport.change import Change, ChangedFile
from waveport.github.api import Api
from waveport.github.pulls import PullRequest, merge_base
from waveport.github.tree import Commits, CommitTree
from waveport.handlers.services import Services
from waveport.policy import Policy
from waveport.review.review import Review, review_change
from waveport.source.project import may_be_gpu_file
from waveport.tree import MemoryTree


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
    if reads_code(files):
        commits = commits or Commits(api, services.blobs)
        base = commits.tree(await merge_base(api, pull))
        change = Change(base, commits.tree(pull.head.sha), files)
    else:
        change = Change(MemoryTree({}), MemoryTree({}), files)
    return await services.analyse(partial(review_change, change, policy))


def merge_base_of(review: Review) -> str:
    """Empty where the review had no code to read."""
    base = review.sides.change.base
    return base.sha if isinstance(base, CommitTree) else ""
