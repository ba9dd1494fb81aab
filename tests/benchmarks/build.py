"""The build step on DeepSpeed: what it says with no configuration, and its figures against clang's.

python -m tests.benchmarks.build
"""

import json
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.scan import WAVEPORT
from tests.codeobject.kernels import run
from tests.codeobject.test_occupancy import REAL_SOURCES, REMARKS, assert_equal_to_remarks
from tests.corpus import corpus
from tests.toolchain import hip_compiler

INFERENCE = ("gelu", "relu", "rms_norm", "apply_rotary_pos_emb")
SOURCES = (*REAL_SOURCES, *(f"csrc/transformer/inference/csrc/{name}.cu" for name in INFERENCE))


def against_remarks(root, scratch, target):
    kernels = 0
    for source in SOURCES:
        command = hip_compiler().command(root / source, target, scratch)
        folders = [f"-I{root}/csrc/{each}includes" for each in ("", "transformer/inference/")]
        flags = ["-O3", "-c", "-o", scratch / "k", "-DROCM_WAVEFRONT_SIZE=64", *folders]
        said = run(*command, *REMARKS, *flags).stderr
        kernels += len(assert_equal_to_remarks((scratch / "k").read_bytes(), said))
    print(f"{target}: {kernels} kernels equal the remarks", flush=True)


def unconfigured(root, scratch):
    for folder in ("csrc", "op_builder"):
        shutil.copytree(root / folder, scratch / "project" / folder)
    before = sum(os.times()[2:4])
    done = subprocess.run(
        [*WAVEPORT, "run", "--backend=emulator", "--format=json", scratch / "project"],
        env=os.environ | {"ROCM_PATH": str(hip_compiler().rocm)},
        capture_output=True,
    )
    build = json.loads(done.stdout)["build"]
    print(f"{len(build['errors'])} errors, in {sum(os.times()[2:4]) - before:.0f} CPU seconds")
    said = Counter(each["reason"][:70] or each["status"] for each in build["files"])
    for reason, count in said.most_common():
        print(f"{count:4} {reason}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for target in ("gfx90a", "gfx942"):
            against_remarks(corpus("deepspeed"), Path(folder), target)
        unconfigured(corpus("deepspeed"), Path(folder))
