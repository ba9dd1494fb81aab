import pytest

from tests.port.ports import port_of
from waveport.handlers.commands.check_sources import with_ported_sources
from waveport.trees.tree import MemoryTree


def edited(text):
    tree = MemoryTree({"waveport.toml": text.encode()})
    file = with_ported_sources(tree, port_of({"k.cu": "int a;\n"}))
    return file and file.content.decode()


@pytest.mark.parametrize(
    "text",
    [
        '[[check]]\r\nsource = "k.cu" # ours\r\n',
        'check = [{ "source" = "k.cu" }, { source = "other.cu" }]\n',
    ],
)
def test_only_the_source_changes(text):
    assert edited(text) == text.replace("k.cu", "k.hip")


@pytest.mark.parametrize(
    "text", ['[[command]]\nrun = """\nsource = "k.cu"\n"""\n', '[[check]\nsource = "k.cu"\n']
)
def test_what_is_no_checks_source_stays(text):
    assert edited(text) is None
