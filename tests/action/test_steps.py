"""The shipped workflows and action.yml, step by step, with a runner's files and environment."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.emulate.projects import FOLDER, WAVE_BUG
from tests.handlers.commands.talk import replies
from tests.handlers.material import CLEAN, MI300X, NARROW_BALLOT, REVIEW, RUNNER
from tests.runner.standins import install_amd_smi

pytestmark = pytest.mark.slow

TESTS = '[[command]]\nname = "unit"\nrun = ["test", "!", "-e", "only-on-main"]\n'


def set_up(github, *workflows, config=""):
    repository = github.create_repository({"waveport.toml": config})
    for name in workflows:
        repository.install_workflow(f"waveport-{name}.yml")
    return repository


def results(run):
    return {name: job["result"] for name, job in run.jobs.items()}


def test_beside_a_shallow_checkout_a_review_is_on_the_head_and_gives_its_outputs(github):
    repository = set_up(github, "review")
    path = ".github/workflows/waveport-review.yml"
    workflow = repository.git.file(repository.tip(), path).decode()
    workflow = (
        workflow.partition("    outputs:")[0]
        + """\
    steps:
      - uses: actions/checkout@v6
      - id: it
        uses: YOUR-ORG/waveport@COMMIT-SHA
        with:
          sarif: reports/it's $(here).sarif
    outputs:
      counts: ${{ steps.it.outputs.findings }} ${{ steps.it.outputs.critical }}
      json: ${{ steps.it.outputs.json }}
      sarif: ${{ steps.it.outputs.sarif }}
