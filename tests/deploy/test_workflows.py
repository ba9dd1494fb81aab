"""What keeps a self-hosted runner safe must survive any edit of the files that users copy."""

import re
import subprocess
from pathlib import Path

import pytest
import yaml

from waveport.results import ARTIFACT_MEMBER, ARTIFACT_NAME

ROOT = Path(__file__).parents[2]
WORKFLOWS = sorted([*ROOT.glob("deploy/workflows/*.yml"), *ROOT.glob(".github/workflows/*.yml")])
ACTIONS = [ROOT / "action.yml", ROOT / "deploy/enterprise-artifacts/action.yml"]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
THIS_ACTION = "YOUR-ORG/waveport@COMMIT-SHA"


def steps_of(path):
    document = yaml.safe_load(path.read_text())
    jobs = document["jobs"].values() if "jobs" in document else [document["runs"]]
    return [step for job in jobs for step in job["steps"]]


@pytest.mark.parametrize("path", [*ACTIONS, *WORKFLOWS], ids=lambda path: path.name)
def test_actions_are_pinned_and_no_value_is_pasted_into_a_script(path):
    for step in steps_of(path):
        assert "${{" not in step.get("run", "")
        if step.get("uses") == THIS_ACTION:
            assert step["with"].keys() <= ACTION["inputs"].keys()
        elif not step.get("uses", "./").startswith("./"):
            assert re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", step["uses"])
        if step.get("uses", "").startswith("actions/checkout"):
            assert step["with"]["persist-credentials"] is False


def test_the_gpu_job_can_only_read_and_only_a_dispatch_starts_it():
    text = (ROOT / "deploy/workflows/waveport-run.yml").read_text()
    workflow = yaml.safe_load(text)
    assert workflow["permissions"] == {"contents": "read"}
    assert list(workflow[True]) == ["workflow_dispatch"]  # YAML reads `on` as true
    assert "secrets." not in text


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_job_that_holds_code_can_only_read_and_has_no_secret_unless_it_runs_none(path):
    workflow = yaml.safe_load(path.read_text())
    for job in workflow["jobs"].values():
        used = {step.get("uses", "").partition("@")[0] for step in job["steps"]} - {""}
        if not used & {"actions/checkout", "actions/download-artifact"}:
            continue
        assert job.get("permissions", workflow["permissions"]) == {"contents": "read"}
        if "secrets." in str(job):
            assert (path.name, job["runs-on"]) == ("waveport-run-private.yml", "ubuntu-latest")
            assert used == {"actions/checkout", "actions/upload-artifact"}


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_a_workflow_that_runs_a_pull_request_shares_no_cache(path):
    workflow = yaml.safe_load(path.read_text())
    for job in workflow["jobs"].values():
        if any(step.get("with", {}).get("mode") == "run" for step in job["steps"]):
            assert job.get("cache-mode", workflow["cache-mode"]) == "none"


def test_each_hosted_build_has_the_same_container_and_preparation():
    """Or `/port test` would put a pass in the place of a build's failure."""
    paths = [ROOT / f"deploy/workflows/waveport-{n}.yml" for n in ("review", "commands", "build")]
    images = {re.search(r"container: .*(rocm/[\w.:-]+)", path.read_text())[1] for path in paths}
    scripts = {tuple(step["run"] for step in steps_of(path) if "name" in step) for path in paths}
    assert len(images) == len(scripts) == 1


@pytest.mark.parametrize(
    ("asked", "infers"),
    [({}, True), ({"TASK": "test"}, True), ({"CHECK": "a"}, False), ({"KNOBS": "A=1"}, False)],
)
def test_a_run_that_stands_for_the_commit_keeps_its_inferred_checks(asked, infers):
    (step,) = (each for each in ACTION["runs"]["steps"] if "INFER" in each.get("env", ()))
    env = {"WAVEPORT": "echo", "INFER": "true", "BASE": "main", **asked}
    printed = subprocess.check_output(["bash", "-c", step["run"]], env=env, text=True)
    assert ("--infer" in printed.split()) == infers


def test_zizmor_is_silenced_in_four_places():
    texts = (path.read_text() for path in (*ACTIONS, *WORKFLOWS))
    silenced = [line.split() for text in texts for line in text.split("\n") if "zizmor:" in line]
    assert [(words[0], words[-1]) for words in silenced] == [
        ("uses:", "ignore[self-repository]"),
        ("issue_comment:", "ignore[dangerous-triggers]"),
        ("workflow_run:", "ignore[dangerous-triggers]"),
        ("run:", "ignore[github-env]"),
    ]


@pytest.mark.parametrize("path", ACTIONS, ids=lambda path: path.parent.name)
def test_the_action_uploads_what_the_server_looks_for(path):
    (upload,) = (step for step in steps_of(path) if "upload-artifact" in step.get("uses", ""))
    assert upload["with"]["name"] == ARTIFACT_NAME
    assert f"/{ARTIFACT_MEMBER}" in path.read_text()


def test_the_manual_names_every_input_and_output():
    inputs, _, outputs = (ROOT / "docs/action.md").read_text().partition("\n## Outputs\n")
    for names, section in ((ACTION["inputs"], inputs), (ACTION["outputs"], outputs)):
        first_cells = " ".join(re.findall(r"(?m)^\| ([^|]+) \|", section))
        assert set(names) <= set(re.findall(r"`([\w-]+)`", first_cells))
