import pytest

from tests.cli.conftest import waveport
from tests.toolchain import hip_compiler
from waveport.verify import evidence, gate

__all__ = ["waveport"]


@pytest.fixture
def no_compilers(monkeypatch):
    monkeypatch.setenv("ROCM_PATH", "/absent")
    monkeypatch.setenv("CUDACXX", "absent")


@pytest.fixture
def amd(no_compilers, monkeypatch):
    """Without nvcc, which takes longer than all the rest."""
    monkeypatch.setenv("ROCM_PATH", str(hip_compiler().rocm))


@pytest.fixture
def no_emulation(monkeypatch):
    left_out = evidence.not_run("It was left out.")
    monkeypatch.setattr(gate.Verification, "emulation", left_out, raising=False)  # it is lazy
