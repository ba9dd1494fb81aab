import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.cpp.brackets import Brackets, closer, closing, opening_angle, split_arguments
from waveport.cpp.text import mask, without_comments

NESTED = st.recursive(
    st.sampled_from(["a", "1'000", "')'", '"(,"', "/* ], */", 'R"x()",)x"', "p->q"]),
    lambda inner: st.builds(
        lambda pair, parts: pair[0] + ", ".join(parts) + pair[1],
        st.sampled_from(["()", "[]", "{}", ("t<", ">")]),
        st.lists(inner, max_size=3),
    ),
    max_leaves=8,
)


@given(st.lists(NESTED.map(lambda text: f"x+{text}+y"), min_size=1, max_size=4))
def test_a_list_splits_into_the_parts_that_it_was_joined_from(parts):
    text = "(" + " , ".join(parts) + ") rest)"
    code = mask(text)
    end = closer(code, 0)
    assert text[end:] == ") rest)"
    assert Brackets(code).partner(0) == end
    assert [text[start:stop] for start, stop in split_arguments(code, 1, end)] == parts


@pytest.mark.parametrize("name", ["f<a<b>, (c > d)>", "f<p->n, 1 << 2>", "f<int[2]>"])
def test_template_brackets_match_both_ways(name):
    assert closer(name + "(x > y)", 1) == len(name) - 1
    assert opening_angle("a < " + name, len(name) + 3) == 5


def test_a_bracket_that_never_closes():
    assert closer("a < b; c > d", 2) is None
    assert (closer("f(a", 1), closing("f(a", 1)) == (None, 3)


def test_brackets_around_an_offset_come_innermost_first():
    assert list(Brackets("{ ( ) [ x ] }").around(8)) == [6, 0]
    assert list(Brackets("{ ( x ) }", "{}").around(4)) == [0]


def test_comments_go_and_offsets_stay():
    text = 'a /* " */ "//b" u8\'"\' // ü€\nc'
    assert without_comments(text) == 'a         "//b" u8\'"\'      \nc'
    assert mask(text) == "a         \"   \" u8'0'      \nc"
