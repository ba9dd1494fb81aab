import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

NOT_QUICK = {"browser", "compiler", "postgres", "real_llm", "slow"}


def pytest_itemcollected(item):
    marks = {mark.name for mark in item.iter_markers()}
    if NOT_QUICK.isdisjoint(marks) and "github" not in item.fixturenames:
        item.add_marker("quick")


@pytest.fixture(autouse=True)
def scrubbed_environment(monkeypatch, tmp_path_factory):
    """The developer's keys, git settings and terminal never reach a test."""
    for name in list(os.environ):
        ours = name.startswith(("WAVEPORT_", "OPENAI_", "GITHUB_", "GIT_", "FORCE_COLOR"))
        if ours and not name.startswith("WAVEPORT_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    cache = Path(os.environ.get("WAVEPORT_TEST_CACHE") or Path(__file__).parents[1] / ".cache")
    monkeypatch.setenv("WAVEPORT_CACHE_DIR", str(cache.absolute() / "builds"))
    monkeypatch.setenv("WAVEPORT_GPU_LOCK", str(tmp_path_factory.getbasetemp() / "gpu.lock"))
