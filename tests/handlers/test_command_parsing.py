import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.handlers.commands.parsing import command_lines
from waveport.report.markdown import fenced


@pytest.mark.parametrize(
    "body",
    [
        "> /port",
        "> quoted, and continued by\n/port",
        "~~~\n/port\n~~~",
        "````\n```\n/port\n````",
        "```\n/port",
        "    /port",
        "\t/port",
        "`/port`",
        "see `this\n/port\nspan`",
        "<!--\n\n/port\n\n-->",
        "words <!--\n/port\n-->",
        "<pre>\n\n/port\n</pre>",
        "<blockquote>\n\n/port\n\n</blockquote>",
        "<details><summary>Log</summary>\n\n<code>x</code>\n\n/port",
        "see <code>\n/port\n</code>",
        "Thanks\r\n\r\n-----Original Message-----\r\n\r\n/port",
        "Thanks\r\nFrom: Outsider <notifications@example.com>\r\nSent: Monday\r\n\r\n/port",
        f"Danke\n\n{'_' * 32}\nVon: Outsider\nGesendet: Montag\n\n/port",
        "- /port",
        "use /port",
        "/portal",
        "/port/lib",
    ],
)
def test_what_is_not_the_authors_own_line_is_no_command(body):
    assert command_lines(body) == []


@pytest.mark.parametrize(
    "body",
    [
        "  /port fix ",
        "> why?\r\n\r\n/port fix\r\n",
        "```\nx\n```\n/port fix",
        "a ` tick\n/port fix",
        "<blockquote>\n\n/port\n\n</blockquote>\n\n/port fix",
        "`<code>` and vector<quad> are words\n/port fix",
        "/port fix\n\nFrom: Outsider\nSent: Monday\n\n/port",
    ],
)
def test_a_line_of_its_own_is_a_command(body):
    assert command_lines(body) == ["/port fix"]


@given(st.lists(st.sampled_from(["/port", "```", "~~~", "> x", "", "-->", "    y", "`"])))
def test_nothing_escapes_a_quote_or_a_fence(lines):
    assert command_lines("\n".join(f"> {line}" for line in lines)) == []
    assert command_lines(fenced("\n".join(lines)) + "\n/port help") == ["/port help"]
