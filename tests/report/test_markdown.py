import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from waveport.report.markdown import CUT_NOTICE, capped, code, fenced, prose, table, text

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [
    *("`", "```", "\\", "|", "\n", "\r", "*", "_", "__shfl__", "~~", "$", " ", "a", "1. ", "12. "),
    *("@octocat", "#12", "GH-1", "![x](https://e.example/i)", "www.e.example", "a@e.example"),
    *("<!-- waveport:summary v1 -->", "<img src=x>", "&#64;me", "- ", "# ", "> ", "---", "\x1b[2J"),
    *("\u202e", "\udce9", "/port", ":tada:", "é", "[^1]"),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


def inline_tokens(markdown):
    return [child for token in PARSER.parse(markdown) for child in token.children or ()]


def assert_inert(markdown, allowed):
    markdown.encode()
    assert "<!--" not in markdown
    assert "\x1b" not in markdown
    for token in inline_tokens(markdown):
        assert token.type in allowed
        if token.type == "text":
            assert not re.search(r"[@#]\w|://|\bwww\.|\bGH-\d|:tada:", token.content)


@settings(max_examples=300)
@given(hostile)
def test_text_is_one_plain_paragraph(untrusted):
    assert_inert(text(untrusted), {"text"})
    assert {token.tag for token in PARSER.parse(text(untrusted))} <= {"p", ""}


@settings(max_examples=300)
@given(hostile)
def test_prose_keeps_code_spans_and_nothing_else(untrusted):
    assert_inert(prose(untrusted), {"text", "code_inline"})


@settings(max_examples=300)
@given(hostile, hostile)
def test_a_table_keeps_its_cells(first, second):
    markdown = table(["a", "b", "c"], [[code(first), prose(second), "end"]])
    assert_inert(markdown, {"text", "code_inline"})
    cells = [token for token in PARSER.parse(markdown) if token.type == "inline"]
    assert [child.type for child in cells[3].children] == ["code_inline"]
    assert (len(cells), cells[-1].content) == (6, "end")


@given(hostile)
def test_a_fence_cannot_be_left(untrusted):
    tokens = PARSER.parse(f"{fenced(untrusted, 'diff')}\n\nafter")
    assert [token.type for token in tokens[:2]] == ["fence", "paragraph_open"]
    assert "<!--" not in tokens[0].content


@pytest.mark.parametrize("words", ["k<<<1, 32>>>(a | b)", "__shfl__ * 2", "snake_case & [x]"])
def test_code_like_text_reads_as_written(words):
    assert "".join(token.content for token in inline_tokens(text(words))) == words


@given(st.integers(60, 400))
def test_a_cut_counts_bytes_and_closes_its_fence(limit):
    markdown = capped("intro\n\n" + fenced("```\n" + "éé @me\n" * 100), limit)
    assert len(markdown.encode()) <= limit
    assert PARSER.parse(markdown)[-2].content == CUT_NOTICE.strip()
