"""The parser, the parts of a syntax node, and the names in its text."""

import re
import threading
from functools import lru_cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

from waveport.cpp.limits import Deadline

_LANGUAGE = Language(tree_sitter_cuda.language())
_SMALL_TEXT = 20_000
_per_thread = threading.local()
_NAME_OR_ANGLE = re.compile(r"\w+|->|[<>]")


@lru_cache(maxsize=4096)
def last_name(text: str) -> str:
    """The `f` of `ns::f<T>` and `x.f`."""
    if text.isidentifier():
        return text
    name, depth = "", 0
    for part in _NAME_OR_ANGLE.findall(text):
        depth = max(0, depth + (part == "<") - (part == ">"))
        name = name if depth or part in ("->", ">") else part
    return name


def child(node: Node, field: str) -> Node:
    """A part that the grammar requires. After a syntax error any other part stands in for it."""
    return node.child_by_field_name(field) or node.children[-1]


def parse(source: bytes, deadline: Deadline | None = None) -> Node:
    if not hasattr(_per_thread, "parser"):
        _per_thread.parser = Parser(_LANGUAGE)
    parser: Parser = _per_thread.parser
    if len(source) < _SMALL_TEXT or deadline is None:
        return parser.parse(source).root_node
    try:  # only the callback form of `parse` can be cancelled
        return parser.parse(
            lambda offset, _point: source[offset : offset + _SMALL_TEXT],
            progress_callback=lambda _offset, _has_error: deadline.passed(),
        ).root_node
    except ValueError:
        parser.reset()
        deadline.check()
        raise
