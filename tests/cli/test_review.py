import json
import sys

import pytest

from tests.emulate.projects import FOLDER, WAVE_BUG
from tests.review.changes import NARROW_BALLOT, SHUFFLE, kernel

FAILING = f"""
[[command]]
name = "unit"
run = {json.dumps([sys.executable, "-c", "raise SystemExit(3)"])}
"""


def test_comments_then_summary_then_checks(waveport):
    files = {"a/k.cu": NARROW_BALLOT, "a/waveport.toml": FAILING, "b/k.cu": NARROW_BALLOT}
    outcome = waveport("review", "a", files=files)
    parts = "--> a/k.cu:", "Summary: 1 new finding", "no language model is configured", "unit"
    positions = [outcome.out.index(part) for part in parts]
    assert (outcome.status, positions) == (0, sorted(positions))
    assert "b/k.cu" not in outcome.out


def test_it_fails_only_when_fail_on_is_passed(waveport):
    files = {"k.cu": NARROW_BALLOT, "waveport.toml": "fail_on = 'high'"}
    assert waveport("review", files=files).status == 0
    assert waveport("review", "--fail-on", "high").status == 1
    assert waveport("review", "--fail-on", "high", files={"k.cu": kernel("k")}).status == 0
    assert waveport("review", "--fail-on", "high", files={"waveport.toml": FAILING}).status == 1


def test_with_a_base_only_the_change_is_judged(waveport, checkout):
    checkout.commit({"k.cu": NARROW_BALLOT, "waveport.toml": FAILING})
    files = {"k.cu": NARROW_BALLOT + kernel("fresh", SHUFFLE), "waveport.toml": ""}
    out = waveport("review", "--base", "main", files=files).out
    assert ("sync-mask-32bit" in out, "lane-mask-truncated" in out) == (True, False)
    assert "unit (removed)" in out


@pytest.mark.compiler
def test_infer_runs_the_kernels_under_the_path_with_no_configuration(waveport, monkeypatch):
    monkeypatch.setenv("ROCM_PATH", "/absent")  # a build's report names every changed kernel
    source = (FOLDER / "ops/src/sum.cu").read_text().replace(*WAVE_BUG)
    files = {"a/sum.cu": source, "a/ops.h": "", "b/k.cu": kernel("elsewhere")}
    out = waveport("review", "a", "--infer", files=files).out
    assert "in CPU emulation (not a GPU result): 1 differs" in out
    assert "elsewhere" not in out
