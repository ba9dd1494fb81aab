"""Whether a repository's GPU job can be dispatched, and would find its source."""

import re
from collections.abc import AsyncIterator, Iterator

import yaml

from waveport.config import CONFIG_FILE, RunnerConfig
from waveport.github.api import Api
from waveport.github.errors import NotFoundError
from waveport.github.registration import (
    InstalledRepository,
    describe_repository,
    workflow_is_enabled,
)
from waveport.github.repository import read_small_file
from waveport.handlers.settings import load_config
from waveport.server.doctor.diagnosis import Diagnosis

INPUTS = ("job", "sha", "backend", "base", "task", "check", "knobs")

_COPY_AGAIN = "Copy it anew from waveport's deploy/workflows."
_USE_PRIVATE = "Copy waveport-run-private.yml there, and name it in runner.workflow."

Problem = tuple[str, str]  # what was found, and its remedy


async def examine_runner(api: Api, source: InstalledRepository) -> AsyncIterator[Diagnosis]:
    """Yields nothing for a repository that sends no job."""
    name = source.full_name
    loaded = await load_config(api, source.default_branch)
    if loaded.error:
        remedy = f"Mend it on {source.default_branch}. Until then no job goes to a runner."
        yield Diagnosis("runner workflow", "failed", f"{name}: {loaded.error}", remedy)
    runner = loaded.config.runner
    only_hosts = runner and runner.accept and not (loaded.config.command or loaded.config.check)
    if runner is None or only_hosts:
        return
    try:
        host = await describe_repository(api.at(runner.repository)) if runner.repository else source
    except NotFoundError:
        found = f"{name}: the App cannot see {runner.repository}."
        remedy = "Add that repository to the same installation of the App."
        yield Diagnosis("runner workflow", "failed", found, remedy)
        return
    problems = [each async for each in _problems(api.at(host.full_name), source, host, runner)]
    for found, remedy in problems:
        yield Diagnosis("runner workflow", "failed", f"{name}: {found}", remedy)
    if not problems:
        found = f"{name}: {runner.workflow} in {host.full_name} can be dispatched."
        yield Diagnosis("runner workflow", "ok", found)
    if not host.private and runner.backend != "emulator":
        found = f"{name}: {host.full_name} is public, so a fork can reach its runner."
        remedy = "Attach the runner to a private repository, and name that in runner.repository."
        yield Diagnosis("runner workflow", "warning", found, remedy)


async def _problems(
    api: Api, source: InstalledRepository, host: InstalledRepository, runner: RunnerConfig
) -> AsyncIterator[Problem]:
    separate = host.full_name != source.full_name
    if separate:
        own = (await load_config(api, host.default_branch)).config.runner
        if source.full_name.lower() not in map(str.lower, own.accept if own else ()):
            yield (
                f"{host.full_name} does not accept its jobs.",
                f'List "{source.full_name}" under runner.accept in its {CONFIG_FILE}.',
            )
        if source.private and not host.private:
            yield f"{host.full_name} is public, and would show this source.", "Make it private."
    path = f".github/workflows/{runner.workflow}"
    place = f"{path} on {host.default_branch} of {host.full_name}"
    content = await read_small_file(api, path, host.default_branch)
    if not isinstance(content, bytes):
        yield f"there is no {place}.", "Copy it from waveport's deploy/workflows."
        return
    text = content.decode("utf-8-sig", errors="replace")
    faults = list(_faults(text, separate=separate, private=source.private))
    for fault, remedy in faults:
        yield f"{place} {fault}.", remedy
    if not faults and not await workflow_is_enabled(api, runner.workflow):
        yield f"{place} is disabled.", "Enable it on that repository's Actions tab."


def _faults(text: str, *, separate: bool, private: bool) -> Iterator[Problem]:
    try:
        workflow = yaml.load(text, yaml.BaseLoader)  # strings only, so that `on` is not true
    except (yaml.YAMLError, RecursionError):
        yield "is not valid YAML", _COPY_AGAIN
        return
    match workflow:
        case {"on": {"workflow_dispatch": {"inputs": dict(declared)}}}:
            needed = (*INPUTS, "repository") if separate else INPUTS
            if missing := [name for name in needed if name not in declared]:
                yield f"lacks the inputs {', '.join(missing)}", _COPY_AGAIN
        case _:
            yield "takes no workflow_dispatch with inputs", _COPY_AGAIN
            return
    if not (isinstance(title := workflow.get("run-name"), str) and "inputs.job" in title):
        yield "does not name its runs", "Add: run-name: waveport ${{ inputs.job }}"
    if re.search(r"(?m)^[^#\n]*(YOUR-ORG/waveport|@COMMIT-SHA)", text):
        yield "still has its placeholder", "Edit the line marked SET THIS."
    if separate and private and "secrets." not in text:
        yield "cannot fetch a private source", _USE_PRIVATE
