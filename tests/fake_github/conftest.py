import httpx
import pytest

from tests.fake_github.fixtures import github

__all__ = ["github"]


@pytest.fixture
def client_for(github):
    """Makes clients whose relative paths start at the default repository."""
    clients = []

    def make(token):
        headers = {"Authorization": f"token {token.secret}"}
        url = f"{github.url}/repos/acme/kernels"
        clients.append(httpx.Client(base_url=url, headers=headers))
        return clients[-1]

    yield make
    for client in clients:
        client.close()


@pytest.fixture
def api(github, client_for):
    return client_for(github.issue_token(github.app))


@pytest.fixture
def numbered():
    """A file of 40 lines, with some replaced: numbered({7: "new\\n"})."""
    return lambda changes=(): "".join(dict(changes).get(n, f"line {n}\n") for n in range(1, 41))


@pytest.fixture
def pr(github, numbered):
    """Changes lines 10 and 30 of k.cu, so its hunks show lines 7 to 13 and 27 to 33."""
    head = numbered({10: "ten\n", 30: "thirty\n"})
    return github.open_pull_request({"k.cu": head}, base_files={"k.cu": numbered()})
