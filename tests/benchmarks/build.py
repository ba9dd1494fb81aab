"""The build step's figures for DeepSpeed's kernels, against clang's own remarks.

python -m tests.benchmarks.build
"""

import tempfile
from pathlib import Path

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


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for target in ("gfx90a", "gfx942"):
            against_remarks(corpus("deepspeed"), Path(folder), target)
