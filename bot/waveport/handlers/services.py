"""What an entry point supplies to the handlers."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Literal, Protocol

from waveport.github.api import Record
from waveport.github.blobs import BlobCache
from waveport.llm import Model
from waveport.runner.result import Backend


class GpuJob(Record):
    """One run of one commit, for one check run. It is stored, so a new field needs a default."""

    version: Literal[1] = 1
    repository: str
    number: int
    sha: str
    check_id: int
    backend: Backend
    runner_repository: str
    workflow: str
    ref: str  # the default branch of `runner_repository`, never the pull request's
    timeout_seconds: float

    @property
    def id(self) -> str:
        return f"{self.number}-{self.check_id}"


class GpuRuns(Protocol):
    """The runs of the pull request being handled."""

    async def start(self, job: GpuJob) -> None:
        """Sees the job through to the end of its check. Starting it again does nothing."""

    async def cancel(self, keep: str | None) -> None:
        """Stops every run but those of the commit `keep`. None: the pull request is closed."""


async def _never() -> None:
    await asyncio.Event().wait()


@dataclass(frozen=True)
class Services:
    runs: GpuRuns
    model: Model | None = None
    blobs: BlobCache = field(default_factory=BlobCache)
    # Returns once waiting for the model would hold up another event.
    others_waiting: Callable[[], Awaitable[None]] = _never
    # Where scanning and waiting for the model happen. None: asyncio's default threads.
    analysis_threads: Executor | None = None
    model_threads: Executor | None = None
