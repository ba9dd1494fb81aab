import pytest

from tests.fake_github.fixtures import github  # noqa: F401
from tests.handlers.bot import Bot
from waveport.handlers import pull_request


@pytest.fixture(autouse=True)
def bot(github, monkeypatch):  # noqa: F811
    monkeypatch.setattr(pull_request, "PUSH_LAG_SECONDS", (0, 0))
    return Bot(github)
