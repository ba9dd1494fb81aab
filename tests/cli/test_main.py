import subprocess
import sys
from pathlib import Path

import pytest

FULL = Path("/dev/full")


@pytest.mark.slow
@pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["rules"], ["scan", "--format", "json"]])
def test_output_that_cannot_be_written_is_one_line_and_status_2(tmp_path, arguments):
    (tmp_path / "k.cu").write_text("__global__ void k() {}\n")

    with FULL.open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "waveport", *arguments],
            cwd=tmp_path,
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )

    assert (done.returncode, done.stderr) == (2, "waveport: No space left on device\n")
