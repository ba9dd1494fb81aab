"""Kernels, results and a model for the scenarios."""

import threading

from waveport.llm import NoAnswerError
from waveport.results import Device, Entry, Failure, RunResult, Tally

REVIEW = "waveport / review"
MI300X = "waveport / MI300X"
RUNNER = 'runner = { workflow = "waveport-run.yml" }\n'

NARROW_BALLOT = """\
#include <hip/hip_runtime.h>

__global__ void count_positive(const float* in, int* total) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const bool keep = in[i] > 0.f;

  unsigned votes = __ballot(keep);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, __popc(votes));
}
"""
WIDE_BALLOT = NARROW_BALLOT.replace("unsigned", "unsigned long long").replace("popc", "popcll")
INLINE_PTX = """\
__device__ int lane() {
  int id;
  asm("mov.u32 %0, %%laneid;" : "=r"(id));
  return id;
}
"""
CLEAN = "__global__ void twice(float* x) {\n  x[threadIdx.x] *= 2.f;\n}\n"

CARD = Device(
    vendor="amd", name="AMD Instinct MI300X", architecture="gfx942", detected_by="amd-smi"
)
PASSING = Entry(name="unit", status="passed", tests=Tally(passed=3))
FAILING = Entry(
    name="unit",
    status="failed",
    tests=Tally(passed=2, failed=1),
    failures=(Failure(name="test_row_sum", message="expected 64, got 32"),),
)


def uploaded(run, **changes):
    """The artifacts of a run that passed, but for `changes`."""
    fields = {"job": run.inputs["job"], "sha": run.inputs["sha"], "backend": "hip"}
    result = RunResult(**(fields | {"device": CARD, "checks": (PASSING,)} | changes))
    return {"waveport-result": {"result.json": result.to_json().encode()}}


def with_runner(github, config=RUNNER, **options):
    repository = github.create_repository({"waveport.toml": config}, **options)
    repository.install_workflow()
    return repository


def redeliver(github, action):
    github.redeliver(next(sent for sent in github.deliveries if sent.action == action))


class ScriptedModel:
    """Answers once `ready` is set, in other words each time."""

    def __init__(self):
        self.ready = threading.Event()
        self.ready.set()
        self.questions = 0
        self.on_question = lambda: None

    def ask(self, instructions, material, shape):
        self.questions += 1
        text = f"Half of the wavefront is lost, take {self.questions}."
        self.on_question()
        if not self.ready.wait(120):
            raise NoAnswerError("the model did not answer in time")
        return shape(explanation=text, bound="memory-bound", on_amd="needs changes")
