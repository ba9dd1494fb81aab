"""The wheels of the pinned dependencies, downloaded once for the installation tests."""

import contextlib
import hashlib
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.corpus import CACHE, CHECKOUT


def pinned_wheels() -> Path:
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())
    wanted = project["build-system"]["requires"] + project["project"]["dependencies"]
    pins = CHECKOUT / "deploy" / "constraints.txt"
    key = hashlib.sha256(f"{wanted}{pins.read_text()}{sys.version}".encode()).hexdigest()
    wheels = CACHE / "wheels" / key[:16]
    if not wheels.exists():
        wheels.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=wheels.parent) as scratch:
            fetched = Path(scratch, "wheels")
            options = ["--quiet", "--constraint", pins, "--wheel-dir", fetched]
            subprocess.run([sys.executable, "-m", "pip", "wheel", *options, *wanted], check=True)
            with contextlib.suppress(OSError):  # another test process was first
                fetched.rename(wheels)
    return wheels


if __name__ == "__main__":
    print(pinned_wheels())
