import time
from contextlib import closing

import pytest
from dbos import DBOS

from tests.handlers.material import CLEAN
from tests.server.watching import another_installation, reviewed
from waveport.server import jobs, runtime
from waveport.server.database import HOLDS, Database
from waveport.server.runtime import Runtime
from waveport.server.settings import read_settings


def statuses_for(github, repository):
    return [call.status for call in github.calls if repository.full_name in call.path]


@pytest.mark.slow
def test_a_spent_budget_holds_back_one_installation_even_after_a_restart(
    github, serving, monkeypatch
):
    monkeypatch.setattr(runtime, "CONCURRENT_JOBS", 1)
    spent, other = github.repository, another_installation(github)
    github.exhaust(spent.installation_id, 3000)
    with serving():
        spent.open_pull_request({"k.cu": CLEAN})
        github.wait_until(lambda: statuses_for(github, spent))
        spent.open_pull_request({"k.cu": CLEAN})
        assert reviewed(github, other.open_pull_request({"k.cu": CLEAN})) == "success"
    with serving():
        assert reviewed(github, other.open_pull_request({"k.cu": CLEAN})) == "success"
        assert 2000 < Runtime.current.holds.seconds_left(spent.installation_id) <= 3002
    assert statuses_for(github, spent) == [403]


def test_a_starting_server_knows_the_limits_before_it_takes_a_job(serving, monkeypatch):
    def launch():
        known.append(Runtime.current.holds.seconds_left(7001))
        start()

    known, start = [], DBOS.launch
    database = Database(read_settings().database_url)
    with closing(database), database.engine.begin() as connection:
        connection.execute(HOLDS.insert().values((7001, time.time() + 3000)))
    monkeypatch.setattr(DBOS, "launch", launch)
    with serving():
        assert known[0] > 2000


@pytest.mark.slow
def test_work_goes_on_when_the_limit_has_passed_and_used_up_no_retry(github, serving, monkeypatch):
    monkeypatch.setattr(jobs, "RETRY_SECONDS", ())
    limit = "You have exceeded a secondary rate limit"
    github.fail("checks/update", status=403, headers={"retry-after": "1"}, message=limit)
    with serving():
        assert reviewed(github, github.open_pull_request({"k.cu": CLEAN})) == "success"
    (refused,) = (call for call in github.calls if call.status == 403)
    assert github.calls[github.calls.index(refused) + 1].at - refused.at >= 1
