"""Which pull requests are quiet, for all replicas and across restarts."""

import time
from dataclasses import dataclass

from waveport.server.database import QUIET, Database

KEPT_SECONDS = 90 * 24 * 3600


@dataclass(frozen=True)
class StoredKeys:
    database: Database

    def __contains__(self, key: object) -> bool:
        with self.database.engine.connect() as connection:
            return connection.scalar(QUIET.select().where(QUIET.c.pull == key)) is not None

    def add(self, key: str) -> None:
        write = self.database.insert(QUIET).values(pull=key, since=time.time())
        with self.database.engine.begin() as connection:
            connection.execute(write.on_conflict_do_nothing())

    def discard(self, key: str) -> None:
        with self.database.engine.begin() as connection:
            connection.execute(QUIET.delete().where(QUIET.c.pull == key))

    def prune(self) -> None:
        with self.database.engine.begin() as connection:
            connection.execute(QUIET.delete().where(QUIET.c.since < time.time() - KEPT_SECONDS))
