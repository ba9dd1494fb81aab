import pytest

from tests.corpus import CHECKOUT
from tests.fake_github import payloads
from tests.handlers.material import RUNNER

PLAIN, PRIVATE = "waveport-run.yml", "waveport-run-private.yml"


def workflow(name=PLAIN, old="", new=""):
    text = (CHECKOUT / "deploy/workflows" / name).read_text()
    text = text.replace("YOUR-ORG/waveport@COMMIT-SHA", f"acme/waveport@{'1' * 40}")
    return {f".github/workflows/{name}": text.replace(old, new)}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({}, "there is no .github/workflows/waveport-run.yml on main"),
        ({"waveport.toml": "runner.timeout = 0"}, "runner.timeout"),
        (workflow(old="acme/waveport", new="YOUR-ORG/waveport"), "still has its placeholder"),
        (workflow(old="      knobs:\n", new="      dials:\n"), "lacks the inputs knobs"),
        (workflow(old="run-name", new="# run-name"), "does not name its runs"),
        (workflow(old="workflow_dispatch", new="workflow_call"), "takes no workflow_dispatch"),
        (workflow(old="jobs:", new="jobs: ["), "is not valid YAML"),
    ],
)
@pytest.mark.slow
def test_each_fault_of_a_workflow_is_named(github, doctor, files, words):
    github.create_repository({"waveport.toml": RUNNER} | files)
    (failure,) = doctor()
    assert words in failure


def test_a_workflow_saved_on_windows_passes_until_it_is_disabled(github, doctor, monkeypatch):
    ((path, text),) = workflow(old="\n", new="\r\n").items()
    github.create_repository({"waveport.toml": RUNNER, path: f"\ufeff{text}"}, private=False)
    assert doctor("ACME/kernels") == []
    assert "a fork can reach its runner" in doctor(status="warning")[-1]

    active = payloads.workflow
    monkeypatch.setattr(payloads, "workflow", lambda w: active(w) | {"state": "disabled_manually"})
    assert "is disabled" in doctor()[0]


def test_following_the_remedies_attaches_a_private_source_to_a_separate_runner(github, doctor):
    config = 'runner.repository = "acme/gpu"\n'
    source = github.create_repository({"waveport.toml": config})
    assert "the App cannot see acme/gpu" in doctor()[0]

    host = github.create_repository(workflow(), name="acme/gpu", private=False)
    unaccepted, public, tokenless = doctor()
    assert 'List "acme/kernels" under runner.accept' in unaccepted
    assert "would show this source" in public and PRIVATE in tokenless

    host.private = True
    host.commit({"waveport.toml": 'runner.accept = ["Acme/Kernels"]'} | workflow(PRIVATE))
    source.commit({"waveport.toml": f'{config}runner.workflow = "{PRIVATE}"'})
    assert doctor() == []
    assert [line for line in doctor(status="ok") if line.startswith("runner")] == [
        f"runner workflow acme/kernels: {PRIVATE} in acme/gpu can be dispatched."
    ]
