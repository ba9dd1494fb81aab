"""A PyTorch extension with no [[check]], through the real server and workflow, with no GPU."""

import json
import os

import pytest

from tests.emulate.projects import FOLDER, WAVE_BUG, torch_python
from tests.end_to_end.projects import REVIEW

EMULATION = "waveport / emulation"


@pytest.mark.compiler
@pytest.mark.slow
def test_the_projects_own_test_fails_at_wave_64_until_the_suggestion_is_taken(github, server):
    root = FOLDER / "rowops"
    names = ("setup.py", "src/rowops/__init__.py", "csrc/binding.cpp", "tests/test_rows.py")
    run = json.dumps([str(torch_python()), "-m", "pytest", "tests"])
    config = (
        f'runner.backend = "emulator"\n[[command]]\nname = "tests"\nrun = {run}\nemulate = true\n'
    )
    files = {name: (root / name).read_text() for name in names} | {"waveport.toml": config}
    github.create_repository(files).install_workflow()
    pr = github.open_pull_request(
        {"csrc/rows.cu": (root / "csrc/rows.cu").read_text().replace(*WAVE_BUG)}
    )
    server.concluded(pr, REVIEW)
    (thread,) = pr.threads

    cache = {"WAVEPORT_CACHE_DIR": os.environ["WAVEPORT_CACHE_DIR"]}
    job = server.dispatched(pr)
    job.execute(env=cache)
    failed = server.concluded(pr, EMULATION)
    assert failed.conclusion == "failure"
    assert "failed in CPU emulation (not a GPU result)" in failed.title, job.log
    assert "tests/test_rows.py::test_sums[torch.bfloat16]" in failed.summary
    assert "it passes at wave 32 and fails at wave 64. It ran row_sum_kernel." in failed.summary
    server.wait_until(lambda: len(pr.threads[0].comments) == 2)
    reply = pr.threads[0].comments[1].body
    assert "**Reproduced in CPU emulation:** `tests/test_rows.py::test_sums[" in reply
    assert "No GPU ran this." in reply

    pr.apply_suggestion(thread)
    server.concluded(pr, REVIEW)
    server.dispatched(pr).execute(env=cache)
    passed = server.concluded(pr, EMULATION)
    assert (passed.conclusion, pr.threads[0].resolved) == ("success", True), passed.summary
    assert "passed in CPU emulation (not a GPU result)" in passed.title
    assert "4 passed" in passed.summary
    assert not any("MI300X" in name for name in pr.checks)
