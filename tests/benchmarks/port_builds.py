"""How many real CUDA files build for both vendors after `waveport port --single-source`.

    python -m tests.benchmarks.port_builds [--count 40] [--seed 0] [--quick] [PART ...]

A file counts if neither it nor the project's headers that it includes speak of AMD or hold
matrix-core code. Vendored code, and all but one of a template's instantiation files, are left out.
Each is ported alone, and goes through the gate's AMD build, with the compiler's fixes. nvcc
compiles it unless the project's text, as NVIDIA's preprocessor leaves it, is the same as before.
Each PART picks the files of the sample whose names hold it. With --quick, clang makes only the
device's pass, and does not optimise.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from tests.corpus import PINS, corpus
from tests.emulate.projects import torch_python
from tests.toolchain import cuda_compiler, hip_compiler
from waveport.build.invocation import Planner
from waveport.checks.sources import Checkout
from waveport.policy import Policy
from waveport.port.amending import candidate_of
from waveport.port.checking import with_compilers_help
from waveport.port.porting import port_files
from waveport.port.result import Style
from waveport.project.project import Project
from waveport.trees.folder import FolderTree, walk
from waveport.vendors.macros import A100, nvcc_macros
from waveport.verify import builds
from waveport.verify.candidate import Candidate, copy_of
from waveport.verify.evidence import Outcome
from waveport.verify.gate import verify
from waveport.verify.nvcc import project_flags

AMD = re.compile(rb"(?i)hip_|_hip|rocm|__AMD")
MATRIX_CORES = re.compile(rb"wmma|\bmma[._]|cutlass|cute/|ldmatrix")
VENDORED = re.compile(r"third_party|cutlass/|template-instances")


def candidates(project):
    instantiated = set()
    for path in sorted(project.tree.paths()):
        if not path.endswith(".cu") or VENDORED.search(path):
            continue
        stem = re.sub(r"\d+|[bf]p?16", "", path)
        if stem in instantiated:
            continue
        instantiated.add(stem)
        own = (each for each in project.includes.reached_by([path]) if not VENDORED.search(each))
        text = b"".join(map(project.files.content_or_empty, own))
        if not AMD.search(text) and not MATRIX_CORES.search(text):
            yield path


def as_nvidia_sees(base, path, edits):
    """Both passes, with every header from outside the project empty."""
    compilation, texts = base.project.compilation(path), []
    with copy_of(base, [path, *compilation.headers], edits) as copy:
        for macros in (nvcc_macros(), nvcc_macros(A100)):
            command = ["g++", "-xc++", "-nostdinc", *project_flags(compilation, Path()), path]
            command += (f"-D{name}={value}" for name, value in macros.items())
            with tempfile.TemporaryDirectory() as empty:
                command += "-w", f"-idirafter{empty}"
                named = subprocess.check_output([*command, "-M", "-MG"], cwd=copy, text=True)
                for name in named.replace("\\\n", " ").split()[1:]:
                    if not (copy / name).exists():
                        Path(empty, name).parent.mkdir(parents=True, exist_ok=True)
                        Path(empty, name).write_text(f"included {name}\n")
                options = "-E", "-P", "-D__LINE__=0"
                texts.append(subprocess.check_output([*command, *options], cwd=copy).split())
    return texts


def outcomes(base, path, nvcc):
    project = base.project

    def make(missed):
        return port_files(
            project.tree, project.policy, [path], style=Style.SINGLE_SOURCE, missed=missed
        )

    def gate(port):
        edits = candidate_of(port).edits
        return verify(base, Candidate(edits, [path], needs_no_translator=port.translates))

    port, verification = with_compilers_help(make, gate)
    amd = verification.amd_build
    if as_nvidia_sees(base, path, {}) == as_nvidia_sees(base, path, port.written):
        nvidia = "same text"
    else:
        os.environ["CUDACXX"] = nvcc
        nvidia = gate(port).nvidia_build.outcome
        os.environ["CUDACXX"] = "absent"
    errors = (f"{e.trail[:1]} {e.message}" for e in amd.errors[:3])
    return amd.outcome, nvidia, "" if amd.outcome is Outcome.PASSED else [amd.detail, *errors]


def spare_clang():
    builds.build_source = partial(builds.build_source, host=False)
    stated = Planner._project_flags
    Planner._project_flags = lambda *arguments: [
        *(flag for flag in stated(*arguments) if not flag.startswith("-O")),
        "-O0",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[""])
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    if options.quick:
        spare_clang()
    nvcc = str(cuda_compiler().program)
    # Without nvcc, the gate excuses no file that fails for AMD as broken anyway.
    os.environ |= {"ROCM_PATH": str(hip_compiler().rocm), "CUDACXX": "absent"}
    os.environ["PATH"] = f"{torch_python().parent}:{os.environ['PATH']}"
    every = []
    for name in PINS:
        root = corpus(name)
        base = Checkout(root, root, Project(FolderTree(root, set(walk(root))), Policy()))
        every += ((f"{name}: {path}", base, path) for path in candidates(base.project))
    sample = random.Random(options.seed).sample(every, min(options.count, len(every)))
    print(f"{len(sample)} of {len(every)} files")
    tally = Counter()
    for name, base, path in sorted(sample, key=lambda each: each[0]):
        if any(part in name for part in options.parts):
            amd, nvidia, why = outcomes(base, path, nvcc)
            print(f"{name}: AMD {amd}, NVIDIA {nvidia}", *why, sep="\n    ", flush=True)
            tally.update((f"AMD {amd}", f"NVIDIA {nvidia}"))
    print(*(f"{count:5}  {kind}" for kind, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
