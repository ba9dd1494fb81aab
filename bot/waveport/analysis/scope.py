"""The state of reading one function body: its variables, its guards, the way we came in."""

from dataclasses import dataclass, field

from tree_sitter import Node

from waveport.analysis.facts import Guards
from waveport.analysis.values import Value
from waveport.cpp.outline import Function
from waveport.cpp.syntax import Fragment, Site
from waveport.cpp.text import Range, Span


@dataclass(eq=False, slots=True)
class Variable:
    value: Value
    type: str
    branch_depth: int
    bits: int | None = None
    points: bool = False  # subscripting it reaches memory outside the thread
    lambda_node: Node | None = None
    type_site: Site | None = None  # only where the type declares this variable alone


@dataclass(eq=False)
class Frame:
    fragment: Fragment
    function: Function | None
    place: Span
    class_scope: Range | None = None
    calls: tuple[Span, ...] = ()
    guards: Guards = ()
    branch_depth: int = 0
    blocks: list[dict[str, Variable]] = field(default_factory=lambda: [{}])
    aliases: dict[str, str] = field(default_factory=dict)
    returns: list[tuple[Value, Site]] = field(default_factory=list)

    def variable(self, name: str) -> Variable | None:
        for block in reversed(self.blocks):
            if name in block:
                return block[name]
        return None

    def text(self, node: Node) -> str:
        return self.fragment.source[node.start_byte : node.end_byte]

    def site(self, node: Node) -> Site:
        return self.fragment.site(node, self.calls)
