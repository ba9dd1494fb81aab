"""GitHub never resends a delivery that found the server down, unless it is asked to."""

import asyncio
import logging
import time

from waveport.github.auth import App
from waveport.github.deliveries import Attempt, ask_again, attempts_since
from waveport.github.errors import RefusedError, ThrottledError, UnavailableError
from waveport.handlers.events import HEARD
from waveport.server import logs, metrics
from waveport.server.database import Database

KEPT_SECONDS = 7 * 24 * 3600  # by Enterprise Server; github.com keeps three days
OVERLAP_SECONDS = 300  # GitHub lists an attempt some time after making it
PAUSE_SECONDS = 0.4  # between requests: a write costs 5 of the 900 points of a minute
MOST_A_PASS = 500

_READ_UP_TO = "deliveries_read_up_to"
_FINAL = (400, 413)  # the same body would be refused again

log = logging.getLogger(__name__)


async def ask_for_missed(app: App, database: Database) -> None:
    """Oldest first. A redelivery that fails is a new attempt in the log, for the next pass."""
    reached = time.time()
    since = max((database.number(_READ_UP_TO) or 0) - OVERLAP_SECONDS, reached - KEPT_SECONDS)
    answered: set[str] = set()
    failed: dict[str, Attempt] = {}
    async with app.own_session() as github:
        async for attempt in attempts_since(github, since):
            if attempt.action not in HEARD.get(attempt.event, ()):  # runs are polled
                continue
            if 200 <= attempt.status_code < 300 or attempt.status_code in _FINAL:
                answered.add(attempt.guid)
            else:
                failed.setdefault(attempt.guid, attempt)
        missed = [attempt for guid, attempt in reversed(failed.items()) if guid not in answered]
        for attempt in missed[:MOST_A_PASS]:
            with logs.about(attempt.guid):
                try:
                    await ask_again(github, attempt)
                except RefusedError as error:
                    log.warning("missed, and not to be had again: %s", error)
                except ThrottledError:
                    raise
                except UnavailableError as error:
                    log.warning("missed, and left for the next pass: %s", error)
                    reached = min(reached, attempt.delivered_at.timestamp())
                else:
                    metrics.REDELIVERIES.inc()
                    log.info("missed, and asked for again")
            await asyncio.sleep(PAUSE_SECONDS)
    if len(missed) > MOST_A_PASS:
        reached = min(reached, missed[MOST_A_PASS].delivered_at.timestamp())
    database.set_number(_READ_UP_TO, int(reached))
