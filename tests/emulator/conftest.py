import shutil

import pytest


@pytest.fixture(scope="session", autouse=True)
def gxx():
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")
