import contextlib
import os

import pytest

from tests.end_to_end.served import Served
from tests.fake_github.fixtures import github
from tests.runner.standins import install_amd_smi
from tests.toolchain import hip_compiler
from tests.wheels import pinned_wheels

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
def container():
    """What a run needs in order to resemble the ROCm container, where nothing is to install."""
    compiler = hip_compiler()
    settings = {"ROCM_PATH": str(compiler.rocm), "HIPCXX": str(compiler.program)}
    return {"env": settings | {"WAVEPORT_CACHE_DIR": os.environ["WAVEPORT_CACHE_DIR"]}}


@pytest.fixture
def gpu_tools(tmp_path):
    """A folder for PATH, whose amd-smi reports an MI300X."""
    install_amd_smi(tmp_path / "tools")
    return tmp_path / "tools"


@pytest.fixture(scope="session")
def offline_pip():
    """Settings under which pip finds the pinned dependencies and no index."""
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(pinned_wheels()), "PIP_COMPILE": "0"}