"""
    )
    repository.commit({path: workflow})
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT, "waveport.py": "raise SystemExit(9)"})
    (run,) = repository.runs
    run.execute()

    assert run.conclusion == "success", run.log
    assert pr.reviews[0].commit_id == pr.head_sha != run.head_sha
    assert pr.threads[0].suggestion
    assert pr.checks[REVIEW].conclusion == "neutral"
    assert run.step_summary.strip() in pr.summary
    assert "::" not in run.log
    outputs = run.jobs["review"]["outputs"]
    assert outputs["counts"] == "1 1"
    assert outputs["sarif"].endswith("/work/reports/it's $(here).sarif")
    (result,) = json.loads(Path(outputs["sarif"]).read_text())["runs"][0]["results"]
    (finding,) = json.loads(Path(outputs["json"]).read_text())["findings"]
    assert result["ruleId"] == finding["rule"] == "lane-mask-truncated"


def test_a_fork_gets_annotations_and_reaches_the_mi300x_only_once_approved(github, tmp_path):
    install_amd_smi(tmp_path / "tools")
    repository = set_up(github, "mi300x", "commands", config='runner.backend = "hip"\n' + TESTS)
    pr = repository.open_pull_request({"k.cu": NARROW_BALLOT}, fork=True)
    (run,) = repository.runs
    run.execute()
    assert run.conclusion == "success", run.log
    assert "\n::error file=k.cu,line=7," in run.log
    assert "::warning" not in run.log
    assert "k.cu:7" in run.step_summary
    assert "/port test " in run.step_summary
    assert set(results(run).values()) == {"success", "skipped"}
    assert run.jobs["gpu"]["result"] == "skipped"

    assert pr.checks == {}

    (_, following) = repository.runs
    following.execute()
    assert results(following)["gpu"] == "skipped", following.log
    assert [thread.path for thread in pr.threads] == ["k.cu"]
    assert [pr.checks[name].conclusion for name in (REVIEW, MI300X)] == [
        "neutral",
        "action_required",
    ]

    pr.comment(re.search(r"`(/port test \w+)`", pr.checks[MI300X].summary)[1])
    repository.runs[-1].execute(path=[tmp_path / "tools"])
    check = pr.checks[MI300X]
    assert "1 check passed on AMD Instinct MI300X" in check.title, repository.runs[-1].log
    # The project's test misses the bug, and a check that is inferred for its kernel shows it.
    assert check.conclusion == "failure" and "(not a GPU result): 1 differs" in check.title
    assert pr.head_sha[:7] in replies(pr.comments)[1]


def test_a_fork_runs_in_the_emulator_on_a_hosted_machine(github):
    repository = set_up(github, "emulator", config=TESTS)
    repository.open_pull_request({"k.cu": CLEAN}, fork=True)
    (run,) = repository.runs
    run.execute()
    assert results(run) == {"review": "success", "emulation": "success", "report": "skipped"}, (
        run.log
    )
    assert "unit" in run.step_summary


@pytest.mark.compiler
def test_a_kernel_with_no_test_is_run_and_its_thread_says_so(github):
    repository = set_up(github, "emulator", config='runner.backend = "emulator"\n')
    source = (FOLDER / "ops/src/sum.cu").read_text().replace(*WAVE_BUG)
    pr = repository.open_pull_request({"sum.cu": source, "ops.h": ""})
    (run,) = repository.runs
    run.execute(env={"WAVEPORT_CACHE_DIR": os.environ["WAVEPORT_CACHE_DIR"]})
    check = pr.checks["waveport / emulation"]
    assert check.conclusion == "failure" and "not a GPU result" in check.title, run.log
    assert "a drafted check of `row_sum` runs this code" in pr.threads[0].comments[1].body


def test_the_mi300x_job_tests_the_head_and_its_check_is_ended(github, tmp_path):
    install_amd_smi(tmp_path / "tools")
    repository = set_up(github, "mi300x", config=TESTS)
    pr = repository.open_pull_request({"k.cu": CLEAN})
    repository.commit({"only-on-main": ""})
    (run,) = repository.runs
    run.execute(path=[tmp_path / "tools"])
    assert pr.checks[MI300X].conclusion == "success", run.log
    assert "gfx942" in pr.checks[MI300X].summary


@pytest.mark.parametrize(
    ("workflow", "config", "check"),
    [
        ("mi300x", 'runner.backend = "hip"', MI300X),
        ("emulator", 'runner.backend = "emulator"', "waveport / emulation"),
        ("review", 'skip.base_branches = ["main"]', "waveport / emulation"),
    ],
    ids=["mi300x", "emulator", "skipped"],
)
def test_a_fork_without_gpu_code_gets_both_required_checks(github, workflow, config, check):
    repository = set_up(github, workflow, "commands", config=config)
    repository.queue.required = [REVIEW, check]
    pr = repository.open_pull_request({"README.md": "Words\n"}, fork=True)
    for index in range(2):
        repository.runs[index].execute()
    assert repository.queue.lacks(pr) == []
    assert (set(pr.checks), pr.checks[check].conclusion) == ({REVIEW, check}, "skipped")


@pytest.mark.parametrize(
    ("setting", "job", "conclusion"),
    [("", "failure", "failure"), ('runner.label = "amd"', "skipped", "skipped")],
    ids=["no result", "no label"],
)
def test_a_forks_hosted_job_is_due_like_any_other_and_its_check_always_ends(
    github, setting, job, conclusion
):
    config = f'runner.backend = "emulator"\nrunner.paths = ["lib/**"]\n{setting}'
    repository = set_up(github, "emulator", "commands", config=config)
    path = ".github/workflows/waveport-emulator.yml"
    workflow = repository.git.file(repository.tip(), path).decode()
    repository.commit({path: re.sub("# Install here.*", "- run: exit 1", workflow)})
    pr = repository.open_pull_request({"lib/api.py": ""}, fork=True)
    for index in range(2):
        repository.runs[index].execute()
    assert results(repository.runs[0])["emulation"] == job
    assert pr.checks["waveport / emulation"].conclusion == conclusion


@pytest.mark.parametrize("is_enterprise_server", [False, True], ids=["github.com", "enterprise"])
def test_a_queued_pull_request_merges(github, tmp_path, is_enterprise_server):
    github.is_enterprise_server = is_enterprise_server
    install_amd_smi(tmp_path / "tools")
    repository = set_up(github, "mi300x", config=TESTS)
    pr = repository.open_pull_request({"k.cu": CLEAN})
    group = repository.queue.add(pr)
    repository.queue.required = [REVIEW, MI300X]

    run = repository.runs[-1]
    run.execute(path=[tmp_path / "tools"])
    repository.queue.merge_what_is_ready()

    assert (run.event_name, group.checks[MI300X].conclusion) == ("merge_group", "success"), run.log
    assert (pr.state, repository.tip()) == ("closed", group.head_sha)


def test_port_cancel_stops_another_workflows_job_through_its_group(github):
    repository = set_up(github, "mi300x", "commands", config=RUNNER + TESTS)
    pr = repository.open_pull_request({"k.cu": CLEAN})

    def cancel():
        pr.comment("/port cancel")
        repository.runs[1].execute()

    repository.runs[0].execute(while_queued={"gpu": cancel})
    first, second, _ = repository.runs
    assert results(second)["cancel"] == "success", second.log
    assert (results(first)["gpu"], pr.checks[MI300X].conclusion) == ("cancelled", "cancelled")
    assert replies(pr.comments) == [f"Cancelled `{MI300X}`."]
