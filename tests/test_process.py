import os
import select

import pytest

from waveport.process import KEPT_OUTPUT_BYTES, run_limited, scrubbed_environment


def shell(script, folder=None, timeout=30):
    environment = scrubbed_environment()
    return run_limited(
        ["sh", "-c", script], timeout=timeout, environment=environment, folder=folder
    )


def test_both_streams_and_the_status_come_back():
    finished = shell(r"echo out; printf 'caf\351' >&2; exit 3")
    assert (finished.returncode, finished.output) == (3, "out\ncaf\ufffd")
    assert not finished.timed_out


@pytest.mark.parametrize(("then", "timed_out"), [("wait", True), ("exit", False)])
def test_no_child_outlives_the_command(tmp_path, then, timed_out):
    os.mkfifo(tmp_path / "alive")
    alive = os.open(tmp_path / "alive", os.O_RDONLY | os.O_NONBLOCK)

    script = f"exec 3> alive; trap '' TERM; sleep 600 & {then}"
    finished = shell(script, tmp_path, timeout=1 if timed_out else 30)

    assert finished.timed_out is timed_out
    assert select.select([alive], [], [], 10)[0]  # it closes when its last writer is gone
    assert os.read(alive, 1) == b""
    os.close(alive)


def test_closing_the_output_does_not_escape_the_limit():
    assert shell("exec >&- 2>&-; sleep 600", timeout=0.2).timed_out


def test_only_the_end_of_a_flood_is_kept():
    output = shell("yes | head -c 5000000; echo the end").output
    assert len(output) == KEPT_OUTPUT_BYTES
    assert output.endswith("y\nthe end\n")
    assert shell("yes", timeout=0.2).timed_out


def test_only_known_variables_get_through(monkeypatch):
    hidden = ["GITHUB_TOKEN", "GITHUB_OUTPUT", "ACTIONS_RUNTIME_URL", "DATABASE", "ROCM_API_KEY"]
    kept = ["HIP_VISIBLE_DEVICES", "LD_LIBRARY_PATH", "MODEL_DIR"]
    for name in hidden + kept:
        monkeypatch.setenv(name, "1")
    assert scrubbed_environment(["MODEL_DIR"]).keys() & {*hidden, *kept} == set(kept)
