"""The `github` fixture. Import it in a conftest.py."""

import pytest

from tests.fake_github.github import FakeGitHub


@pytest.fixture
def github(tmp_path_factory):
    with FakeGitHub(tmp_path_factory.mktemp("github")) as fake:
        yield fake
    assert not fake.violations, "\n".join(fake.violations)
