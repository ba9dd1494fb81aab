"""What jobs share within one process. DBOS is process-wide, so this is too."""

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ClassVar, TypeVar

from waveport.github.auth import App
from waveport.github.blobs import BlobCache
from waveport.handlers.events import Event
from waveport.handlers.quiet import QuietPulls
from waveport.llm import Model
from waveport.server.database import Database
from waveport.server.limits import Budget, Holds
from waveport.server.quiet import StoredKeys
from waveport.server.replica import Replica
from waveport.server.settings import Settings
from waveport.server.slots import WorkerSlots

CONCURRENT_JOBS = 64
CONCURRENT_MODEL_WAITS = 48  # the other places stay free for line comments
CONCURRENT_ANALYSES = 4

T = TypeVar("T")


class Runtime:
    current: ClassVar["Runtime"]

    def __init__(
        self,
        settings: Settings,
        database: Database,
        model: Model | None,
        store: Callable[[Event], None],
    ) -> None:
        self.store = store
        self.settings = settings
        self.database = database
        self.model = model
        self.replica = Replica(database, settings.takeover_seconds)
        self.holds = Holds(database, self.replica)
        self.slots = WorkerSlots(CONCURRENT_JOBS, self.holds)
        key, url = settings.private_key.get_secret_value(), str(settings.github_api_url)
        self.app = App(settings.app_id, key, url, watcher=partial(Budget, self.holds))
        self.blobs = BlobCache()
        self.quiet = QuietPulls(StoredKeys(database))
        self.model_waits = asyncio.Semaphore(CONCURRENT_MODEL_WAITS)
        # Each kind of work has its own threads, so that none waits behind another kind.
        self.intake_threads = ThreadPoolExecutor(4, "intake")
        self.analysis_threads = ThreadPoolExecutor(CONCURRENT_ANALYSES, "analysis")
        self.large_analysis_threads = ThreadPoolExecutor(1, "large-analysis")
        self.model_threads = ThreadPoolExecutor(CONCURRENT_JOBS, "model")

    def close(self) -> None:
        for threads in (
            self.intake_threads,
            self.analysis_threads,
            self.large_analysis_threads,
            self.model_threads,
        ):
            threads.shutdown(wait=False, cancel_futures=True)


async def unrecorded(work: Coroutine[Any, Any, T]) -> T:
    """Runs `work` outside the calling workflow, so that none of its DBOS calls is replayed."""
    return await asyncio.create_task(work, context=contextvars.Context())
