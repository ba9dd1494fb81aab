from tests.handlers.commands.talk import ask, replies
from tests.handlers.material import CLEAN, FAILING, MI300X, uploaded


def asked(run):
    return [run.inputs[name] for name in ("task", "check", "knobs")]


def test_test_replaces_the_run_under_way_and_tells_its_result(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN})
    assert MI300X in ask(pr, f"/port test `{pr.head_sha[:7]}`")
    usual, run = repository.runs
    assert (usual.conclusion, asked(run)) == ("cancelled", ["test", "", ""])
    assert run.inputs["base"] == repository.tip()  # or the base's build errors would count as new
    assert repository.check_runs[1].title == "Stopped"

    run.finish(artifacts=uploaded(run))
    assert pr.checks[MI300X].conclusion == "success"
    assert run.html_url in replies(pr.comments)[-1]


def test_one_check_passing_does_not_turn_the_commit_green(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN})
    repository.runs[0].finish("failure", uploaded(repository.runs[0], checks=(FAILING,)))
    ask(pr, '/port test "unit tests"')
    run = repository.runs[1]
    run.finish(artifacts=uploaded(run))
    assert asked(run) == ["test", "unit tests", ""]
    assert pr.checks[f"{MI300X} (test unit tests)"].conclusion == "success"
    assert pr.checks[MI300X].conclusion == "failure"


def test_bench_and_tune_pass_their_arguments_as_inputs(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN}, draft=True)
    ask(pr, "/port bench total BLOCK=128")
    (bench,) = repository.runs
    bench.finish("failure", uploaded(bench, checks=(FAILING,)))
    assert "expected 64, got 32" in replies(pr.comments)[-1]
    assert replies(pr.comments)[-1].count("1 check failed") == 1

    ask(pr, f"/port tune {pr.head_sha} total")
    assert [*map(asked, repository.runs)] == [
        ["bench", "total", "BLOCK=128"],
        ["tune", "total", ""],
    ]


def test_wrong_arguments_start_nothing(repository):
    pr = repository.open_pull_request({"README.md": "words"})
    for command, reason in {
        "test totl": "Did you mean `total`?",
        "test total BLOCK=64": "no place for `BLOCK=64`",
        "test 'total": "quotation mark",
        "test 0123abc": "not the head",
        "bench BLCK=64": "Did you mean `BLOCK`?",
        "bench BLOCK=$(id)": "is not `KNOB=VALUE`",
        "tune": "a check that has knobs. Those that do: `total`",
        "tune 'unit tests'": "a check that has knobs",
    }.items():
        assert reason in ask(pr, f"/port {command}")
    broken = repository.open_pull_request({"waveport.toml": "chek = []"})
    assert "chek: unknown key" in ask(broken, "/port test")
    repository.commit({"waveport.toml": 'runner.backend = "emulator"'})
    assert "Tuning needs timings" in ask(pr, "/port tune total")
    repository.commit({"waveport.toml": ""})
    assert "No runner is configured" in ask(pr, "/port test")
    assert repository.runs == []


def test_a_fork_runs_only_at_the_full_sha_that_a_maintainer_names(repository):
    pr = repository.open_pull_request({"k.cu": CLEAN}, fork=True)
    read = pr.head_sha
    for command in ("test", f"test {read[:12]}", "bench", "tune total"):
        assert f"`/port {command.split()[0]} {read}" in ask(pr, f"/port {command}")
    assert "write access" in ask(pr, f"/port test {read}", by="outsider")
    pr.push({"k.cu": CLEAN + "// Unread.\n"})
    assert "not the head" in ask(pr, f"/port test {read}")
    assert repository.runs == []

    ask(pr, f"/port test {pr.head_sha}")
    assert [run.inputs["sha"] for run in repository.runs] == [pr.head_sha]
    pr.push({"k.cu": CLEAN + "// Unread again.\n"})
    assert [run.conclusion for run in repository.runs] == ["cancelled"]
    assert pr.heads[-2][:7] in replies(pr.comments)[-1]
    assert replies(pr.comments)[-1].startswith(("**Superseded", "**The run was cancelled"))


def test_cancel_stops_this_pull_requests_run_only(repository):
    pr, other = (repository.open_pull_request({"k.cu": CLEAN}) for _ in range(2))
    assert ask(pr, "/port cancel") == f"Cancelled `{MI300X}`."
    assert [run.conclusion for run in repository.runs] == ["cancelled", None]
    assert (pr.checks[MI300X].conclusion, other.checks[MI300X].status) == ("cancelled", "queued")
    assert ask(pr, "/port cancel").startswith(("Nothing is running", "No check shows a run"))
