"""The structured IR that a function's body is lowered to.

Blocks are flat, because each local name has been resolved to its `Local`. Compound assignments
are spelled out, and `*p`, `p->x` and shared variables are loads. Every other name is looked up
when it is run, since its meaning may depend on template arguments.
"""

from dataclasses import dataclass, field
from typing import Literal

from tree_sitter import Node

INDEX_VARIABLES = ("threadIdx", "blockIdx", "blockDim", "gridDim")


@dataclass(eq=False, slots=True)
class Local:
    """A variable, a parameter, or the object that a method is called on."""

    name: str
    type: str  # as spelled, with the declarator's `*` and `&`
    type_node: Node | None = None  # only where the type declares this variable alone
    is_carried: bool = False  # a loop changes it
    is_exposed: bool = False  # its address or size is taken, so its type shows


@dataclass(eq=False, slots=True)
class Expression:
    node: Node


@dataclass(eq=False, slots=True)
class Constant(Expression):
    text: str
    number: int | None


@dataclass(eq=False, slots=True)
class Read(Expression):
    local: Local


@dataclass(eq=False, slots=True)
class Instance(Expression):
    """`name<arguments>`, wherever it stands in a name or a type."""

    name: str
    arguments: list[Expression]


@dataclass(eq=False, slots=True)
class Name(Expression):
    """A constant, function or type from outside the function, or a template parameter."""

    spelling: str
    name: str  # its last part
    instances: list[Instance]


@dataclass(eq=False, slots=True)
class Member(Expression):
    owner: Expression
    member: Name


@dataclass(eq=False, slots=True)
class Load(Expression):
    base: Expression
    indexes: list[Expression]  # none for `*base`


@dataclass(eq=False, slots=True)
class Address(Expression):
    operand: Expression


@dataclass(eq=False, slots=True)
class Unary(Expression):
    symbol: str
    operand: Expression


@dataclass(eq=False, slots=True)
class Binary(Expression):
    symbol: str
    left: Expression
    right: Expression


@dataclass(eq=False, slots=True)
class Choice(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(eq=False, slots=True)
class Construct(Expression):
    """A cast, or `T{…}`. The type is empty for a bare list in braces."""

    type: str
    operands: list[Expression]


@dataclass(eq=False, slots=True)
class SizeOf(Expression):
    operand: Expression | str


@dataclass(eq=False, slots=True)
class Call(Expression):
    callee: Expression
    arguments: list[Expression]
    configuration: list[Expression] | None = None  # of `<<<…>>>`


@dataclass(eq=False, slots=True)
class Assign(Expression):
    target: Expression
    value: Expression


@dataclass(eq=False, slots=True)
class Lambda(Expression):
    parameters: list[Local]
    returns: str
    statements: list[Expression]
    may_be_on_device: bool  # it is marked so, or it captures nothing by reference


@dataclass(eq=False, slots=True)
class Opaque(Expression):
    """Something that is not modelled. Its parts are run, and its value derives from theirs."""

    parts: list[Expression]


# Statements are expressions without a value, since macros and syntax errors mix the two.


@dataclass(eq=False, slots=True)
class Declare(Expression):
    local: Local
    extents: list[Expression | None]
    initial: Expression | None


@dataclass(eq=False, slots=True)
class Using(Expression):
    """An alias. Without a name, a using-directive or a using-declaration."""

    name: str
    meaning: str


@dataclass(eq=False, slots=True)
class If(Expression):
    condition: Expression
    then: list[Expression]
    otherwise: list[Expression]
    arms: tuple[Node | None, Node | None] = (None, None)
    is_constexpr: bool = False
    changes: list[Expression] = field(default_factory=list)  # what its arms assign to


@dataclass(eq=False, slots=True)
class Loop(Expression):
    """Also a `switch`, as a loop of one pass over an `If` for each case."""

    condition: Expression | None
    body: list[Expression]
    update: list[Expression] = field(default_factory=list)
    start: Node | None = None  # the first clause of a `for`
    first_value: Expression | None = None  # that it gives a variable
    tests_first: bool = True
    changes: list[Expression] = field(default_factory=list)
    steps: dict[Local, Binary] = field(default_factory=dict)  # the only change, as in `i = i + n`
    accumulates: bool = False  # something besides a counter builds on its last value


@dataclass(eq=False, slots=True)
class Exit(Expression):
    kind: Literal["return", "break", "continue", "throw"]
    value: Expression | None


@dataclass(eq=False, slots=True)
class Body:
    statements: list[Expression]
    parameters: list[Local]
    this: Local
    locals: list[Local]


def name_of(expression: Expression) -> str:
    """What the source calls it: the `a` of `*a` and `a[i]`, the `f` of `x.f()`."""
    match expression:
        case Read(local=Local(name=name)) | Name(name=name) | Member(member=Name(name=name)):
            return name
        case Load(base=inner) | Address(operand=inner) | Call(callee=inner):
            return name_of(inner)
        case Construct(operands=[inner]):
            return name_of(inner)
    return ""


def variable_of(target: Expression) -> tuple[Local | None, str]:
    """The variable that `target` is or is a field of, and that field."""
    name = ""
    while isinstance(target, Member):
        name, target = target.member.name, target.owner
    return (target.local if isinstance(target, Read) else None), name


def whole_of(part: Expression) -> Expression:
    """The `a[i]` of `a[i].x.y`."""
    return whole_of(part.owner) if isinstance(part, Member) else part
