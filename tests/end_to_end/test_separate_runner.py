"""A private source whose runner belongs to another repository, through the real server."""

import pytest

from tests.end_to_end.projects import GPU
from tests.handlers.material import CLEAN

WORKFLOW = "waveport-run-private.yml"
CONFIG = f"""
runner = {{ repository = "acme/gpu", workflow = "{WORKFLOW}" }}

[[command]]
name = "look around"
run = ["sh", "-c", "git rev-parse HEAD~ HEAD && cat k.cu"]
"""


@pytest.mark.slow
def test_a_private_source_runs_there_and_its_token_never_reaches_the_gpu(github, server, gpu_tools):
    source = github.create_repository({"waveport.toml": CONFIG})
    host = github.create_repository(name="acme/gpu")
    host.install_workflow(WORKFLOW)
    pr = source.open_pull_request({"k.cu": CLEAN})
    assert "runner.accept" in server.concluded(pr, GPU).summary
    assert github.runs == []

    def run_again(**options):
        earlier = len(host.runs)
        pr.rerun(pr.checks[GPU])
        (run,) = server.wait_until(lambda: host.runs[earlier:])
        run.execute(path=[gpu_tools], **options)
        return run, server.concluded(pr, GPU)

    host.commit({"waveport.toml": 'runner.accept = ["acme/kernels"]'})
    run, check = run_again()
    assert (check.conclusion, "acme/kernels not found" in run.log) == ("failure", True)

    token = github.issue_token(github.app, {"contents": "read"}, [source]).secret
    host.secrets["WAVEPORT_SOURCE_TOKEN"] = token
    host.private = False
    run, check = run_again()
    assert (check.conclusion, run.artifacts) == ("failure", [])
    assert "anyone could read the source" in run.log

    host.private = True
    run, check = run_again(while_queued={"run": lambda: github.tokens.pop(token)})
    assert (check.conclusion, source.runs) == ("success", []), run.log
    assert (run.inputs["sha"], run.inputs["base"]) == (pr.head_sha, source.tip())
    assert f"]({run.html_url})" in check.summary
    on_runners = [path for path in github.folder.glob("runner-*/**/*") if path.is_file()]
    assert any(path.name == "k.cu" for path in on_runners)
    assert not any(token.encode() in path.read_bytes() for path in on_runners)
    assert token not in run.log + str(run.inputs)
