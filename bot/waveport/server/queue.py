"""Starting and stopping the durable queue."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from dbos import DBOS, DBOSPortableJSONSerializer

from waveport.server.database import waiting_out_a_full_disk
from waveport.server.ledger import QUEUE
from waveport.server.runtime import Runtime
from waveport.server.upkeep import upkeep

# DBOS resumes only work of the same version, which by default is a hash of the code.
APPLICATION_VERSION = "1"
POLL_SECONDS = 0.25
DRAIN_SECONDS = 20
# Storing a delivery gives up the interpreter's lock dozens of times, and each time an analysis
# may keep it for this long. Python's default is five times more.
SWITCH_SECONDS = 0.001


@contextmanager
def running_queue(runtime: Runtime) -> Iterator[None]:
    """Resumes unfinished jobs. Enter it off the event loop: jobs then get a loop of their own."""
    Runtime.current = runtime
    with ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_SECONDS)
        stack.callback(runtime.database.close)
        stack.callback(runtime.close)
        stack.enter_context(runtime.replica.enrolled())
        runtime.holds.share()  # before any job can call GitHub
        DBOS(
            config={
                "name": "waveport",
                "system_database_url": runtime.database.url,
                "application_version": APPLICATION_VERSION,
                "executor_id": runtime.replica.id,
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "max_executor_threads": 12,
                "db_engine_kwargs": runtime.database.engine_options,
                "notification_listener_polling_interval_sec": POLL_SECONDS,
                "sys_db_idle_transaction_timeout_sec": runtime.settings.takeover_seconds,
                "log_level": "WARNING",
            }
        )
        stack.callback(DBOS.destroy)
        DBOS.launch()
        stack.enter_context(waiting_out_a_full_disk())  # only now: a start should fail at once
        runtime.database.index_jobs()
        # `WorkerSlots` limits a worker's jobs, since DBOS would count those that only wait.
        DBOS.register_queue(
            QUEUE,
            partition_concurrency=1,
            polling_interval_sec=POLL_SECONDS,
            on_conflict="always_update",
        )
        stack.enter_context(upkeep(runtime))
        stack.callback(runtime.slots.drain, DRAIN_SECONDS)
        yield
