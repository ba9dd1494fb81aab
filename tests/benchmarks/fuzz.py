"""Fuzzes the preprocessor, the constant evaluator and the rules. Needs `pip install atheris`.

    python -m tests.benchmarks.fuzz -max_total_time=300

Any input must give findings, or a skip for one of the limits.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["waveport"]):
    from waveport.policy import Policy
    from waveport.project.project import Project
    from waveport.scan import SCANNER_FAULT, scan
    from waveport.trees.tree import MemoryTree

RULE_TESTS = Path(__file__).parents[1] / "rules"
WRAPPERS = (
    b"%s",
    b"#define A(x, ...) x ## __VA_ARGS__\n#if %s\nint a;\n#endif\n",
    b"constexpr int N = %s;\n__global__ void k() { __shared__ int a[N][N]; __shfl_sync(N, 0, N); }",
)


def scan_one(data):
    for wrapper in WRAPPERS:
        result = scan(Project(MemoryTree({"k.hip": wrapper % data}), Policy()), ["k.hip"])
        assert not [skipped for skipped in result.skipped if SCANNER_FAULT in skipped.reason]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as seeds:
        shutil.copytree(RULE_TESTS / "cases", seeds, dirs_exist_ok=True)
        for number, form in enumerate((RULE_TESTS / "forms.txt").read_text().split("\n== ")):
            Path(seeds, str(number)).write_text(form.partition("\n")[2])
        atheris.Setup([*sys.argv, "-timeout=30", "-max_len=1200", seeds], scan_one)
        atheris.Fuzz()
