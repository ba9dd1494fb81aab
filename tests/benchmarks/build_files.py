"""What evaluating the build files adds to a scan, and the findings that are left to read.

    python -m tests.benchmarks.build_files [FOLDER…]

Each finding is shown with whether AMD builds its file. With no folder, it takes vLLM.
"""

import argparse
import time
from pathlib import Path

from tests.corpus import corpus
from waveport.findings import Severity
from waveport.policy import Policy
from waveport.project.buildfiles.machine import Machine
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.folder import FolderTree


def timed(function, seconds):
    def call(*arguments):
        start = time.process_time()
        result = function(*arguments)
        seconds.append(time.process_time() - start)
        return result

    return call


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    evaluating = []
    Machine.evaluate = timed(Machine.evaluate, evaluating)
    for folder in parser.parse_args().folders or [corpus("vllm")]:
        evaluating.clear()
        start = time.process_time()
        project = Project(FolderTree(folder), Policy())
        findings = scan(project, project.gpu_files(project.tree.paths())).findings
        rest = time.process_time() - start - sum(evaluating)
        ruled_out = sum("taken for NVIDIA-only" in (each.demoted or "") for each in findings)
        print(
            f"{folder.name}: {rest:.1f} s, and {sum(evaluating) / rest:.0%} more for build files;"
            f" {ruled_out} findings are notes because AMD does not build their file"
        )
        for each in (each for each in findings if each.severity is not Severity.NOTE):
            built = project.built(each.at.path).answer
            print(f"  {built:8}{each.at.path}:{each.at.line} {each.rule}", flush=True)


if __name__ == "__main__":
    main()
