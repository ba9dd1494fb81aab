"""The standard library's type traits, whose headers are not read."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from waveport.cpp.spelling import parse_type
from waveport.cpp.types import ILL_FORMED, UNKNOWN_TYPE, Argument, Constant, Type, builtin, same

_TESTS: dict[str, Callable[[Type], bool]] = {
    "is_integral": lambda of: bool(of.integer_bits) or of.plain == Type("bool"),
    "is_floating_point": lambda of: of.is_float and of.bytes != 2,
    "is_arithmetic": lambda of: of.is_arithmetic and not (of.is_float and of.bytes == 2),
    "is_signed": lambda of: of.is_signed,
    "is_unsigned": lambda of: of.is_arithmetic and not of.is_signed,
    "is_pointer": lambda of: bool(of.pointers),
}
_CHANGES: dict[str, Callable[[Type], Type]] = {
    **dict.fromkeys(("decay", "remove_cv", "remove_const", "remove_cvref"), lambda of: of.plain),
    "type_identity": lambda of: of,
    "remove_reference": lambda of: replace(of, is_reference=False),
    "remove_pointer": lambda of: of.element if of.pointers else of,
    "make_unsigned": lambda of: builtin(f"unsigned {of.name}") if of.integer_bits else UNKNOWN_TYPE,
}
_TRAITS = {*_TESTS, *_CHANGES, "is_same", "conditional", "enable_if", "integral_constant"}


def _stem(name: str) -> str:
    return name.removesuffix("_t").removesuffix("_v")


def knows(name: str) -> bool:
    return _stem(name) in _TRAITS


def apply(name: str, arguments: Sequence[Argument]) -> Argument:
    """The trait's `type` or `value`."""
    first, second, third = (*arguments, None, None)[:3]
    name = _stem(name)
    if name == "integral_constant":
        return second
    if name == "is_same":
        holds = same(first, second)
        return None if holds is None else Constant(int(holds))
    if name in _TESTS:
        settled = isinstance(first, Type) and first.is_settled
        return Constant(int(_TESTS[name](first))) if settled and isinstance(first, Type) else None
    if name in _CHANGES:
        return _CHANGES[name](first) if isinstance(first, Type) else UNKNOWN_TYPE
    test = None if first is None or isinstance(first, Type) else first.number
    if test is None:
        return UNKNOWN_TYPE
    if name == "enable_if":
        second, third = second or Type("void"), ILL_FORMED
    chosen = second if test else third
    return chosen if isinstance(chosen, Type) else UNKNOWN_TYPE


def value_of(base: Type) -> Constant | None:
    """The `value` that a class inherits from `true_type`, `integral_constant` or the like."""
    if base.name in ("true_type", "false_type"):
        return Constant(int(base.name == "true_type"))
    last = (
        base.arguments[-1]
        if base.name in ("integral_constant", "bool_constant") and base.arguments
        else None
    )
    if last is None or isinstance(last, Type) or last.number is None:
        return None
    return Constant(last.number)


def spells_type(text: str) -> bool:
    """Whether a template's argument that is no plain name is a type, and not an expression."""
    spelled = parse_type(text)
    if spelled is None or len(spelled.names) + bool(spelled.fundamental) != 1:
        return False
    return bool(spelled.fundamental) or spelled.is_const or text.rstrip()[-1] in "*&"
