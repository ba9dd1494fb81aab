"""What jobs share within one process. DBOS is process-wide, so this is too."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar, TypeVar

from waveport.github.auth import App
from waveport.github.blobs import BlobCache
from waveport.llm import Model
from waveport.server.settings import Settings

CONCURRENT_JOBS = 64
CONCURRENT_MODEL_WAITS = 48  # the other places stay free for line comments
CONCURRENT_ANALYSES = 4

T = TypeVar("T")


class Runtime:
    current: ClassVar["Runtime"]

    def __init__(self, settings: Settings, model: Model | None) -> None:
        self.settings = settings
        self.model = model
        key = settings.private_key.get_secret_value()
        self.app = App(settings.app_id, key, str(settings.github_api_url))
        self.blobs = BlobCache()
        self.model_waits = asyncio.Semaphore(CONCURRENT_MODEL_WAITS)
        # Not asyncio's default threads, which the webhook needs to store a delivery.
        self.analysis_threads = ThreadPoolExecutor(CONCURRENT_ANALYSES, "analysis")
        self.model_threads = ThreadPoolExecutor(CONCURRENT_JOBS, "model")

    def close(self) -> None:
        for threads in (self.analysis_threads, self.model_threads):
            threads.shutdown(wait=False, cancel_futures=True)


async def unrecorded(work: Coroutine[Any, Any, T]) -> T:
    """Runs `work` outside the calling workflow, so that none of its DBOS calls is replayed."""
    return await asyncio.create_task(work, context=contextvars.Context())
