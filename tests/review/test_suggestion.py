from hypothesis import assume, given
from hypothesis import strategies as st

from waveport.findings import Edit, apply_edits, edits_overlap
from waveport.review.suggestion import edited_lines, rewrites
from waveport.trees.diff import split_lines

code = st.text("ab\n", max_size=12)


@given(
    code.filter(bool), st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3), code), max_size=3)
)
def test_rewriting_whole_lines_gives_what_the_edits_give(text, parts):
    content = text.encode()
    edits = {Edit("k.cu", at, at + n, new) for at, n, new in parts if at + n <= len(content)}
    assume(not edits_overlap(edits))
    lines = split_lines(content)
    for rewrite in reversed(rewrites(content, edits)):
        assert tuple(lines[rewrite.line - 1 : rewrite.end_line]) == rewrite.before
        lines[rewrite.line - 1 : rewrite.end_line] = rewrite.after
    assert lines == split_lines(apply_edits(content, edits))


def test_taking_out_a_line_does_not_reach_into_the_next():
    assert edited_lines(b"a\nb\nc\n", [Edit("k.cu", 2, 4, "")]) == (2, 2)


def test_joining_two_lines_rewrites_both():
    assert edited_lines(b"a\nb\nc\n", [Edit("k.cu", 3, 4, " ")]) == (2, 3)
