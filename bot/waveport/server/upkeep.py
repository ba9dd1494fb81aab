"""The two things that happen by the clock: the heartbeat, and the periodic pass."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from waveport.server import ledger
from waveport.server.missed import KEPT_SECONDS, ask_for_missed
from waveport.server.parking import tidy_after_parked
from waveport.server.quiet import StoredKeys
from waveport.server.replica import BEAT_SECONDS, ReplacedError
from waveport.server.runtime import Runtime

# A job's row is what makes a second copy of its delivery harmless.
RETENTION_SECONDS = KEPT_SECONDS + 24 * 3600
AFTER_RESTART_SECONDS = 5  # for the port to open, and a proxy to notice

log = logging.getLogger(__name__)


@contextmanager
def upkeep(runtime: Runtime) -> Iterator[None]:
    stop, loop = threading.Event(), asyncio.new_event_loop()
    passes = loop.create_task(_passes(runtime, restarted=runtime.database.count("starts") > 1))

    def make_passes() -> None:
        with suppress(asyncio.CancelledError):
            loop.run_until_complete(passes)

    _beat(runtime)
    threads = [
        threading.Thread(target=_beat_until, args=(stop, runtime), name="heartbeat", daemon=True),
        threading.Thread(target=make_passes, name="upkeep", daemon=True),
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        loop.call_soon_threadsafe(passes.cancel)
        for thread in threads:
            thread.join(timeout=3)
        with suppress(sa.exc.DBAPIError):
            runtime.holds.share()
        if not loop.is_running():
            loop.close()


def _beat(runtime: Runtime) -> None:
    runtime.holds.share()
    runtime.replica.beat()


def _beat_until(stop: threading.Event, runtime: Runtime) -> None:
    while not stop.wait(BEAT_SECONDS):
        try:
            _beat(runtime)
        except ReplacedError:
            log.error("taken for dead by another replica; stopping")
            signal.raise_signal(signal.SIGTERM)
            return
        except Exception as error:
            log.warning("no heartbeat: the database failed (%s)", type(error).__name__)


async def _passes(runtime: Runtime, *, restarted: bool) -> None:
    interval = runtime.settings.upkeep_seconds
    await asyncio.sleep(min(AFTER_RESTART_SECONDS, interval) if restarted else interval)
    while True:
        while not runtime.replica.leads:
            await asyncio.sleep(BEAT_SECONDS)
        with _logged("ending the checks of parked jobs"):
            await asyncio.to_thread(tidy_after_parked)
        with _logged("pruning"):
            await asyncio.to_thread(ledger.prune, before=time.time() - RETENTION_SECONDS)
            await asyncio.to_thread(StoredKeys(runtime.database).prune)
        with _logged("asking for missed deliveries"):
            await ask_for_missed(runtime.app, runtime.database)
        await asyncio.sleep(interval)


@contextmanager
def _logged(chore: str) -> Iterator[None]:
    try:
        yield
    except Exception:
        log.warning("%s failed; the next pass tries again", chore, exc_info=True)
