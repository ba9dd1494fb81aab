"""A merge queue waits for the required checks on a commit of its own, so that gets both.

The change is what the queued pull request adds to those ahead of it. Its labels and dismissals
count, and nothing is written on it. Whoever queued it has write access, so a fork's code runs.
"""

import re

from waveport.github.api import Api
from waveport.github.checks import Checks, Origin
from waveport.github.pulls import MERGE_GROUP, PullRequest, compared_files, fetch_pull
from waveport.github.repository import fetch_repository
from waveport.github.tree import Commits
from waveport.handlers.analysis import reads_code, review_pull
from waveport.handlers.assessment import assess
from waveport.handlers.events import Event, MergeGroup
from waveport.handlers.gpu.check import open_gpu_check
from waveport.handlers.pull_request import ReviewOutcome, show_skipped
from waveport.handlers.services import Services
from waveport.handlers.settings import load_config, pull_settings
from waveport.report import checks as words
from waveport.report.checks import REVIEW_CHECK
from waveport.review.kernels import changed_kernels
from waveport.trees.change import ChangedFile

# The payload names the pull request only here: refs/heads/gh-readonly-queue/main/pr-12-SHA
_QUEUED = re.compile(r"/pr-([0-9]{1,9})-[0-9a-f]+$")


async def check_group(
    api: Api, event: Event, group: MergeGroup, services: Services
) -> ReviewOutcome | None:
    checks = await Checks.read(api, group.head_sha, Origin(MERGE_GROUP, event.id))
    if event.reason == "closed":
        await services.runs.cancel(keep=None)
        await checks.end_unfinished(words.dequeued())
        return None
    named = _QUEUED.search(group.head_ref)
    queued = await fetch_pull(api, int(named[1])) if named else None
    pull = await _as_pull(api, group, queued)
    commits = Commits(api, services.blobs)
    files = await _changed_files(api, group, commits)
    settings = await pull_settings(api, pull, files)
    if settings.skipped:
        return await show_skipped(checks, settings, services)
    if reads_code(files) and checks.latest(REVIEW_CHECK) is None:
        await checks.show(REVIEW_CHECK, words.reviewing())
    whole = await review_pull(api, pull, files, settings.policy, services, commits)
    number = queued.number if queued else None
    assessment = await assess(api, pull, files, whole, settings, services, queued=number)
    if runner := services.runner(settings.runner):
        skipped, base = assessment.why_no_run, assessment.merge_base
        await open_gpu_check(
            api, event, pull, checks, runner, services.runs, skipped=skipped, base=base
        )
    verdict = assessment.verdict(changed_kernels(assessment.review))
    await checks.show(REVIEW_CHECK, verdict)
    return ReviewOutcome(assessment.review, verdict, assessment.why_no_run)


async def abandon_group(api: Api, event: Event, group: MergeGroup, reason: str) -> None:
    """Says on the check that `check_group` keeps failing."""
    if event.reason != "closed":
        gated = (await load_config(api, _branch(group))).gated
        checks = await Checks.read(api, group.head_sha, Origin(MERGE_GROUP, event.id))
        state = words.retried_by_queueing(words.review_failed(reason, gated=gated))
        await checks.show(REVIEW_CHECK, state)


def _branch(group: MergeGroup) -> str:
    return group.base_ref.removeprefix("refs/heads/")


async def _as_pull(api: Api, group: MergeGroup, queued: PullRequest | None) -> PullRequest:
    repository = (queued.base.repo if queued else await fetch_repository(api)).model_dump()
    return PullRequest.model_validate(
        (queued.model_dump(include={"user", "labels", "html_url"}) if queued else {})
        | {
            "number": MERGE_GROUP,
            "state": "open",
            "head": {"sha": group.head_sha, "repo": repository},
            "base": {"sha": group.base_sha, "ref": _branch(group), "repo": repository},
        }
    )


async def _changed_files(api: Api, group: MergeGroup, commits: Commits) -> tuple[ChangedFile, ...]:
    """Past GitHub's limit the two trees are compared, and a renamed file counts as new."""
    if (files := await compared_files(api, group.base_sha, group.head_sha)) is not None:
        return files
    base, head = await commits.walk(group.base_sha), await commits.walk(group.head_sha)
    return tuple(
        ChangedFile(path if path in base else None, path if path in head else None)
        for path in sorted(base.keys() | head.keys())
        if base.get(path) != head.get(path)
    )
