"""CPU time and memory of `waveport scan`.

    python -m tests.benchmarks.scan [--baseline COMMAND]

COMMAND is another scanner with the same `scan PATH --format json` interface. Rounds alternate
between the two, and the median is shown.
"""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.corpus import corpus

WAVEPORT = [str(Path(sys.executable).with_name("waveport"))]
ROUNDS = 5


def cost(command, folder):
    """CPU seconds, children included, and the largest process's peak memory in MB."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"{shlex.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(runs):
    rounds = [{name: cost(*run) for name, run in runs.items()} for _ in range(ROUNDS)]
    first = statistics.median(each[next(iter(runs))][0] for each in rounds)
    for name in runs:
        seconds = statistics.median(each[name][0] for each in rounds)
        memory = max(each[name][1] for each in rounds)
        print(f"{name:<44}{seconds:6.2f} s {seconds / first:6.2f}x {memory:5.0f} MB")
    print()


def scan(folder, *options, path=".", command=WAVEPORT):
    return [*command, "scan", path, "--format", "json", *options], folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=shlex.split)
    baseline = parser.parse_args().baseline
    with tempfile.TemporaryDirectory() as scratch:
        vllm = shutil.copytree(corpus("vllm"), Path(scratch, "vllm"))
        runs = {"baseline": scan(vllm, command=baseline)} if baseline else {}
        runs["vllm, one process"] = scan(vllm, "--jobs", "1")
        runs["vllm, every core"] = scan(vllm)
        runs["one file of it, with its headers"] = scan(
            vllm, path="csrc/moe/moe_align_sum_kernels.cu"
        )
        compare(runs)

        for copies in (1, 10):
            for copy in range(copies):
                shutil.copytree(corpus("deepspeed") / "csrc", Path(scratch, f"tree{copies}/{copy}"))
            source = (corpus("deepspeed") / "csrc/module_inject/fused_glu.cu").read_bytes()
            Path(scratch, f"file{copies}").mkdir()
            Path(scratch, f"file{copies}/k.cu").write_bytes(source * copies)
        for kind in ("tree", "file"):
            compare(
                {
                    f"deepspeed, a {kind} {copies} times": scan(
                        Path(scratch, f"{kind}{copies}"), "--jobs", "1"
                    )
                    for copies in (1, 10)
                }
            )


if __name__ == "__main__":
    main()
