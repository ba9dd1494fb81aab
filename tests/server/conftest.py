import contextlib
from functools import partial

import pytest
from litestar.testing import TestClient

from tests.fake_github.fixtures import github  # noqa: F401
from waveport.server import jobs
from waveport.server.app import create_app
from waveport.server.settings import read_settings


@pytest.fixture
def environment(github, monkeypatch, tmp_path):  # noqa: F811
    for name, value in github.server_environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("WAVEPORT_DATABASE_URL", f"sqlite:///{tmp_path}/queue.sqlite")


@pytest.fixture
def serving(github, environment, monkeypatch):  # noqa: F811
    """Starts the server, again and again on one database. Nothing waits for it to be idle."""
    monkeypatch.setattr(jobs, "RETRY_SECONDS", (0.05,) * 400)

    @contextlib.contextmanager
    def start(model=None):
        with TestClient(create_app(read_settings(), model)) as client:
            github.connect(partial(client.post, "/webhook"))
            yield client
            github.connect(None)

    return start
