import time

import pytest
import sqlalchemy as sa
from dbos import DBOS

from tests.handlers.material import CLEAN, with_runner
from tests.server.watching import another_installation, reviewed, statuses
from waveport.handlers.events import Event
from waveport.server import jobs, ledger, upkeep
from waveport.server.gpu_runs import DurableRuns
from waveport.server.runtime import Runtime


@pytest.mark.slow
def test_old_rows_are_pruned_and_unfinished_ones_never(github, serving, monkeypatch):
    monkeypatch.setenv("WAVEPORT_UPKEEP_SECONDS", "0.2")
    monkeypatch.setattr(ledger, "_BATCH", 1)
    with serving():
        pr = with_runner(github).open_pull_request({"k.cu": CLEAN})
        pr.mark_ready()
        github.wait_until(lambda: statuses("event") == ["SUCCESS"] * 2)
        assert ledger.prune(before=time.time() - 3600) == 0

        monkeypatch.setattr(upkeep, "RETENTION_SECONDS", -10)
        github.wait_until(lambda: not statuses("event"))
        assert statuses("gpu-run") == ["PENDING"]


@pytest.mark.slow
def test_uninstalling_drops_that_installations_work_and_no_other(github, serving, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (300,))
    leaving, staying = with_runner(github), another_installation(github)
    with serving():
        pr = leaving.open_pull_request({"k.cu": CLEAN})
        reviewed(github, pr)
        github.fail("checks/create", times=2)
        pr = leaving.open_pull_request({"README.md": "words"})
        pr.mark_ready()
        staying.open_pull_request({"README.md": "words"})
        github.wait_until(lambda: sum(call.status == 502 for call in github.calls) == 2)
        github.wait_until(lambda: len(ledger.listed(status=ledger.ACTIVE)) == 4)

        github.uninstall(leaving.installation_id)
        (left,) = DBOS.list_workflows(status=ledger.ACTIVE)
        assert f":{staying.id}#" in left.workflow_id
        assert ledger.prune(before=time.time() + 10) == 4


def test_neither_an_event_nor_pruning_reads_all_the_finished_jobs(serving):
    def note(_connection, _cursor, statement, parameters, *_):
        if " LIKE " in statement or "completed_at <" in statement:
            asked.append((statement, parameters))

    asked = []
    with serving():
        sa.event.listen(sa.Engine, "before_cursor_execute", note)
        DurableRuns(
            Event(
                id="",
                installation=7001,
                repository="acme/kernels",
                number=1,
                sha="",
                reason="changed",
            )
        ).followed()
        ledger.prune(before=0)
        sa.event.remove(sa.Engine, "before_cursor_execute", note)
        with Runtime.current.database.engine.connect() as connection:
            run, pruning = (
                connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
                .all()[0]
                .detail
                for statement, values in asked
            )
    assert run.endswith("(status=?)")
    assert pruning.endswith("(status=? AND completed_at<?)")
