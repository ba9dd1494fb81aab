import pytest

from tests.handlers.material import CLEAN, MI300X, NARROW_BALLOT, REVIEW, RUNNER, with_runner

OFF = 'rules.lane-mask-truncated = "off"\n'
GATE = 'fail_on = "high"\n'


def test_a_pull_request_cannot_switch_its_own_review_off(github):
    pr = github.open_pull_request(
        {"scan.cu": NARROW_BALLOT, "waveport.toml": OFF}, base_files={"waveport.toml": GATE}
    )
    assert (len(pr.threads), pr.checks[REVIEW].conclusion) == (1, "failure")


def test_a_pull_request_cannot_name_its_own_runner(github):
    github.repository.install_workflow()
    pr = github.open_pull_request({"k.cu": CLEAN, "waveport.toml": RUNNER})
    assert (list(pr.checks), github.runs) == ([REVIEW], [])


def test_policy_is_the_base_branchs_and_the_runner_the_default_branchs(github):
    repository = with_runner(github)
    repository.commit({"waveport.toml": OFF + 'runner.workflow = "other.yml"'}, branch="release/1")
    pr = repository.open_pull_request({"scan.cu": NARROW_BALLOT}, base="release/1")
    assert (pr.threads, pr.checks[MI300X].status, len(github.runs)) == ([], "queued", 1)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ('targets = ["gfx1"]', "targets"),
        ("runner.backend = 3", "runner.backend"),
        ('rules.no-such-rule = "off"', "rules.no-such-rule"),
        ("exclude = [", "not valid TOML"),
        ("# Größe".encode("latin-1"), "line 1 is not UTF-8"),
    ],
)
def test_a_broken_file_is_named_with_its_key_and_the_change_still_reviewed(github, content, named):
    pr = github.open_pull_request({"scan.cu": NARROW_BALLOT}, base_files={"waveport.toml": content})
    check = pr.checks[REVIEW]
    assert (check.title, check.conclusion) == ("waveport.toml has an error", "neutral")
    assert check.summary.startswith(f"On `main`, `waveport.toml: {named}")
    assert len(pr.threads) == 1


def test_a_folder_of_that_name_is_named_too(github):
    pr = github.open_pull_request({"k.cu": CLEAN}, base_files={"waveport.toml/x": ""})
    assert "not a regular file" in pr.checks[REVIEW].summary


def test_a_change_that_breaks_the_file_is_told_before_it_merges(github):
    pr = github.open_pull_request({"waveport.toml": "exclued = []"})
    assert "breaks the configuration: `waveport.toml: exclued" in pr.checks[REVIEW].summary
    assert pr.checks[REVIEW].conclusion == "neutral"


def test_a_broken_gate_stays_shut_but_for_the_change_that_mends_it(github):
    blocked = github.open_pull_request(
        {"k.cu": CLEAN}, base_files={"waveport.toml": GATE + "x = 1"}
    )
    mending = github.open_pull_request({"waveport.toml": GATE})
    assert [pr.checks[REVIEW].conclusion for pr in (blocked, mending)] == ["failure", "neutral"]

    github.repository.commit({"waveport.toml": GATE})
    blocked.rerun(blocked.checks[REVIEW])
    assert blocked.checks[REVIEW].conclusion == "success"


def test_a_check_that_is_removed_in_a_change_of_its_own_is_listed(github, bot):
    repository = github.create_repository({"waveport.toml": "[[command]]\nname='u'\nrun=['x']\n"})
    assert "`u` (removed)" in repository.open_pull_request({"waveport.toml": "\n"}).summary
