"""A finding, `/port`, its follow-up pull request, a real run in the emulator, a green check."""

import json
import zipfile
from io import BytesIO

import pytest

from tests.handlers.commands.talk import CUDA, replies

pytestmark = pytest.mark.compiler

EMULATION = "waveport / emulation"
PROJECT = {
    "waveport.toml": """\
runner.backend = "emulator"

[[check]]
name = "total"
source = "k.cu"
launch = "total<<<1, BLOCK>>>(x, y)"
reference = "reference.py:total"
args.x = { dtype = "float32", shape = [128], fill = "uniform" }
args.y = { dtype = "float32", shape = [4], fill = "zeros", out = true }
knobs.BLOCK = { type = "int", default = 128, min = 64, max = 128, step = 64 }
""",
    "reference.py": 'def total(x, **_):\n    return {"y": x.reshape(4, 32).sum(axis=1)}\n',
}


def result_of(run):
    return json.loads(zipfile.ZipFile(BytesIO(run.artifacts[0].content)).read("result.json"))


def test_through_the_app(github, server):
    repository = github.create_repository(PROJECT)
    repository.install_workflow()
    pr = repository.open_pull_request({"k.cu": CUDA})
    unported = server.dispatched(pr)
    assert "sync-mask-32bit" in pr.threads[0].body

    pr.comment("/port cancel")
    server.wait_until(lambda: unported.conclusion == "cancelled")
    pr.comment("/port")
    follow_up = server.wait_until(lambda: repository.pull_requests.get(2))
    run = server.dispatched(follow_up)
    run.execute()
    assert server.concluded(follow_up, EMULATION).conclusion == "success", run.log
    assert server.concluded(follow_up, "waveport / review").conclusion == "success"
    assert (len(repository.runs), pr.checks[EMULATION].title) == (2, "Stopped")

    # Only the runner judges a knob's value, so its refusal shows that the value arrived.
    follow_up.comment("/port bench total BLOCK=65")
    server.wait_until(lambda: len(repository.runs) == 3)
    repository.runs[2].execute()
    server.wait_until(lambda: len(replies(follow_up.comments)) == 2)
    sent, result = replies(follow_up.comments)
    assert "no timings" in sent
    assert "BLOCK=65" in result
    assert follow_up.checks[f"{EMULATION} (bench total BLOCK=65)"].conclusion == "failure"
    assert follow_up.checks[EMULATION].conclusion == "success"


def test_through_the_action(github):
    repository = github.create_repository(PROJECT)
    for name in ("review", "commands"):
        repository.install_workflow(f"waveport-{name}.yml")
    pr = repository.open_pull_request({"k.cu": CUDA})
    repository.runs[0].execute()
    assert "sync-mask-32bit" in pr.threads[0].body

    pr.comment("/port")
    run = repository.runs[-1]
    run.execute()
    follow_up = repository.pull_requests[2]
    assert "#2" in replies(pr.comments)[0]
    assert follow_up.checks[EMULATION].conclusion == "success", run.log
    assert (result_of(run)["sha"], repository.runs[-1]) == (follow_up.head_sha, run)
