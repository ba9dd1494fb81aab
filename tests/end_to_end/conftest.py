import contextlib
import hashlib
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import pytest

from tests.corpus import CACHE, CHECKOUT
from tests.end_to_end.served import Served
from tests.fake_github.fixtures import github
from tests.runner.standins import install_amd_smi

__all__ = ["github"]


@pytest.fixture
def server(github, tmp_path):
    with contextlib.closing(Served(github, tmp_path)) as served:
        try:
            served.start()
            yield served
        finally:
            print(served.log.read_text())  # pytest shows it only with a failure


@pytest.fixture
def gpu_tools(tmp_path):
    """A folder for PATH, whose amd-smi reports an MI300X."""
    install_amd_smi(tmp_path / "tools")
    return tmp_path / "tools"


@pytest.fixture(scope="session")
def offline_pip():
    """Settings under which pip finds the pinned dependencies, downloaded once, and no index."""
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
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PIP_COMPILE": "0"}
