"""Parts of a syntax node, and the names in its text."""

import re

from tree_sitter import Node

_FIRST_NAME = re.compile(r"[\s*&(]*(\w*)")
_NAME_OR_ANGLE = re.compile(r"\w+|->|[<>]")


def root_name(text: str) -> str:
    """The `a` of `*a`, `a[i].x` and `&a->b`."""
    match = _FIRST_NAME.match(text)
    return match[1] if match else ""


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
