from hypothesis import given
from hypothesis import strategies as st

from waveport.handlers.publish.memory import MAX_MARKER_BYTES, Memory, recall, remember

entries = st.lists(st.text(max_size=40) | st.just("--> }\n"), max_size=8).map(tuple)
memories = st.builds(Memory, posted=entries, fixed=entries, explained=st.text(max_size=16))


@given(st.text(), memories)
def test_what_is_remembered_is_recalled(text, memory):
    body = remember(text, memory)
    assert recall(body) == (text.rstrip(), memory)
    assert body.rpartition("\n")[2].count("-->") == 1


@given(memories, memories)
def test_a_marker_quoted_in_the_text_is_not_ours(quoted, ours):
    text = remember("```", quoted) + "\n```"
    assert recall(text)[1] == Memory()
    assert recall(remember(text, ours))[1] == ours


def test_the_first_released_form_is_read_after_an_edit_in_a_browser():
    body = 'Words\r\n\r\n<!-- waveport:memory:1 {"posted":["a"],"fixed":["a"],"later":1} -->\r\n'
    assert recall(body) == ("Words", Memory(posted=("a",), fixed=("a",)))


def test_a_damaged_marker_is_an_empty_one():
    assert recall('Words\n<!-- waveport:memory:1 {"posted":3} -->')[1] == Memory()


def test_a_long_history_keeps_its_newest_entries_within_the_limit():
    history = tuple(f"{index:034}" for index in range(2000))
    body = remember("", Memory(posted=history, fixed=history))
    assert len(body.strip().encode()) <= MAX_MARKER_BYTES
    assert recall(body)[1].fixed[-100:] == history[-100:]
