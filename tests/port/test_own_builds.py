"""What the gate says of a project's own build. No compiler is needed."""

from types import SimpleNamespace

from waveport.checks.sources import Checkout
from waveport.policy import Policy
from waveport.verify.builds import Builds
from waveport.verify.candidate import Candidate, copy_of
from waveport.verify.evidence import not_run
from waveport.verify.project_build import ProjectBuild


def made(folder, recipe, seconds=60):
    (folder / "Makefile").write_text(f"all:\n\t{recipe}\n")
    base = Checkout.at(folder, Policy())
    candidate = Candidate({}, [], builds=[ProjectBuild("make", "Makefile")])
    compilers = None, SimpleNamespace(program=folder / "nvcc")
    return Builds(base, candidate, base.project, compilers, seconds, print).for_nvidia()


def test_a_build_that_is_stopped_is_not_said_to_be_broken(tmp_path):
    said = "Makefile had not finished after 1 s (build.timeout)."
    assert made(tmp_path, "sleep 600", seconds=1) == not_run(said)


def test_a_build_that_leaves_the_gpu_code_out_is_no_pass(tmp_path):
    assert made(tmp_path, "touch k.cu").detail == "Makefile builds it with nvcc."
    said = "Makefile ends without compiling any GPU code with nvcc."
    assert made(tmp_path, "touch cpu.c") == not_run(said)


def test_links_lead_to_the_edits_and_never_out_of_the_copy(tmp_path):
    top, outside = tmp_path / "top", tmp_path / "outside.h"
    (top / "src").mkdir(parents=True)
    (top / "src/k.cpp").write_text("old")
    outside.write_text("theirs")
    links = {"k.cu": "src/k.cpp", "all": top / "src", "out.h": outside, "up": "..", "loop": "loop"}
    for link, target in links.items():
        (top / link).symlink_to(target)
    with copy_of(Checkout.at(top, Policy()), [], {"src/k.cpp": b"new"}) as copy:
        assert [(copy / p).read_text() for p in ("k.cu", "all/k.cpp")] == ["new", "new"]
        assert (copy / "out.h").read_text() == "theirs"
        assert not (copy / "out.h").is_symlink()
        assert not (copy / "up").exists()
