"""Waiting for a server that runs in the test's own process."""

from dbos import DBOS

from tests.handlers.material import REVIEW


def reviewed(github, pr):
    return github.wait_until(lambda: REVIEW in pr.checks and pr.checks[REVIEW].conclusion)


def idle():
    return not DBOS.list_workflows(status=["PENDING", "ENQUEUED"])


def statuses(name):
    return [job.status for job in DBOS.list_workflows(name=name)]


def another_installation(github):
    repository = github.create_repository(name="other/kernels")
    repository.installation_id += 1
    return repository
