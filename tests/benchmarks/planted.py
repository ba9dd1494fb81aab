"""Whether a bug that is planted in a file that AMD builds draws a finding.

    python -m tests.benchmarks.planted [--files N] [FOLDER…]

In each project it samples GPU files that are not ruled out for AMD, and puts a line of PTX into one
device function of each: unlike a fault of lanes, that is a bug however the kernel is launched.
Functions in a macro, or in a branch of `#if` that names a vendor or an architecture, are passed
over. With no folder, it takes the corpora that ship for AMD.
"""

import argparse
import random
import re
from pathlib import Path

from tests.corpus import corpus
from waveport.cpp.text import mask
from waveport.findings import Severity
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.folder import FolderTree
from waveport.trees.tree import OverlayTree

CORPORA = ("vllm", "deepspeed", "llama-cpp-python", "mamba-ssm", "causal-conv1d", "cupy")
BUG = ' asm volatile("membar.gl;");'
FUNCTION = re.compile(
    r"(?:__global__|__device__|_GPU_DEVICE)\b[^;{}#\\]{0,1500}\)\s*\{(?![^\n]*\\\r?\n)"
)
DIRECTIVE = re.compile(r"(?m)^[ \t]*#[ \t]*(if|el|endif)(.*)")
VENDOR = re.compile(r"(?i)_cuda|cuda\w*_version|hip|rocm|amd|nv|gfx|musa|sycl|_available|\b0\b")


def is_under_a_vendor_test(code, offset):
    around = []
    for kind, test in DIRECTIVE.findall(code, 0, offset):
        is_include_guard = test.startswith("ndef") and re.search(r"_(H|CUH|HPP)_*\s*$", test)
        is_of_vendor = bool(VENDOR.search(test)) and not is_include_guard
        if kind == "if":
            around.append(is_of_vendor)
        elif around and kind == "el":
            around[-1] |= is_of_vendor
        elif around:
            around.pop()
    return any(around)


def plant(project, count):
    """The edited files, and the line of each bug."""
    chance, edits, lines = random.Random(1), {}, {}
    paths = project.gpu_files(project.tree.paths())
    for path in chance.sample(paths, len(paths)):
        text = project.files.content_or_empty(path).decode("latin-1")
        code = mask(text)
        ends = [m.end() for m in FUNCTION.finditer(code)]
        ends = [end for end in ends if not is_under_a_vendor_test(code, end)]
        if ends and not project.nvidia_only(path):
            end = chance.choice(ends)
            edits[path] = (text[:end] + BUG + text[end:]).encode("latin-1")
            lines[path] = text.count("\n", 0, end) + 1
        if len(edits) == count:
            break
    return edits, lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=6)
    parser.add_argument("folders", type=Path, nargs="*")
    options = parser.parse_args()
    planted = missed = 0
    for folder in options.folders or map(corpus, CORPORA):
        project = Project(FolderTree(folder), Policy())
        edits, lines = plant(project, options.files)
        result = scan(Project(OverlayTree(project.tree, edits), Policy(), like=project), edits)
        for path, line in lines.items():
            found = [f for f in result.findings if (f.at.path, f.at.line) == (path, line)]
            planted += 1
            if all(finding.severity is Severity.NOTE for finding in found):
                missed += 1
                why = [f.demoted for f in found] + [s for s in result.skipped if s.path == path]
                print(f"{folder.name}/{path}:{line}: missed", *why[:1], flush=True)
    print(f"{planted - missed} of {planted} found")


if __name__ == "__main__":
    main()
