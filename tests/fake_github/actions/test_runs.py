import io
import zipfile

import pytest

WORKFLOW = """
run-name: job ${{ inputs.job }}
on:
  workflow_dispatch:
    inputs:
      job: {required: true}
      source: {}
concurrency: one
jobs:
  only:
    steps:
      - uses: actions/checkout@v6
        with:
          repository: ${{ inputs.source }}
      - id: greet
        uses: ./greet
        with:
          who: ${{ inputs.job }}
      - run: echo "${{ steps.greet.outputs.text }} $EXPORTED" > out.txt; exit 3
      - run: echo "not reached" > out.txt
      - if: always()
        uses: actions/upload-artifact@v6
        with: {name: result, path: out.txt}
"""
ACTION = """
inputs:
  who: {}
outputs:
  text:
    value: ${{ steps.say.outputs.text }}
runs:
  using: composite
  steps:
    - id: say
      shell: bash
      env:
        WHO: ${{ inputs.who }}
      run: |
        echo "text=hello $WHO$INPUT_WHO" >> "$GITHUB_OUTPUT"
        printf 'EXPORTED<<END\\nfrom %s\\nEND\\n' "$GITHUB_REPOSITORY" >> "$GITHUB_ENV"
"""


@pytest.fixture
def dispatch(github, api):
    github.create_repository({".github/workflows/w.yml": WORKFLOW, "greet/action.yml": ACTION})

    def send(inputs, workflow="w.yml", **fields):
        body = {"ref": "main", "inputs": inputs} | fields
        return api.post(f"actions/workflows/{workflow}/dispatches", json=body)

    return send


@pytest.mark.parametrize(
    "inputs", [{}, {"job": "1", "other": "x"}, {"job": 1}, {"job": "x" * 65_536}], ids=range(4)
)
def test_inputs_are_held_to_the_workflow_file(github, dispatch, inputs):
    assert dispatch(inputs).status_code == 422
    assert github.runs == []


def test_a_workflow_must_be_on_the_default_branch(github, dispatch):
    github.repository.commit({".github/workflows/new.yml": WORKFLOW}, branch="topic")
    assert dispatch({"job": "1"}, "new.yml", ref="topic").status_code == 404


def test_the_run_is_named_only_on_request_and_can_be_found_by_its_title(github, api, dispatch):
    assert dispatch({"job": "1"}).status_code == 204
    run_id = dispatch({"job": "2"}, return_run_details=True).json()["workflow_run_id"]
    assert api.get(f"actions/runs/{run_id}").json()["display_title"] == "job 2"

    def titles(created):
        listed = api.get("actions/workflows/w.yml/runs", params={"created": created}).json()
        return [run["display_title"] for run in listed["workflow_runs"]]

    assert titles(">=2020-01-01T00:00:00Z") == ["job 2", "job 1"]
    assert titles("<=2020-01-01") == []


def test_a_concurrency_group_keeps_one_run_waiting(github, api, dispatch):
    for job in "123":
        dispatch({"job": job})
    assert [run.conclusion or run.status for run in github.runs] == [
        "queued",
        "cancelled",
        "pending",
    ]

    cancel = f"actions/runs/{github.runs[0].id}/cancel"
    assert [api.post(cancel).status_code for _ in range(2)] == [202, 409]
    assert github.runs[2].status == "queued"


def test_steps_run_and_the_artifact_comes_from_another_origin(github, api, dispatch):
    dispatch({"job": "world"})
    (run,) = github.runs
    run.execute()
    assert run.conclusion == "failure"
    assert [each.action for each in github.deliveries] == ["requested", "in_progress", "completed"]

    (listed,) = api.get(f"actions/runs/{run.id}/artifacts").json()["artifacts"]
    download = api.get(listed["archive_download_url"], follow_redirects=True)
    assert download.url.port != api.base_url.port
    with zipfile.ZipFile(io.BytesIO(download.content)) as archive:
        assert archive.read("out.txt") == b"hello world from acme/kernels\n"

    run.artifacts[0].expired = True
    assert api.get(listed["archive_download_url"]).status_code == 410


def test_a_job_cannot_check_out_another_private_repository(github, dispatch):
    github.create_repository(name="acme/secret")
    dispatch({"job": "1", "source": "acme/secret"})
    github.runs[0].execute()
    assert "Repository acme/secret not found" in github.runs[0].log
