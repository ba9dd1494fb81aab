"""CPU time and memory of `waveport scan`.

    python -m tests.benchmarks.scan [--baseline COMMAND] [--rounds N] [--only-csrc]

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


def cost(command, folder):
    """CPU seconds, children included, and the largest process's peak memory in MB."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"{shlex.join(command)} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(runs, count):
    rounds = [{name: cost(*run) for name, run in runs.items()} for _ in range(count)]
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
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only-csrc", action="store_true")
    options = parser.parse_args()
    baseline = options.baseline
    with tempfile.TemporaryDirectory() as scratch:
        vllm = shutil.copytree(corpus("vllm"), Path(scratch, "vllm"))
        bare = shutil.copytree(vllm / "csrc", Path(scratch, "bare/csrc")).parent
        runs = {"baseline": scan(vllm, path="csrc", command=baseline)} if baseline else {}
        runs["vllm's csrc, one process"] = scan(vllm, "--jobs", "1", path="csrc")
        runs["the same without its build files"] = scan(bare, "--jobs", "1", path="csrc")
        if options.only_csrc:
            return compare(runs, options.rounds)
        runs["with them, on every core"] = scan(vllm, path="csrc")
        runs["one file of it, with its headers"] = scan(
            vllm, path="csrc/moe/moe_align_sum_kernels.cu"
        )
        compare(runs, options.rounds)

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
                },
                options.rounds,
            )
    return None


if __name__ == "__main__":
    main()
