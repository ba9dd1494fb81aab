import pytest

from tests.action.in_process import Action
from tests.handlers.bot import Bot
from tests.handlers.commands.talk import CONFIG
from tests.handlers.material import with_runner
from waveport.action import environment
from waveport.handlers import pull_request


@pytest.fixture(autouse=True, params=[Bot, Action], ids=["app", "action"])
def bot(request, github, monkeypatch):
    """Every scenario here runs through both ways in."""
    monkeypatch.setattr(pull_request, "PUSH_LAG_SECONDS", (0, 0))
    monkeypatch.setattr(environment, "RETRY_SECONDS", (0,) * 5)
    return request.param(github)


@pytest.fixture
def repository(github):
    return with_runner(github, CONFIG)
