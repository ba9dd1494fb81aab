import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.toolchain import compile_for_nvidia, hip_compiler

pytestmark = pytest.mark.compiler

EXAMPLE = Path(__file__).parents[2] / "deploy/example"


@pytest.mark.parametrize("name", ["quantize.cu", "test_quantize.cu"])
def test_it_builds_for_nvidia(name):
    assert compile_for_nvidia(EXAMPLE / name) == ""


def test_its_command_builds_for_mi300x_and_starts(tmp_path):
    compiler = hip_compiler()
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    hipcc = [
        str(compiler.program),
        f"--rocm-path={compiler.rocm}",
        "--offload-arch=gfx942",
        "-xhip",
    ]
    settings = [f"COMPILE={shlex.join(hipcc)}", f"LDLIBS={shlex.join(compiler.link_flags())}"]

    done = subprocess.run(["make", "test", *settings], cwd=tmp_path, capture_output=True, text=True)

    assert (tmp_path / "build/test_quantize").exists(), done.stderr
    last_line = done.stdout.splitlines()[-1]
    assert "values are wrong" in last_line or "device" in last_line.lower()
