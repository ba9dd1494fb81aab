"""`--simulated`: the prefix stands for a GPU, and may have faults of its own."""

import pytest

from tests.runner.projects import needs_gxx, project

__all__ = ["project"]
pytestmark = [needs_gxx, pytest.mark.compiler]

# The stand-in runtime launches no kernel, so there the host gives the wrong count.
FILES = {
    "k.cu": """\
#if !defined(__CUDACC__) && !defined(__HIPCC__)
void count(int* y) { *y = 32; }
#else
__global__ void votes(int* y) {
  unsigned mask = __ballot_sync(__activemask(), 1);
  if (threadIdx.x % warpSize == 0) atomicAdd(y, __popc(mask));
}
void count(int* y) { votes<<<1, 64>>>(y); }
#endif
""",
    "reference.py": "def count():\n    return {'y': [64]}\n",
    "waveport.toml": """
[[check]]
name = "count"
source = "k.cu"
launch = "count(y)"
reference = "reference.py:count"
args.y = { dtype = "int32", shape = [1], fill = "zeros", out = true }
""",
}


@pytest.fixture
def simulated(project):
    project.attach_stand_in_gpu()
    project.write(FILES)
    return lambda script: project.run("--simulated", f"--prefix=sh -c '{script}' sh")["count"]


def test_a_wrong_result_marks_its_finding_and_the_emulator_skips_the_simulator(simulated, project):
    entry = simulated('echo >> started; exec "$@"')

    assert entry["status"] == "failed", entry
    assert [(each["rule"], each["line"]) for each in entry["reproduced"]] == [
        ("lane-mask-truncated", 5)
    ]
    assert (project.root / "started").read_text() == "\n"


@pytest.mark.parametrize(
    ("said", "status"), [("unknown opcode", "error"), ("Memory access fault by GPU", "failed")]
)
def test_its_abort_is_the_kernels_fault_only_where_the_runtime_says_so(simulated, said, status):
    entry = simulated(f"echo {said}; kill -ABRT $$")

    assert (entry["status"], "The simulator" in entry["reason"]) == (status, status == "error")
