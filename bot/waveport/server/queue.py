"""Starting and stopping the durable queue."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from dbos import DBOS, DBOSPortableJSONSerializer

from waveport.llm import Model
from waveport.server.jobs import QUEUE
from waveport.server.runtime import CONCURRENT_JOBS, Runtime
from waveport.server.settings import Settings, SettingsError

# DBOS resumes only work of the same version, which by default is a hash of the code.
APPLICATION_VERSION = "1"
POLL_SECONDS = 0.25


def prepare_database(url: str) -> None:
    """Raises SettingsError where a SQLite file cannot be used."""
    if url.startswith("sqlite:///"):
        path = url.removeprefix("sqlite:///")
        try:
            with closing(sqlite3.connect(path)) as database:
                database.execute("PRAGMA journal_mode=WAL")  # readers never hold up a delivery
        except sqlite3.Error as error:
            raise SettingsError(f"WAVEPORT_DATABASE_URL: {path}: {error}") from None


@contextmanager
def running_queue(settings: Settings, model: Model | None) -> Iterator[None]:
    """Resumes unfinished jobs. Enter it off the event loop: jobs then get a loop of their own."""
    Runtime.current = runtime = Runtime(settings, model)
    DBOS(
        config={
            "name": "waveport",
            "system_database_url": settings.database_url,
            "application_version": APPLICATION_VERSION,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "max_executor_threads": 32,
            "notification_listener_polling_interval_sec": POLL_SECONDS,
            "log_level": "WARNING",
        }
    )
    try:
        DBOS.launch()
        DBOS.register_queue(
            QUEUE,
            partition_concurrency=1,
            worker_concurrency=CONCURRENT_JOBS,
            polling_interval_sec=POLL_SECONDS,
            on_conflict="always_update",
        )
        yield
    finally:
        DBOS.destroy()
        runtime.close()
