import json
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from tests.runner.standins import hide_real_gpus, install_amd_smi

WAVEPORT = Path(sys.executable).with_name("waveport")
UNIT = """
[[command]]
name = "unit"
run = ["sh", "-c", "echo '<testsuite><testcase name=\\"a\\"/></testsuite>' > out.xml"]
junit = "out.xml"
"""
FAILING = '[[command]]\nname = "lint"\nrun = ["sh", "-c", "echo noise; exit 1"]\n'
ON_GPU = '[[command]]\nname = "wide"\nrun = ["true"]\nneeds_gpu = true\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    hide_real_gpus(tmp_path / "bin", monkeypatch)
    (tmp_path / "project/src").mkdir(parents=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "project"


def run(project, config, *arguments, path="project"):
    (project / "waveport.toml").write_text(config)
    command = [WAVEPORT, "run", path, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def statuses(done):
    return {entry["name"]: entry["status"] for entry in json.loads(done.stdout)["checks"]}


def test_a_run_on_the_gpu_is_recorded(project, tmp_path):
    install_amd_smi(tmp_path / "bin")
    flags = ["--job=j1", "--sha=abc", "--output=out/result.json", "--summary=summary.md"]

    done = run(project, UNIT + ON_GPU, *flags, path="project/src")

    result = json.loads((tmp_path / "out/result.json").read_text())
    assert done.returncode == 0
    assert [result[key] for key in ("version", "job", "sha", "backend")] == [1, "j1", "abc", "hip"]
    assert result["device"]["architecture"] == "gfx942"
    for shown in (done.stdout, (tmp_path / "summary.md").read_text()):
        assert "2 checks passed on AMD Instinct MI300X" in shown


def test_one_failure_fails_the_run_and_the_rest_still_runs(project):
    done = run(project, FAILING + UNIT + ON_GPU, "--format", "json")
    assert done.returncode == 1
    assert statuses(done) == {"lint": "failed", "unit": "passed", "wide": "skipped"}
    assert json.loads(done.stdout)["backend"] == "emulator"


def test_json_is_utf8_in_any_locale(project, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    done = run(project, UNIT.replace('"unit"', '"café\u00a0🚀"'), "--format", "json")
    assert statuses(done) == {"café\u00a0🚀": "passed"}


def test_a_configuration_above_the_repository_is_not_run(project):
    (project / "src/.git").mkdir()
    assert statuses(run(project, FAILING, "--format", "json", path="project/src")) == {}


def test_hip_without_a_gpu_runs_nothing(project):
    done = run(project, UNIT, "--backend", "hip", "--format", "json")
    assert (done.returncode, statuses(done)) == (1, {"unit": "error"})
    assert json.loads(done.stdout)["error"].startswith("No AMD GPU was found")
    assert not (project / "out.xml").exists()


def test_running_no_test_fails_only_where_a_gpu_was_asked_for(project, tmp_path):
    done = run(project, UNIT + "needs_gpu = true")
    assert (done.returncode, "No test ran" in done.stdout) == (0, True)
    install_amd_smi(tmp_path / "bin")
    assert run(project, "", "--backend", "hip").returncode == 1


@pytest.mark.parametrize(
    ("config", "arguments", "path", "named"),
    [
        (UNIT + "timeout = 'soon'", [], "project", "command[0].timeout"),
        ("[[command", [], "project", "not valid TOML"),
        (UNIT, [], "absent", "absent"),
        (UNIT, ["--base", "no-such-branch"], "project", "git"),
    ],
    ids=["key", "syntax", "path", "base"],
)
def test_bad_input_is_named_and_still_leaves_a_result(project, config, arguments, path, named):
    done = run(project, config, *arguments, "--output=result.json", path=path)
    assert (done.returncode, done.stdout) == (2, "")
    assert named in done.stderr
    assert named in json.loads(Path("result.json").read_text())["error"]


def test_a_cancelled_run_ends_its_command_and_leaves_no_pass(project):
    os.mkfifo(project / "alive")
    alive = os.open(project / "alive", os.O_RDONLY | os.O_NONBLOCK)
    hangs = '[[command]]\nname = "x"\nrun = ["sh", "-c", "exec > alive; echo; sleep 60"]'
    (project / "waveport.toml").write_text(hangs)

    with subprocess.Popen([WAVEPORT, "run", "project", "--output=result.json"]) as process:
        assert select.select([alive], [], [], 30)[0]
        assert os.read(alive, 1) == b"\n"
        process.terminate()

    assert select.select([alive], [], [], 10)[0]
    assert (process.returncode, os.read(alive, 1)) == (143, b"")
    assert "stopped" in json.loads(Path("result.json").read_text())["error"]
    os.close(alive)
