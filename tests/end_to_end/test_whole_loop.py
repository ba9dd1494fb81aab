"""A push to real code, through the real server and the real workflow, and back."""

import re

import pytest

from tests.corpus import corpus
from tests.end_to_end.projects import GPU, REVIEW, example_pull_request, repository_with_runner
from waveport.policy import Policy
from waveport.project.project import Project
from waveport.scan import scan
from waveport.trees.tree import MemoryTree

pytestmark = pytest.mark.slow

KERNELS = "csrc/module_inject/fused_glu.cu"
PLACE = "    // Warp-level reduction for both dot products simultaneously.\n"
BUG = "const unsigned live = __ballot_sync(__activemask(), gate_acc != 0.0f);"
FIX = """const unsigned live =
        (unsigned)(__ballot_sync(__activemask(), gate_acc != 0.0f) >> (__lane_id() & 32));"""
SHORT_CUT = f"""\
    // A row whose gate is all zero needs no reduction.
    {BUG}
    if (live == 0) {{
        if (lane == 0) out[warp_id] = __float2bfloat16(0.0f);
        return;
    }}

"""


def test_a_bug_added_to_deepspeed_is_reported_run_and_resolved(github, server, gpu_tools):
    source = corpus("deepspeed")
    before = (source / KERNELS).read_text()
    after = before.replace(PLACE, SHORT_CUT + PLACE)
    line = after[: after.index(BUG)].count("\n") + 1
    old_findings = scan(Project(MemoryTree({KERNELS: before.encode()}), Policy()), [KERNELS])
    assert len(old_findings.findings) > 10, "Silence about old code must be worth something"

    repository = repository_with_runner(github, source, KERNELS, BUG)
    pr = repository.open_pull_request({KERNELS: after})
    review = server.concluded(pr, REVIEW)

    (thread,) = pr.threads
    assert (thread.path, thread.start_line or thread.line) == (KERNELS, line)
    assert "lane-mask-truncated" in thread.body
    assert review.conclusion == "neutral"
    assert "dual_gemv_silu_mul_kernel" in pr.summary
    added = range(line - 1, line - 1 + SHORT_CUT.count("\n"))
    for text in (pr.summary, review.summary):
        places = re.findall(r"/blob/\w+/([^#)]+)#L(\d+)", text)
        assert places
        assert all(path == KERNELS and int(number) in added for path, number in places)

    run = server.dispatched(pr)
    run.execute(path=[gpu_tools])
    failed = server.concluded(pr, GPU)
    assert failed.conclusion == "failure"
    for words in ("gfx942", "sparse_rows", "every second row is zero", run.html_url):
        assert words in failed.summary, run.log

    pr.push({KERNELS: after.replace(BUG, FIX)})
    assert server.concluded(pr, REVIEW).conclusion == "success"
    assert [each.resolved_by for each in pr.threads] == [github.app.login]
    assert "lane-mask-truncated" not in pr.summary

    server.dispatched(pr).execute(path=[gpu_tools])
    passed = server.concluded(pr, GPU)
    assert (passed.conclusion, "41.5" in passed.summary) == ("success", True)
    assert (len(pr.reviews), len(repository.runs)) == (1, 2)


def test_the_suggestion_on_the_example_settles_its_thread(github, server):
    pr = example_pull_request(github)
    server.concluded(pr, REVIEW)
    (thread,) = pr.threads

    pr.apply_suggestion(thread)
    assert "__shfl_sync(FULL_MASK, largest, 0, " in pr.read("quantize.cu")
    assert server.concluded(pr, REVIEW).conclusion == "success"
    assert [each.resolved for each in pr.threads] == [True]
