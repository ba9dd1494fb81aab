"""Small projects, and the command run on them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.toolchain import CACHE

FOLDER = Path(__file__).with_name("samples")
# The classic: a reduction that starts at half of NVIDIA's warp.
WAVE_BUG = ("offset = warpSize / 2", "offset = 16")


def copy_of(name, folder):
    return Path(shutil.copytree(FOLDER / name, folder / name))


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def snapshot_of(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def emulate(root, *command, flags=()):
    """The JSON, with the exit status under "status"."""
    words = [sys.executable, "-m", "waveport", "emulate", "--format=json", *flags, "--", *command]
    done = subprocess.run(list(map(str, words)), cwd=root, capture_output=True, text=True)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    return json.loads(done.stdout) | {"status": done.returncode}


def outcomes(run):
    return {test["name"].rpartition("::")[2]: test["status"] for test in run["tests"]}


def torch_python():
    if not (CACHE / "torch/pins").exists():
        pytest.skip("it needs a Python with torch: run .ci/install-torch")
    return CACHE.resolve() / "torch/bin/python"
