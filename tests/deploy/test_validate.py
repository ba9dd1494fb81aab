import pytest

from tests.corpus import CHECKOUT
from tests.runner.projects import needs_gxx, project
from tests.toolchain import compile_for_amd

pytestmark = pytest.mark.compiler

__all__ = ["project"]

VALIDATE = CHECKOUT / "deploy/validate"


@needs_gxx
def test_its_kernels_are_right_at_both_widths(project):
    assert [entry["status"] for entry in project.run(str(VALIDATE)).values()] == ["passed"] * 2


def test_they_build_for_mi300x():
    assert compile_for_amd(VALIDATE / "kernels.cu") == ""
