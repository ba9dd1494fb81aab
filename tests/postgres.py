"""A real PostgreSQL of our own, on loopback."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

_REFUSE_WHILE_FULL = """
CREATE OR REPLACE FUNCTION public.refuse_while_full() RETURNS trigger AS $$ BEGIN
  IF EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = 0 AND objid = 1) THEN
    RAISE disk_full;
  END IF;
  RETURN NULL;
END $$ LANGUAGE plpgsql"""
_UNGUARDED_TABLES = """
SELECT relid::regclass::text FROM pg_stat_user_tables
WHERE relid NOT IN (SELECT tgrelid FROM pg_trigger WHERE tgname = 'full_disk')"""
_GUARD = """
CREATE TRIGGER full_disk BEFORE INSERT OR UPDATE OR DELETE ON {}
EXECUTE FUNCTION public.refuse_while_full()"""


def programs():
    """The folder that holds `initdb`, or None. Debian keeps it off PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib").glob("postgresql/*/bin/initdb"), default=""
    )
    return Path(found).resolve().parent if found else None


class Postgres(contextlib.AbstractContextManager):
    def __init__(self, durable=True):
        self._durable = durable
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="waveport-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.url = f"postgresql://waveport@127.0.0.1:{self._port}/postgres"
        self._run("initdb", "--username=waveport", "--auth=trust", "--no-sync", "--encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -c fsync={self._durable}"
        self._run("pg_ctl", "start", "--log=log", f"--options={options}")

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    @contextlib.contextmanager
    def full_disk(self):
        """Every write to a table fails as PostgreSQL fails it when there is no room."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(_REFUSE_WHILE_FULL)
            for (table,) in connection.execute(_UNGUARDED_TABLES).fetchall():
                connection.execute(_GUARD.format(table))
            connection.execute("SELECT pg_advisory_lock(1)")
            yield

    def _run(self, program, *arguments):
        subprocess.run(
            [programs() / program, *arguments],
            cwd=self._folder,
            env={"PGDATA": "data", "PATH": os.defpath},
            user=self._user,
            stdout=subprocess.DEVNULL,
            check=True,
        )


@pytest.fixture
def postgres():
    if programs() is None:
        pytest.skip("PostgreSQL is not installed; run .ci/install-postgres")
    with Postgres(durable=False) as server:
        yield server
