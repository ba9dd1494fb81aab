import pytest

from tests.review.changes import SHUFFLE, anchors, kernel, reviewed
from waveport.review.comments import plan_comments

INCLUDE = '#include "ops.cuh"\n'
GUARDED = f"#ifndef __HIP_PLATFORM_AMD__\n{INCLUDE}#endif\n"
BASE = {
    "ops.cuh": '#include "sum.cuh"\n',
    "sum.cuh": kernel("sum", SHUFFLE),
    "a.cu": GUARDED,
    "b.cu": kernel("b"),
}


@pytest.mark.parametrize("path", ["b.cu", "new.cu"])
def test_the_include_that_brings_a_header_to_amd_gets_its_comment(path):
    review = reviewed(BASE, BASE | {path: INCLUDE + kernel("b")})
    (comment,) = plan_comments(review).comments
    assert (comment.path, comment.line, comment.about.finding.at.path) == (path, 1, "sum.cuh")


def test_taking_the_guard_away_is_reported_in_the_header():
    assert anchors(reviewed(BASE, BASE | {"a.cu": INCLUDE})) == [("sum.cuh", 3)]


def test_another_guarded_include_is_quiet():
    assert anchors(reviewed(BASE, BASE | {"b.cu": GUARDED + kernel("b")})) == []


def test_a_header_that_amd_built_already_is_not_new():
    base = BASE | {"a.cu": INCLUDE}
    assert anchors(reviewed(base, base | {"b.cu": INCLUDE + kernel("b")})) == []


def test_an_ignore_comment_on_the_include_silences_it():
    silenced = f"// waveport: ignore[sync-mask-32bit]\n{INCLUDE}"
    assert anchors(reviewed(BASE, BASE | {"b.cu": silenced + kernel("b")})) == []
