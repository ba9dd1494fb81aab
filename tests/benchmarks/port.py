"""CPU time of porting, against that of scanning the same files.

    python -m tests.benchmarks.port

A port takes in the headers that a file includes, so the scan in this process is given them too.
"""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.scan import WAVEPORT, compare, scan
from tests.corpus import corpus
from waveport import scan as engine
from waveport.policy import Policy
from waveport.port.porting import port_files
from waveport.project.project import Project
from waveport.trees.folder import walk
from waveport.trees.tree import MemoryTree

FOLDERS = {
    "deepspeed": "csrc",
    "exllamav2": "exllamav2/exllamav2_ext",
    "llama-cpp-python": "vendor/llama.cpp/ggml/src/ggml-cuda",
    "vllm": "csrc",
}
FILES_EACH = 8
ROUNDS = 5  # taken in turn, as one file takes milliseconds and the load shifts


def seconds(job, *arguments):
    started = time.process_time()
    job(*arguments)
    return time.process_time() - started


def scan_files(tree, paths):
    engine.scan(Project(tree, Policy()), paths, named=set(paths))


def ratio(tree, path):
    paths = [file.source for file in port_files(tree, Policy(), [path]).files]
    rounds = [
        (seconds(port_files, tree, Policy(), [path]), seconds(scan_files, tree, paths))
        for _ in range(ROUNDS)
    ]
    port, scan = map(min, zip(*rounds, strict=True))
    return port / scan


def in_this_process(project, root):
    contents = {path: (root / path).read_bytes() for path in walk(root)}
    sources = sorted(path for path in contents if path.endswith(".cu"))
    sample = sources[:: max(1, len(sources) // FILES_EACH)][:FILES_EACH]
    whole = MemoryTree(contents)
    for how, ratios in {
        "alone": [ratio(MemoryTree({path: contents[path]}), path) for path in sample],
        "with headers": [ratio(whole, path) for path in sample],
    }.items():
        name = f"{project}, {len(sample)} files, {how}"
        over = " ".join(path for path, each in zip(sample, ratios, strict=True) if each > 3)
        print(f"{name:<44}median {statistics.median(ratios):.2f}x, most {max(ratios):.2f}x  {over}")


def from_the_command_line(project, root):
    """Of the largest file, which start-up flatters least. The scan is of that file only."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(root, Path(scratch, "source"))
        path = str(max(folder.rglob("*.cu"), key=lambda path: path.stat().st_size))
        port = [*WAVEPORT, "port", path, "--output", f"{scratch}/ported"]
        runs = {"scan": scan(folder, path=path), "port": (port, folder)}
        compare({f"{project}, {name} {Path(path).name}": run for name, run in runs.items()})


def main():
    for measure in (in_this_process, from_the_command_line):
        for project, folder in FOLDERS.items():
            measure(project, corpus(project) / folder)
        print()


if __name__ == "__main__":
    main()
