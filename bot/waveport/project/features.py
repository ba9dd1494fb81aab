"""A source that is empty unless some feature is on, as one inside `#ifdef WITH_MPI`."""

from collections.abc import Collection, Iterator

from waveport.cpp.directives import Conditional, Directives, Node

_PUNCTUATION = ("defined", "(", ")", "&&")


def wrapping_features(directives: Directives, definable: Collection[str]) -> Iterator[str]:
    """The macros that all of its code stands under, as far as AMD's build can define them."""
    code, nodes = directives.file.masked, directives.nodes
    while wrapper := _around_all(code, nodes):
        words = [t.text for t in wrapper.branches[0].tokens if t.text not in _PUNCTUATION]
        if not wrapper.is_include_guard and all(word in definable for word in words):
            yield from words
        nodes = wrapper.branches[0].nodes


def _around_all(code: str, nodes: list[Node]) -> Conditional | None:
    first, last = code.find(";"), code.rfind(";")
    conditionals = (node for node in nodes if isinstance(node, Conditional))
    around = (c for c in conditionals if c.span.start < first and last < c.span.end)
    return next((each for each in around if len(each.branches) == 1), None)
