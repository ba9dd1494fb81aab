"""The build step on real projects, with no configuration: which sources get a verdict, how soon.

python -m tests.benchmarks.verdicts [--sample N] [--measure verdicts|missing|cores] [PROJECT…]

It needs `waveport toolchain install`, and PyTorch in the Python on PATH. Times are the compiler's
CPU seconds for both passes, less the precompiling, which is given apart.
"""

import argparse
import os
import random
import statistics
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from tests.corpus import PINS, corpus
from waveport.build import pairs
from waveport.build.compiling import Compiling
from waveport.build.recipe import why_nvidia_only
from waveport.build.sides import BuildSides
from waveport.config import Config
from waveport.project.built import Answer
from waveport.report.build.words import by_cause
from waveport.runner.session import run_project

PROJECTS = (
    *("deepspeed", "mamba-ssm", "causal-conv1d", "exllamav2", "gsplat"),
    *("llama-cpp-python", "vllm"),
)


def cpu_seconds():
    return sum(os.times()[:4])


def timed(function, into):
    def call(*arguments, **named):
        before = cpu_seconds()
        try:
            return function(*arguments, **named)
        finally:
            into.append(cpu_seconds() - before)

    return call


def sampled(size):
    reached = BuildSides.reached

    def some(sides, *arguments):
        paths = reached(sides, *arguments)
        random.Random(0).shuffle(paths)
        listed = [path for path in paths if sides.head.built(path).answer is Answer.YES]
        paths = listed or paths
        for_amd = (p for p in paths if not why_nvidia_only(sides.head.compilation(p), sides))
        return [path for _, path in zip(range(size), for_amd, strict=False)]

    return some


def sweep(root, size):
    precompiling, seconds = [], {}
    build_pair = pairs._pair

    def one(compiling, recipe, host):
        before = cpu_seconds() - sum(precompiling)
        pair = build_pair(compiling, recipe, host=host)
        seconds[recipe.path] = cpu_seconds() - sum(precompiling) - before
        said = pair.head.trouble or "".join(error.message for error in pair.head.errors[:1])
        print(f"{seconds[recipe.path]:7.1f} s  {recipe.path}  {said[:100]}", flush=True)
        return pair

    config = Config.model_validate({"build": {"timeout": 24 * 3600}})
    with mock.patch.object(BuildSides, "reached", sampled(size)):
        with (
            mock.patch.object(pairs, "_cores", return_value=1),  # so that each time is one file's
            mock.patch.object(pairs, "_pair", one),
            mock.patch.object(Compiling, "_precompile", timed(Compiling._precompile, precompiling)),
        ):
            build = run_project(root, config, backend="emulator").build
        before = cpu_seconds()
        run_project(root, config, backend="emulator")
        again = (cpu_seconds() - before) / max(1, len(build.files))
    print(root.name, dict(Counter(each.status for each in build.files)), build.reason)
    median = statistics.median(seconds.values() or [0])
    print(
        f"  median {median:.1f} s, unchanged {again:.2f} s, precompiling {sum(precompiling):.0f} s"
    )
    for each in build.files:
        if each.status == "not-built":
            print(f"  not built: {each.path}: {each.reason}")
    for first, *others in by_cause(build.errors) + by_cause(build.warnings):
        print(f"  {first.path}:{first.line} (+{len(others)}) [{first.rule}] {first.message}")


def without_torch(root):
    with mock.patch("waveport.build.invocation.find_torch", return_value=None):
        started = time.monotonic()
        build = run_project(root, Config(), backend="emulator").build
    print(f"{root.name} says in {time.monotonic() - started:.1f} s that it lacks", build.missing)


def on_every_core(root, size):
    """Give it an empty WAVEPORT_CACHE_DIR, and an idle machine."""
    with mock.patch.object(BuildSides, "reached", sampled(size)):
        before, started = cpu_seconds(), time.monotonic()
        run_project(root, Config(), backend="emulator")
    used = (cpu_seconds() - before) / (time.monotonic() - started)
    print(f"{root.name} keeps {used:.1f} of {pairs._cores()} cores busy")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("projects", nargs="*", default=PROJECTS)
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--measure", choices=["verdicts", "missing", "cores"], default="verdicts")
    options = parser.parse_args()
    for name in options.projects:
        folder = corpus(name) if name in PINS else Path(name).resolve()
        os.chdir(folder)
        if options.measure == "missing":
            without_torch(folder)
        else:
            (sweep if options.measure == "verdicts" else on_every_core)(folder, options.sample)
