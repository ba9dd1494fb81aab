from types import SimpleNamespace

from waveport.checks.sources import Checkout
from waveport.policy import Policy
from waveport.verify.builds import Builds
from waveport.verify.candidate import Candidate
from waveport.verify.evidence import not_run
from waveport.verify.project_build import ProjectBuild


def test_a_build_that_is_stopped_is_not_said_to_be_broken(tmp_path):
    (tmp_path / "Makefile").write_text("all:\n\tsleep 600\n")
    base = Checkout.at(tmp_path, Policy())
    candidate = Candidate({}, [], builds=[ProjectBuild("make", "Makefile")])
    compilers = None, SimpleNamespace(program=tmp_path / "nvcc")
    evidence = Builds(base, candidate, base.project, compilers, 1, print).for_nvidia()
    assert evidence == not_run("Makefile had not finished after 1 s (build.timeout).")
