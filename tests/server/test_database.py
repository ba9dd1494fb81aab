import re
import sqlite3
import textwrap
from contextlib import closing

import pytest
import sqlalchemy as sa
from dbos import DBOS
from inline_snapshot import snapshot

from tests.handlers.material import CLEAN, with_runner
from tests.postgres import postgres  # noqa: F401
from waveport.server import database, quiet
from waveport.server.database import Database
from waveport.server.runtime import Runtime
from waveport.server.settings import SettingsError


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    on_disk = f"sqlite:///{tmp_path}/queue.sqlite"
    return on_disk if request.param == "sqlite" else request.getfixturevalue("postgres").url


def number(url, name):
    opened = Database(url)
    try:
        return opened.number(name)
    finally:
        opened.close()


@pytest.mark.postgres
def test_a_newer_release_converts_the_database_once_and_an_older_refuses_it(url, monkeypatch):
    def convert(connection):
        connection.execute(database.NUMBERS.insert().values(name="converted", value=1))

    def fail(connection):
        connection.exec_driver_sql("SELECT nothing_of_this_name")

    assert number(url, "format") == 1

    monkeypatch.setattr(database, "MIGRATIONS", (convert, fail))
    with pytest.raises(SettingsError, match="nothing_of_this_name"):
        Database(url)
    monkeypatch.setattr(database, "MIGRATIONS", ())
    assert (number(url, "format"), number(url, "converted")) == (1, None)

    monkeypatch.setattr(database, "MIGRATIONS", (convert,))
    assert (number(url, "format"), number(url, "converted")) == (2, 1)

    monkeypatch.setattr(database, "MIGRATIONS", ())
    with pytest.raises(SettingsError, match="in format 2, and this release reads up to 1"):
        Database(url)


@pytest.mark.postgres
def test_quiet_pull_requests_are_shared_until_one_is_discarded_or_old(url, monkeypatch):
    with closing(Database(url)) as one, closing(Database(url)) as other:
        ours, theirs = quiet.StoredKeys(one), quiet.StoredKeys(other)
        for key in ("1#1", "1#1", "1#2"):
            ours.add(key)
        theirs.discard("1#2")
        theirs.prune()
        assert ("1#1" in theirs, "1#2" in ours) == (True, False)

        monkeypatch.setattr(quiet, "KEPT_SECONDS", -10)
        theirs.prune()
        assert "1#1" not in ours


def test_the_queues_connections_keep_few_compiled_statements(serving, monkeypatch):
    def noted(*arguments, **options):
        kept.add(options.get("cached_statements"))
        return connect(*arguments, **options)

    kept, connect = set(), sqlite3.dbapi2.connect
    monkeypatch.setattr(sqlite3.dbapi2, "connect", noted)
    with serving():
        assert 8 in kept


def test_what_is_stored_changes_only_on_purpose(github, serving):
    """Anything but an added table or a field with a default needs a step in MIGRATIONS."""
    with serving():
        with_runner(github).open_pull_request({"k.cu": CLEAN})
        github.wait_until(lambda: DBOS.list_workflows(name="gpu-run"))
        event, run = (DBOS.list_workflows(name=name)[0] for name in ("event", "gpu-run"))
        steps = github.wait_until(lambda: DBOS.list_workflow_steps(run.workflow_id))
        schema = sa.inspect(Runtime.current.database.engine)
        tables = {
            table: " ".join(column["name"] for column in schema.get_columns(table))
            for table in schema.get_table_names()
            if table.startswith("waveport")
        }
        assert DBOS.list_workflow_steps(event.workflow_id) == []

    def shape(job):
        arguments = [
            textwrap.wrap(" ".join(each), 70) if isinstance(each, dict) else type(each).__name__
            for each in job.input["args"]
        ]
        return re.sub(r"[-0-9a-f]{10,}", "…", job.workflow_id), job.app_version, arguments

    assert tables == snapshot(
        {
            "waveport_holds": "installation until",
            "waveport_numbers": "name value",
            "waveport_quiet": "pull since",
            "waveport_replicas": "id beats",
        }
    )
    assert shape(event) == snapshot(
        (
            "event:7001:…#1:…",
            "1",
            [
                [
                    "version id installation repository repository_id number sha reason",
                    "before check sender comment label group ended_run",
                ],
                "float",
            ],
        )
    )
    assert shape(run) == snapshot(
        (
            "run:7001:…#1:…:…",
            "1",
            [
                "int",
                [
                    "version repository repository_id number sha check_id backend",
                    "runner_repository workflow ref timeout_seconds base request asked_in",
                ],
                [
                    "version since start_seconds dispatches dispatched_at accepted run_id",
                    "shown withdrawn successor stopped_by failures done has_result",
                ],
                "str",
            ],
        )
    )
    assert (steps[0]["function_name"], list(steps[0]["output"])) == ("move", ["progress", "wait"])
