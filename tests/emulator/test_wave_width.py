"""Each rule that predicts a wrong result, held against the emulator through a [[check]]."""

from pathlib import Path

import pytest

from waveport.config import Config
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.runner.session import run_project
from waveport.scan import scan
from waveport.trees.folder import FolderTree

pytestmark = pytest.mark.compiler

FOLDER = Path(__file__).parent / "wave_width"
KERNELS = ("broken", "fixed", "harmless")
# The reference, and the length of its result.
RULES = {
    "lane-mask-truncated": ("odd_before", 2048),
    "lane-index-mismatch": ("block_sums", 2),
    "warp-count-mismatch": ("block_sums", 2),
    "reduction-skips-lanes": ("block_sums", 2),
    "shuffle-no-width": ("first_of_row", 2048),
    "vote-spans-warps": ("row_has_small", 64),
    "warp-buffer-overrun": ("block_sums", 2),
}


@pytest.mark.parametrize("rule", RULES)
def test_only_the_broken_kernel_fails_and_only_at_wave_64(rule):
    reference, length = RULES[rule]
    check = {
        "name": rule,
        "source": f"{rule}.cu",
        "launch": "(kernel == 0 ? broken : kernel == 1 ? fixed : harmless)<<<2, 1024>>>(x, y)",
        "reference": f"references.py:{reference}",
        "cases": [{"kernel": number} for number in range(len(KERNELS))],
        "args": {
            "x": {"dtype": "int32", "shape": [2048], "fill": "integers", "low": 1, "high": 1000},
            "y": {"dtype": "int32", "shape": [length], "fill": "zeros", "out": True},
        },
    }

    (entry,) = run_project(FOLDER, Config(check=[check]), backend="emulator").checks

    assert len(entry.cases) == 6, entry
    wrong = [case for case in entry.cases if case.status != "passed"]
    assert [(case.name, case.wave, case.status) for case in wrong] == [("kernel=0", 64, "failed")]
    assert wrong[0].mismatches


@pytest.mark.parametrize("rule", RULES)
def test_the_scanner_blames_the_same_kernel(rule):
    project = Project(FolderTree(FOLDER), Policy())
    path = f"{rule}.cu"

    blamed = {
        (kernel.name, finding.rule)
        for finding in scan(project, [path]).findings
        for kernel in project.outline(path).functions
        if kernel.line <= finding.at.line <= kernel.end_line and finding.rule in RULES
    }

    assert blamed == {("broken", rule)}
