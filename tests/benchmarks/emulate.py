"""Time and memory of `waveport emulate`, with an empty cache and then with a full one.

python -m tests.benchmarks.emulate [FOLDER COMMAND...]

Without arguments it runs the tests' Make project. CPU time above wall time shows that the widths
ran side by side.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

from tests.emulate.projects import FOLDER


def resident_bytes(process):
    total = 0
    with suppress(psutil.Error):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += member.memory_info().rss
    return total


def measure(name, folder, command, cache):
    words = [sys.executable, "-m", "waveport", "emulate", "--format=json", "--", *command]
    environment = os.environ | {"WAVEPORT_CACHE_DIR": cache}
    before, peak = os.times(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            words, cwd=folder, env=environment, stdout=output, stderr=subprocess.DEVNULL
        )
        while process.poll() is None:
            peak = max(peak, resident_bytes(process))
            time.sleep(0.2)
        output.seek(0)
        result = json.load(output)
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    compiled = sum(run["compiled"] for run in result["runs"])
    print(
        f"{name:6} {result['verdict']}: {compiled} compiled, {cpu:.1f} s of CPU,"
        f" {after.elapsed - before.elapsed:.1f} s in all, {peak / 2**20:.0f} MiB at most"
    )
    if result["verdict"] != "passed":
        print(result["reason"], result["runs"][-1]["output"], sep="\n")


if __name__ == "__main__":
    folder, *command = sys.argv[1:] or (FOLDER / "ops", "make", "test")
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first", "second"):
            measure(name, folder, command, cache)
