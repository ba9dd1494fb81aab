"""This process among those that share the database. DBOS leaves a dead one's work lying."""

import fcntl
import logging
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa
from dbos import DBOS

from waveport.server.database import REPLICAS, Database

BEAT_SECONDS = 1.0
_BEATS_PER_SEARCH = 60  # for work whose owner came and went between two beats

log = logging.getLogger(__name__)


class ReplacedError(Exception):
    """The others took this replica for dead, and have its work."""


class Replica:
    """A peer is dead when its count stands still while ours rises, so no clocks are compared."""

    def __init__(self, database: Database, takeover_seconds: float) -> None:
        self.id = f"{time.time_ns()}-{uuid.uuid4().hex[:8]}"
        self._database = database
        self._patience = takeover_seconds
        self._beats = 0
        self._last_beat = time.monotonic()
        self._seen: dict[str, tuple[int, float]] = {}  # each count, and since when it has stood

    @property
    def is_in_touch(self) -> bool:
        """Turns false well before a peer could take over, so two never work on one job."""
        return time.monotonic() - self._last_beat < self._patience * 2 / 3

    @property
    def leads(self) -> bool:
        """The oldest replica does what only one should."""
        return self.id == min(self._seen, default=None)

    @property
    def count(self) -> int:
        return len(self._seen)

    @contextmanager
    def enrolled(self) -> Iterator[None]:
        with ExitStack() as stack:
            alone = self._database.file and stack.enter_context(_alone(self._database.file))
            with self._database.engine.begin() as connection:
                if alone:
                    connection.execute(REPLICAS.delete())
                connection.execute(REPLICAS.insert().values(id=self.id, beats=0))
            try:
                yield
            finally:
                self._leave()

    def beat(self) -> None:
        """Raises ReplacedError."""
        began, was_in_touch = time.monotonic(), self.is_in_touch
        rise = REPLICAS.update().where(REPLICAS.c.id == self.id).values(beats=REPLICAS.c.beats + 1)
        with self._database.engine.begin() as connection:
            if not connection.execute(rise).rowcount:
                self._last_beat = -float("inf")
                raise ReplacedError
        self._last_beat = began
        before = self._seen
        # After an outage of the database, every peer gets the whole time to come back.
        self._seen = self._drop_silent(before if was_in_touch else {}, began)
        if before.keys() - self._seen.keys() or self._beats % _BEATS_PER_SEARCH == 0:
            self._beats = 0  # so that a search that fails is made again
            self._adopt_orphans()
        self._beats += 1

    def _drop_silent(
        self, before: dict[str, tuple[int, float]], began: float
    ) -> dict[str, tuple[int, float]]:
        living = {}
        with self._database.engine.begin() as connection:
            for peer, beats in connection.execute(REPLICAS.select()).all():
                count, since = before.get(peer, (None, 0))
                since = since if count == beats else time.monotonic()
                silent = REPLICAS.delete().where(REPLICAS.c.id == peer, REPLICAS.c.beats == beats)
                if began - since < self._patience or not connection.execute(silent).rowcount:
                    living[peer] = (beats, since)
        return living

    def _adopt_orphans(self) -> None:
        # Owners first: a replica enrols before it takes work, so none is missed below.
        running = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
        owners = {job.executor_id for job in running if job.executor_id}
        with self._database.engine.connect() as connection:
            gone = owners - set(connection.scalars(sa.select(REPLICAS.c.id)))
        if gone:
            jobs = DBOS.recover_workflows(sorted(gone))
            log.info("took over %d jobs from %s", len(jobs), ", ".join(sorted(gone)))

    def _leave(self) -> None:
        try:
            with self._database.engine.begin() as connection:
                connection.execute(REPLICAS.delete().where(REPLICAS.c.id == self.id))
        except sa.exc.DBAPIError:
            log.warning("could not sign off; the others will notice the silence")


@contextmanager
def _alone(database_file: str) -> Iterator[bool]:
    """A lock dies with its process, so a restart on SQLite need not wait out the silence."""
    with Path(f"{database_file}-lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            alone = True
        except BlockingIOError:
            alone = False
        fcntl.flock(lock, fcntl.LOCK_SH)
        yield alone
