import json
import os

import pytest

from tests.cli.conftest import waveport  # noqa: F401
from tests.codeobject.kernels import NEW_LLVM, tool


@pytest.fixture
def only_tools(tmp_path, monkeypatch):
    """Leaves just the named programs to be found. Build what the test needs first."""

    def restrict(*names):
        (tmp_path / "bin").mkdir()
        for name in names:
            (tmp_path / "bin" / name).symlink_to(tool(name))
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.setenv("ROCM_PATH", str(tmp_path / "no-rocm"))
        monkeypatch.delenv("HIPCXX", raising=False)

    return restrict


@pytest.fixture
def new_llvm(monkeypatch):
    tool("llvm-objdump-22")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{NEW_LLVM}")


@pytest.fixture
def ask(waveport, tmp_path):  # noqa: F811
    """Runs a command on a binary, and gives its exit status and its JSON, or else its message."""

    def run(command, content, *arguments):
        (tmp_path / "binary").write_bytes(content)
        outcome = waveport(command, "binary", *arguments, "--format=json")
        return outcome.status, json.loads(outcome.out) if outcome.out else outcome.err

    return run
