"""Which waveport.toml decides what. Never the pull request's own."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

from waveport.check_state import CheckState
from waveport.config import CONFIG_FILE, Config, ConfigError, PortConfig, RunnerConfig, SkipConfig
from waveport.findings import Skipped
from waveport.github.api import Api
from waveport.github.pulls import PullRequest
from waveport.github.repository import read_small_file
from waveport.policy import Policy
from waveport.report import checks as words
from waveport.review.settings import read_config
from waveport.trees.change import ChangedFile
from waveport.trees.tree import MemoryTree


@dataclass(frozen=True)
class Loaded:
    config: Config  # the defaults, where the file is absent or broken
    error: ConfigError | None = None
    gated: bool = False  # it sets `fail_on`, or seems to


@dataclass(frozen=True)
class PullSettings:
    policy: Policy  # from the base branch
    port: PortConfig  # likewise
    policy_error: ConfigError | None
    runner: RunnerConfig | None  # from the default branch
    problems: tuple[str, ...]  # a Markdown sentence for each broken file
    gate_unreadable: bool  # the base's file is broken, names `fail_on`, and is not being mended
    skipped: CheckState | None = None  # what both checks show, if the default branch says to skip


async def load_config(api: Api, ref: str) -> Loaded:
    content = await read_small_file(api, CONFIG_FILE, ref)
    if content is None:
        return Loaded(Config())
    if isinstance(content, Skipped):
        return Loaded(Config(), ConfigError(f"{CONFIG_FILE}: {content.reason}"))
    try:
        config = read_config(MemoryTree({CONFIG_FILE: content}))
    except ConfigError as error:
        return Loaded(Config(), error, gated=bool(re.search(rb"(?m)^[^#\n]*fail_on", content)))
    return Loaded(config, gated=config.fail_on is not None)


async def pull_settings(
    api: Api, pull: PullRequest, files: tuple[ChangedFile, ...]
) -> PullSettings:
    base_branch, default_branch = pull.base.ref, pull.base.repo.default_branch
    base = await load_config(api, base_branch)
    default = base if base_branch == default_branch else await load_config(api, default_branch)
    edited = any(CONFIG_FILE in (file.base_path, file.head_path) for file in files)
    proposed = await load_config(api, pull.head.sha) if edited else base
    problems = []
    if base.error:
        problems.append(words.broken_policy(base.error, base_branch, runner_too=default is base))
    if default.error and default is not base:
        problems.append(words.broken_runner_config(default.error, default_branch))
    if proposed.error and proposed is not base:
        problems.append(words.breaks_config(proposed.error))
    return PullSettings(
        base.config.policy,
        base.config.port,
        base.error,
        default.config.runner,
        tuple(problems),
        gate_unreadable=bool(base.gated and base.error and proposed.error),
        skipped=_skipped(pull, default.config.skip),
    )


async def heeds_label(api: Api, pull: PullRequest, label: str) -> bool:
    config = (await load_config(api, pull.base.repo.default_branch)).config
    named = [*config.skip.labels, (config.runner and config.runner.label) or ""]
    return label.casefold() in map(str.casefold, named)


def _skipped(pull: PullRequest, skip: SkipConfig) -> CheckState | None:
    if label := next(filter(pull.has_label, skip.labels), None):
        return words.skipped_by("labels", "label", label)
    if pull.user and pull.user.login.casefold() in map(str.casefold, skip.authors):
        return words.skipped_by("authors", "author", pull.user.login)
    if any(fnmatchcase(pull.base.ref, pattern) for pattern in skip.base_branches):
        return words.skipped_by("base_branches", "base branch", pull.base.ref)
    return None
