import json
from dataclasses import dataclass

import pytest

from tests.review.checkout import Checkout, write
from waveport.cli import main


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def places(self):
        findings = json.loads(self.out)["findings"]
        return [(each["path"], each["line"]) for each in findings if each["severity"] != "note"]


@pytest.fixture
def waveport(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that first gets `files`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, files=None):
        write(tmp_path, files or {})
        return Outcome(main(list(map(str, arguments))), *capsys.readouterr())

    return run


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)
