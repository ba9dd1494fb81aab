import pytest

from tests.review.changes import SHUFFLE, kernel
from waveport.policy import Policy
from waveport.report.review.summary import review_check
from waveport.review.comments import plan_comments
from waveport.review.review import review_change
from waveport.trees.change import Change, ChangedFile
from waveport.trees.tree import MemoryTree

TRITON = "import triton\n\n@triton.jit\ndef add(x):\n    y = x + 1\n\n\ndef launch():\n    n = 1\n"
CMAKE = "add_library(a a.cu)\nif(NOT USE_ROCM)\n  add_library(b b.cu)\nendif()\n"
BASE = {
    "ops.py": TRITON,
    "CMakeLists.txt": CMAKE,
    "docs/CMakeLists.txt": "add_custom_target(docs)\n",
    "tests/data.txt": "1\n",
    "a.cu": kernel("a"),
    "b.cu": kernel("b", SHUFFLE),
}


def reviewed(path, text, **policy):
    base, head = ({p: t.encode() for p, t in each.items()} for each in (BASE, BASE | {path: text}))
    change = Change(MemoryTree(base), MemoryTree(head), (ChangedFile(path, path),), False)
    return review_change(change, Policy(**policy))


def test_a_changed_triton_kernel_is_listed_as_not_checked():
    review = reviewed("ops.py", TRITON.replace("x + 1", "x + 2"))

    check = review_check(review)
    assert (check.conclusion, check.title) == ("neutral", "Triton kernels are not checked")
    assert "kernel add" in check.summary
    assert review.calls_for_a_run


def test_a_change_beside_a_triton_kernel_is_not():
    review = reviewed("ops.py", TRITON.replace("n = 1", "n = 2"))

    assert (review.skipped, review.calls_for_a_run) == ((), False)


@pytest.mark.parametrize(
    ("path", "paths", "runs"),
    [
        ("CMakeLists.txt", (), True),
        ("docs/CMakeLists.txt", (), False),
        ("tests/data.txt", (), False),
        ("tests/data.txt", ("tests/**",), True),
    ],
)
def test_what_else_starts_a_run(path, paths, runs):
    assert reviewed(path, BASE[path] + "\n", runner_paths=paths).calls_for_a_run is runs


def test_the_line_that_has_amd_build_a_source_gets_its_comment():
    review = reviewed("CMakeLists.txt", CMAKE.replace("NOT USE_ROCM", "USE_CUDA OR USE_ROCM"))

    (comment,) = plan_comments(review).comments
    assert (comment.path, comment.line, comment.about.finding.at.path) == (
        "CMakeLists.txt",
        2,
        "b.cu",
    )
