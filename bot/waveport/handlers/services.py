"""What an entry point supplies to the handlers."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import Executor
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeVar

from waveport.config import RunnerConfig
from waveport.github.api import Record
from waveport.github.blobs import BlobCache
from waveport.github.pulls import MERGE_GROUP
from waveport.handlers.events import CommandComment, EndedRun, Event
from waveport.handlers.quiet import QuietPulls
from waveport.llm import Model
from waveport.results import Backend

T = TypeVar("T")


class RunRequest(Record):
    """What a command asks of a run, beyond the usual."""

    task: Literal["test", "bench", "tune"]
    check: str = ""
    knobs: tuple[str, ...] = ()  # each NAME=VALUE

    @property
    def is_partial(self) -> bool:
        """Its passing says too little to stand for the commit."""
        return bool(self.check or self.knobs)

    @property
    def inputs(self) -> dict[str, str]:
        return {"task": self.task, "check": self.check, "knobs": " ".join(self.knobs)}


class GpuJob(Record):
    """One run of one commit, for one check run. It is stored, so a new field needs a default."""

    version: Literal[1] = 1
    repository: str
    repository_id: int = 0
    number: int  # or MERGE_GROUP
    sha: str
    check_id: int
    backend: Backend
    runner_repository: str
    workflow: str
    ref: str  # the default branch of `runner_repository`, never the pull request's
    timeout_seconds: float
    base: str = ""  # the merge base; empty: everything runs, and speed is compared with nothing
    request: RunRequest | None = None
    asked_in: CommandComment | None = None

    @property
    def id(self) -> str:
        return f"{self.number}-{self.check_id}"

    @property
    def inputs(self) -> dict[str, str]:
        """Those of the Action's mode `run`. An empty one is left out."""
        usual = {"job": self.id, "sha": self.sha, "backend": self.backend, "base": self.base}
        given = usual | (self.request.inputs if self.request else {})
        return {name: value for name, value in given.items() if value}

    def event(self, installation: int, delivery: str, run_id: int | None = None) -> Event:
        """A reason to look at its pull request: with `run_id`, that run has left a result."""
        ended = run_id and EndedRun(
            job=self.id, backend=self.backend, repository=self.runner_repository, run_id=run_id
        )
        return Event(
            id=delivery,
            installation=installation,
            repository=self.repository,
            repository_id=self.repository_id,
            number=self.number,
            sha=self.sha,
            reason="changed",
            ended_run=ended or None,
        )

    @property
    def speaks_for_the_commit(self) -> bool:
        """Whether its result is evidence for a pull request. Other knobs make other code."""
        return self.number != MERGE_GROUP and not (self.request and self.request.knobs)


class GpuRuns(Protocol):
    """The runs of the pull request being handled."""

    async def start(self, job: GpuJob) -> None:
        """Sees the job through to the end of its check. Starting it again does nothing."""

    async def cancel(self, keep: str | None) -> None:
        """Stops every run but those of the commit `keep`. None: the pull request is closed."""

    async def stop(self, check_ids: Collection[int], by: str) -> None:
        """Stops the runs of these checks, as the person `by` asked."""


@dataclass(frozen=True)
class Workflow:
    """The handlers run in a workflow's job, and a GPU run can only be a job that depends on it."""

    gpu_job: Literal["none", "configured"] | Backend
    follows_a_fork: bool = False

    def runner(self, configured: RunnerConfig | None) -> RunnerConfig | None:
        if self.gpu_job == "none":
            return None
        if self.follows_a_fork and configured and configured.backend == "emulator":
            return None  # the fork's own run has emulated it, and needed no approval
        if self.gpu_job == "configured":
            return None if configured is None or configured.repository else configured
        return RunnerConfig(backend=self.gpu_job)


async def _never() -> None:
    await asyncio.Event().wait()


@dataclass(frozen=True)
class Services:
    runs: GpuRuns
    # Has an event handled in its pull request's turn, so never beside the present one there.
    follow_up: Callable[[Event], Awaitable[None]]
    model: Model | None = None
    blobs: BlobCache = field(default_factory=BlobCache)
    quiet: QuietPulls = field(default_factory=QuietPulls)
    # Returns once waiting for the model would hold up another event.
    others_waiting: Callable[[], Awaitable[None]] = _never
    # Where scanning and waiting for the model happen. None: asyncio's default threads.
    analysis_threads: Executor | None = None
    large_analysis_threads: Executor | None = None  # so that no small change waits behind one
    model_threads: Executor | None = None
    # Hears a rule's id, and "posted", "fixed" or "dismissed".
    count_finding: Callable[[str, str], None] = lambda rule, outcome: None
    workflow: Workflow | None = None  # None: the App

    def runner(self, configured: RunnerConfig | None) -> RunnerConfig | None:
        return self.workflow.runner(configured) if self.workflow else configured

    async def analyse(self, work: Callable[[], T], *, large: bool = False) -> T:
        threads = self.large_analysis_threads if large else self.analysis_threads
        # With the context, what the thread logs and asks for belongs to the same delivery.
        return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, work)
