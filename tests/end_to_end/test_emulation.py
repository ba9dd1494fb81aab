"""The example, through the real server and workflow, on a runner that has no GPU."""

import pytest

from tests.corpus import CHECKOUT
from tests.end_to_end.projects import EMULATION, REVIEW
from tests.runner.projects import needs_gxx

EXAMPLE = CHECKOUT / "deploy" / "example"


@needs_gxx
@pytest.mark.compiler
def test_a_finding_is_reproduced_and_its_suggestion_passes(github, server):
    files = {name: (EXAMPLE / name).read_text() for name in ("gpu.h", "reference.py")}
    config = 'runner = { backend = "emulator" }\n' + (EXAMPLE / "waveport.toml").read_text()
    github.create_repository(files | {"waveport.toml": config}).install_workflow()
    pr = github.open_pull_request({"quantize.cu": (EXAMPLE / "quantize.cu").read_text()})
    server.concluded(pr, REVIEW)
    (thread,) = pr.threads

    run = server.dispatched(pr)
    run.execute()
    failed = server.concluded(pr, EMULATION)
    assert failed.conclusion == "failure"
    assert failed.title == "1 of 2 checks failed in CPU emulation (not a GPU result)", run.log
    assert "`quantize.cu:18` · shuffle-no-width · **reproduced in CPU emulation**" in failed.summary
    assert "--base" in failed.summary

    pr.apply_suggestion(thread)
    server.concluded(pr, REVIEW)
    server.dispatched(pr).execute()
    passed = server.concluded(pr, EMULATION)
    assert passed.conclusion == "success"
    assert passed.title == "1 check passed in CPU emulation (not a GPU result); 1 skipped"
    assert "Benchmarks" not in passed.summary
