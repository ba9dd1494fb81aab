import re
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.fake_github.routing import Response
from tests.fake_github.server import Server
from waveport.cli import main
from waveport.server.doctor import examination


@pytest.fixture
def hook(github):
    """What stands at the App's webhook address. It answers with `status`."""
    answer = SimpleNamespace(status=202)
    with closing(Server(github, lambda request: Response(status=answer.status))) as server:
        github.app.webhook_url = f"{server.url}/webhook"
        yield answer


@pytest.fixture
def doctor(github, environment, hook, monkeypatch, tmp_path, capsys):
    """Runs the command, and gives each diagnosis of that status as one line."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "examine_toolchain", list)

    def run(*arguments, status="failed"):
        exit_status = main(["doctor", *arguments])
        printed = capsys.readouterr().out
        assert github.app.webhook_secret not in printed and "PRIVATE KEY" not in printed
        lines = [" ".join(each.split()) for each in re.split(r"\n(?=\S)", printed)]
        assert exit_status == any(line.startswith("failed") for line in lines)
        assert all(" fix: " in line for line in lines if line.startswith(("failed", "warning")))
        return [line.partition(" ")[2] for line in lines if line.startswith(status)]

    return run
