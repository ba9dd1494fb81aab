"""GitHub's rate limits. Each installation has its own, so each is held back on its own."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass

import httpx

from waveport.github.errors import ThrottledError
from waveport.server import metrics
from waveport.server.database import HOLDS, Database
from waveport.server.replica import BEAT_SECONDS, Replica

LONGEST_HOLD_SECONDS = 3660  # no limit lasts over an hour, whatever a wrong clock says

log = logging.getLogger(__name__)


class Holds:
    """Until when each installation must not call. It outlives a restart, and binds all replicas."""

    def __init__(self, database: Database, replica: Replica) -> None:
        self._database = database
        self._replica = replica
        self._own: dict[int, float] = {}  # written on the jobs' loop
        self._stored: dict[int, float] = {}  # replaced by the heartbeat

    def seconds_left(self, installation: int) -> float:
        if not self._replica.is_in_touch:
            return BEAT_SECONDS
        until = max(self._own.get(installation, 0), self._stored.get(installation, 0))
        return max(until - time.time(), 0)

    def hold(self, installation: int, seconds: float) -> None:
        now, seconds = time.time(), min(seconds, LONGEST_HOLD_SECONDS)
        if seconds <= self.seconds_left(installation) or not self._replica.is_in_touch:
            return
        if not self.seconds_left(installation):
            log.warning("rate limit: no call for this installation for %.0f s", seconds)
        lasting = {other: until for other, until in self._own.items() if until > now}
        self._own = lasting | {installation: now + seconds}

    def share(self) -> None:
        now = time.time()
        with self._database.engine.begin() as connection:
            for installation, until in self._own.items():
                if until > max(now, self._stored.get(installation, 0)):
                    write = self._database.insert(HOLDS).values((installation, until))
                    connection.execute(
                        write.on_conflict_do_update(
                            index_elements=["installation"],
                            set_={"until": until},
                            where=HOLDS.c.until < until,
                        )
                    )
            self._stored = {row[0]: row[1] for row in connection.execute(HOLDS.select())}
            if any(until < now for until in self._stored.values()):
                connection.execute(HOLDS.delete().where(HOLDS.c.until < now))


@dataclass(frozen=True)
class Budget:
    """Watches one installation's calls."""

    holds: Holds
    installation: int

    async def before_call(self, request: httpx.Request) -> None:
        if seconds := self.holds.seconds_left(self.installation):
            raise ThrottledError("Calls to GitHub are held back for now", 429, seconds)

    async def after_call(self, response: httpx.Response) -> None:
        metrics.GITHUB_CALLS.labels(response.status_code).inc()
        if response.url.path.endswith("/access_tokens"):  # on the App's budget, not this one
            return
        headers = response.headers
        with suppress(KeyError, ValueError):  # Enterprise Server may have no limits
            if response.status_code in (403, 429):
                self.throttled(int(headers.get("retry-after", 0)))
            remaining = int(headers["x-ratelimit-remaining"])
            resource = headers.get("x-ratelimit-resource", "core")
            metrics.GITHUB_REMAINING.labels(self.installation, resource).set(remaining)
            if remaining == 0:
                self.throttled(int(headers["x-ratelimit-reset"]) + 1 - time.time())

    def throttled(self, seconds: float) -> None:
        self.holds.hold(self.installation, seconds)
