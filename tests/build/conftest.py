import json

import pytest

from tests.cli.conftest import checkout, waveport  # noqa: F401
from tests.toolchain import hip_compiler


@pytest.fixture
def build(waveport, monkeypatch):  # noqa: F811
    """Runs `waveport run` with the real compiler. Gives its exit status and the key `build`."""
    compiler = hip_compiler()
    monkeypatch.setenv("ROCM_PATH", str(compiler.rocm))
    monkeypatch.setenv("HIPCXX", str(compiler.program))

    def run(files, *arguments, backend="emulator"):
        outcome = waveport("run", f"--backend={backend}", "--format=json", *arguments, files=files)
        return outcome.status, json.loads(outcome.out)["build"]

    return run


@pytest.fixture
def change(build, checkout):  # noqa: F811
    def run(base, head):
        checkout.commit(base)
        return build(head, "--base=main")

    return run
