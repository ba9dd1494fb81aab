import pytest

from waveport.results import Tally
from waveport.runner import command as command_module
from waveport.runner.command import run_command
from waveport.runner.declared import Command

GOOD = "<testsuite><testcase name='a'/></testsuite>"
WRONG = "<testsuite><testcase name='a'/><testcase name='b'><failure/></testcase></testsuite>"
ALL_SKIPPED = "<testsuite><testcase name='a'><skipped/></testcase></testsuite>"
TIMED = '{"benchmarks": [{"name": "copy", "real_time": 2, "time_unit": "ms"}]}'
BROKEN = '{"benchmarks": [{"name": "copy", "error_occurred": true}]}'


@pytest.fixture
def run(tmp_path):
    def run(script, report="", backend="hip", **keys):
        command = Command(name="unit", run=["sh", "-c", script], env={"REPORT": report}, **keys)
        return run_command(command, tmp_path, backend)

    return run


def test_without_a_report_the_exit_status_is_the_test(run):
    good, bad = run("echo fine"), run(r"printf '\033[31mboom\033[0m\n'; exit 4")
    assert (good.status, good.tests, good.output) == ("passed", Tally(passed=1), "")
    assert (bad.status, bad.reason, bad.output) == ("failed", "It exited with status 4.", "boom")


@pytest.mark.parametrize(
    ("key", "report", "then", "status", "reason"),
    [
        ("junit", GOOD, "", "passed", ""),
        ("junit", WRONG, "exit 0", "failed", "1 of 2 tests failed."),
        ("junit", GOOD, "exit 1", "failed", "It exited with status 1."),
        ("junit", GOOD, "kill -KILL $$", "failed", "It was killed by signal 9 (Killed)."),
        ("junit", "<testsuites/>", "exit 5", "error", "It ran no test."),
        ("junit", ALL_SKIPPED, "", "error", "It ran no test: 1 skipped."),
        ("junit", GOOD, "rm out", "error", "It did not write out."),
        ("junit", GOOD, "rm out; mkfifo out", "error", "It did not write out."),
        ("junit", "", "rm out; exit 2", "failed", "It exited with status 2. It did not write out."),
        ("junit", "<a/>", "", "error", "out cannot be read: its root is <a>, not a test suite."),
        ("benchmark_json", TIMED, "", "passed", ""),
        ("benchmark_json", BROKEN, "", "failed", "1 of 1 benchmarks reported an error."),
        ("benchmark_json", '{"benchmarks": []}', "", "error", "It ran no benchmark."),
    ],
)
def test_the_report_and_the_exit_status_must_both_be_good(run, key, report, then, status, reason):
    entry = run(f'echo "$REPORT" > out; {then}', report, **{key: "out"})
    assert (entry.status, entry.reason) == (status, reason)


def test_a_report_from_before_is_not_believed(run, tmp_path):
    (tmp_path / "out.xml").write_text(GOOD)
    assert run("true", junit="out.xml").reason == "It did not write out.xml."


def test_a_link_out_of_the_project_is_neither_removed_nor_read(tmp_path):
    (tmp_path / "other.xml").write_text(GOOD)
    (tmp_path / "project").mkdir()
    command = Command(name="unit", run=["ln", "-s", "..", "up"], junit="up/other.xml")

    for stage in ("cannot be read", "cannot be removed"):
        reason = run_command(command, tmp_path / "project", "hip").reason
        assert f"{stage}: it is a link that leads out of the project" in reason
    assert (tmp_path / "other.xml").exists()


def test_an_oversized_report_is_not_read(run, monkeypatch):
    monkeypatch.setattr(command_module, "MAX_REPORT_BYTES", 10)
    assert "larger than" in run('echo "$REPORT" > out', GOOD, junit="out").reason


def test_the_time_limit_keeps_the_output(run):
    entry = run("echo building; sleep 600", timeout=0.5)
    assert (entry.status, entry.output) == ("error", "building")
    assert entry.reason == "It was stopped at its time limit of 0.5 s."


def test_a_missing_program_is_named(tmp_path):
    entry = run_command(Command(name="unit", run=["./absent"]), tmp_path, "hip")
    assert entry.reason == "./absent cannot start: No such file or directory."


def test_only_a_gpu_gives_figures(run):
    script = 'echo "$REPORT" > out'
    assert run(script, TIMED, benchmark_json="out").benchmarks[0].seconds == 0.002
    on_cpu = run(script, TIMED, "emulator", benchmark_json="out")
    assert (on_cpu.benchmarks, on_cpu.seconds) == ((), None)


def test_the_command_sees_its_back_end_and_no_secret(run, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "secret")
    monkeypatch.setenv("DATA", "/data")
    entry = run('echo "$WAVEPORT_BACKEND $DATA $GITHUB_TOKEN"; false', pass_env=["DATA"])
    assert entry.output == "hip /data"
