"""How many real CUDA files build for gfx942 after `waveport port`.

    python -m tests.benchmarks.port_builds [--wider] [PROJECT ...]

A file counts if nvcc builds it for sm_80, and if neither it nor the project's headers that this
build reads hold PTX, matrix-core code or a vendor library. With --wider, files with PTX in their
headers alone are tried too, and counted apart. Each is ported alone, and built with no macro set.
Both compilers generate code without optimising it. Their answers are cached by what they read.
"""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tests.corpus import CACHE, PINS, corpus
from tests.toolchain import cuda_compiler, hip_compiler
from waveport.policy import Policy
from waveport.port.porting import output_path, port_files
from waveport.trees.folder import FolderTree, walk
from waveport.vendors.libraries import library_of_header

# Where each project's own build looks for headers, besides the folder of the file.
INCLUDES = {
    "cupy": ["cupy/_core/include"],
    "deepspeed": [
        "csrc/includes",
        "csrc/transformer/inference/includes",
        "deepspeed/inference/v2/kernels/includes",
        "deepspeed/inference/v2/kernels/ragged_ops/includes",
        "deepspeed/inference/v2/kernels/ragged_ops/ragged_helpers",
        "csrc/fp_quantizer/includes",
        "csrc/spatial/includes",
        "deepspeed/inference/v2/ragged/includes",
    ],
    "gsplat": ["gsplat/cuda/include", "gsplat/cuda/csrc/third_party/glm"],
    "llama-cpp-python": ["vendor/llama.cpp/ggml/include", "vendor/llama.cpp/ggml/src"],
    "vllm": ["csrc"],
}
FRAMEWORKS = ("torch/", "ATen/", "c10/", "Python.h", "pybind11/")
NVIDIA_MACROS = ["-D__CUDACC__", "-D__NVCC__", "-D__CUDA_ARCH__=800", "-DCUDART_VERSION=13000"]
PTX = re.compile(r'\b(?:asm|__asm__)\b[\s\w]*\(\s*"[^"]')
MATRIX_CORES = re.compile(r"\bwmma\s*::")
COUNTS, PTX_IN_HEADERS = "counts", "has PTX in its headers alone"
ANSWERS = CACHE / "port-builds"


def errors_of(command):
    """Without a time limit, as one file of templates can take minutes."""
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run([*command, "-o", "k"], cwd=scratch, capture_output=True)
    return (done.stderr + done.stdout).decode(errors="replace") if done.returncode else ""


def compile_for_nvidia(source, flags):
    return errors_of([*cuda_compiler().command(source, "sm_80"), *flags, "--ptx", "-Ofc=max"])


def compile_for_amd(source, flags):
    command = hip_compiler().command(source, "gfx942", source.parent)
    return errors_of([*command, *flags, "--cuda-device-only", "-O0", "-c"])


def preprocessed(source, flags, *options):
    """The project's own text alone: with no system headers, an absent one is only listed."""
    command = ["g++", "-xc++", "-nostdinc", f"-idirafter{source.parent}", *NVIDIA_MACROS]
    command += [*flags, *options, source]
    return subprocess.run(command, capture_output=True, encoding="latin-1").stdout


def kind_of(source, flags, wider):
    """Whether the file counts or why not, and the project's files that it reads."""
    if "cutlass" in source.parts:  # a vendored copy
        return "uses a vendor library", []
    named = preprocessed(source, flags, "-M", "-MG").replace("\\\n", " ").split()[1:]
    own = [Path(name).resolve() for name in named if name.startswith("/")]
    absent = [name for name in named if not name.startswith("/")]
    if any(map(library_of_header, absent)):
        return "uses a vendor library", own
    if any(name.startswith(FRAMEWORKS) for name in absent):
        return "needs PyTorch or Python, so nvcc alone does not build it", own
    with tempfile.TemporaryDirectory() as empty:
        for name in absent:
            if ".." not in name:
                Path(empty, name).parent.mkdir(parents=True, exist_ok=True)
                Path(empty, name).touch()
        text = preprocessed(source, flags, "-E", "-P", f"-idirafter{empty}")
    written = source.read_text(encoding="latin-1")
    if MATRIX_CORES.search(text) or "mma.h" in absent:
        return "holds matrix-core code", own
    if PTX.search(text) and (not wider or PTX.search(written)):
        return "holds PTX", own
    if cached(compile_for_nvidia, source, [*flags, "--expt-relaxed-constexpr"], own):
        return "nvcc does not build it", own
    return PTX_IN_HEADERS if PTX.search(text) else COUNTS, own


def cached(compiler, source, flags, inputs):
    digest = hashlib.sha256(f"{compiler.__name__} {source.name}".encode())
    for content in sorted(path.read_bytes() for path in inputs):
        digest.update(content)
    answer = ANSWERS / digest.hexdigest()
    if not answer.exists():
        ANSWERS.mkdir(parents=True, exist_ok=True)
        answer.write_text(json.dumps(compiler(source, flags=flags)))
    return json.loads(answer.read_text())


def errors_after_port(tree, root, source, folders, read):
    result = port_files(tree, Policy(), [source.relative_to(root).as_posix()])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = {path.relative_to(root): path.read_bytes() for path in read}
        files |= {Path(file.path): file.content for file in result.files}
        for path, content in files.items():
            (scratch / path).parent.mkdir(parents=True, exist_ok=True)
            (scratch / path).write_bytes(content)
        ported = scratch / output_path(source.relative_to(root).as_posix())
        flags = [f"-I{scratch / folder}" for folder in folders]
        return cached(compile_for_amd, ported, flags, [scratch / path for path in files])


def nearest_first(folders, source):
    """A project may hold two headers of one name, each for the sources near it."""
    return sorted(folders, key=lambda folder: -len(os.path.commonpath([folder, source])))


def first_error(errors):
    found = re.search(r"([^/\s]+:\d+):\d+: (?:fatal )?error: (.*)", errors)
    return f"{found[1]}: {found[2]}" if found else errors.strip().splitlines()[0]


def main():
    if not shutil.which("g++"):
        raise SystemExit("g++ is not installed")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*")
    parser.add_argument("--wider", action="store_true")
    options = parser.parse_args()
    tally = Counter()
    for project in options.projects or PINS:
        root = corpus(project)
        tree = FolderTree(root, set(walk(root)))
        for source in sorted(root.rglob("*.cu")):
            folders = nearest_first(INCLUDES.get(project, []), source.relative_to(root))
            kind, read = kind_of(
                source, [f"-I{root / folder}" for folder in folders], options.wider
            )
            if kind in (COUNTS, PTX_IN_HEADERS):
                errors = errors_after_port(tree, root, source, folders, read)
                outcome = first_error(errors) if errors else "builds"
                print(f"{project}: {source.relative_to(root)} ({kind}): {outcome}", flush=True)
                kind += ", and fails" if errors else ", and builds"
            tally[kind] += 1
    print()
    for kind, count in sorted(tally.items()):
        print(f"{count:5}  {kind}")


if __name__ == "__main__":
    main()
