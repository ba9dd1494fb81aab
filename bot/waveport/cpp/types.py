"""Types as values: what is left of a type's spelling once its aliases are resolved."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import TYPE_CHECKING, NamedTuple, Protocol

from waveport.cpp import integers
from waveport.lazy import lazy

if TYPE_CHECKING:
    from waveport.cpp.declarations import Declaration
    from waveport.cpp.scopes import Scope

_SIGNED = {"char": 1, "signed char": 1, "short": 2, "int": 4, "long": 8, "long long": 8}
_INTEGERS = _SIGNED | {f"unsigned {name}": size for name, size in _SIGNED.items()}
_FLOATS = {"half": 2, "bfloat16": 2, "Half": 2, "BFloat16": 2, "float": 4, "double": 8}
_BYTES = _INTEGERS | _FLOATS | {"bool": 1}
_WIDTHS = {8: "char", 16: "short", 32: "int", 64: "long"}
_ALIASES = {
    **{f"int{bits}_t": name for bits, name in (_WIDTHS | {8: "signed char"}).items()},
    **{f"uint{bits}_t": f"unsigned {name}" for bits, name in _WIDTHS.items()},
    **{f"u{name}": f"unsigned {name}" for name in _WIDTHS.values()},
    **dict.fromkeys(("size_t", "uintptr_t"), "unsigned long"),
    **dict.fromkeys(("ssize_t", "ptrdiff_t", "intptr_t"), "long"),
    **dict.fromkeys(("__nv_bfloat16", "nv_bfloat16", "__hip_bfloat16", "hip_bfloat16"), "bfloat16"),
    **dict.fromkeys(("__nv_bfloat162", "nv_bfloat162", "__hip_bfloat162"), "bfloat162"),
    **dict.fromkeys(("__half", "nv_half"), "half"),
    **dict.fromkeys(("__half2", "nv_half2"), "half2"),
}
_LANES = {name: name for name in ("short", "int", "long", "float", "double")} | {
    "char": "signed char",
    "longlong": "long long",
    "ulonglong": "unsigned long long",
    **{f"u{name}": f"unsigned {name}" for name in _WIDTHS.values()},
}
_VECTORS = {f"{prefix}{n}": (name, n) for prefix, name in _LANES.items() for n in (1, 2, 3, 4)}
VECTOR_NAMES = frozenset(_VECTORS)  # `char1` to `double4`
_VECTORS |= {"half2": ("half", 2), "bfloat162": ("bfloat16", 2), "dim3": ("unsigned int", 3)}
_FLOAT_LITERAL = re.compile(r"-?(?:\d+\.\d*|\.\d+|\d+(?=e))(?:e[+-]?\d+)?(f?)", re.IGNORECASE)
_POINTER_BYTES = 8


class Number(Protocol):
    """The value of a template argument, in the form that the caller's evaluator gives it."""

    @property
    def number(self) -> int | None: ...


class Constant(NamedTuple):
    """A number that the front end works out itself."""

    number: int


@dataclass(unsafe_hash=True)
class Type:
    """Never changed. It is not `frozen`, as that makes it three times as slow to build."""

    name: str  # of the innermost type; empty where it is not known
    arguments: tuple["Argument", ...] = ()
    pointers: int = 0
    extents: tuple[int | None, ...] = ()
    is_const: bool = False
    is_volatile: bool = False
    is_reference: bool = False
    definition: "Declaration | None" = None  # of the project's class or enumeration
    home: "Scope | None" = field(default=None, repr=False)  # where that is declared

    @property
    def is_known(self) -> bool:
        return bool(self.name)

    @lazy
    def is_builtin(self) -> bool:
        """Whether the language or the GPU's own headers define its innermost type."""
        known = self.name in _BYTES or self.name in _VECTORS or self.name == "void"
        return known and self.definition is None

    @property
    def is_settled(self) -> bool:
        """False for a library's name, which may be an alias of any other type."""
        return self.is_builtin or self.definition is not None

    @lazy
    def is_indirect(self) -> bool:
        return bool(self.pointers or self.extents)

    @lazy
    def integer_bits(self) -> int | None:
        return 8 * _INTEGERS[self.name] if self._is_one_of(_INTEGERS) else None

    @lazy
    def is_signed(self) -> bool:
        return self._is_one_of(_SIGNED) or self.is_float

    @lazy
    def is_float(self) -> bool:
        return self._is_one_of(_FLOATS)

    @lazy
    def is_arithmetic(self) -> bool:
        return self._is_one_of(_BYTES)

    def _is_one_of(self, names: dict[str, int]) -> bool:
        return self.name in names and not self.is_indirect and self.definition is None

    @lazy
    def vector(self) -> "tuple[Type, int] | None":
        """The type and number of the components of a `float4` or the like."""
        if self.name not in _VECTORS or self.is_indirect or self.definition:
            return None
        name, count = _VECTORS[self.name]
        return Type(name), count

    @lazy
    def bytes(self) -> int | None:
        """None for a class, whose size a scope knows."""
        if self.extents:
            each = self._shaped(self.pointers, ()).bytes or 0
            return prod(extent or 0 for extent in self.extents) * each or None
        if self.pointers:
            return _POINTER_BYTES
        if vector := self.vector:
            return _BYTES[vector[0].name] * vector[1]
        return _BYTES[self.name] if self.is_arithmetic else None

    @lazy
    def element(self) -> "Type":
        """What a subscript or `*` gives."""
        if self.extents:
            return self._shaped(self.pointers, self.extents[1:])
        if self.pointers:
            return self._shaped(self.pointers - 1, ())
        return UNKNOWN_TYPE

    @lazy
    def plain(self) -> "Type":
        """As it is passed by value: no reference, no outer `const`, and an array as a pointer."""
        if self.extents:
            return self.element.pointer_to()
        if self.pointers:
            return self._shaped(self.pointers, ()) if self.is_reference else self
        if not (self.is_const or self.is_volatile or self.is_reference):
            return self
        return Type(self.name, self.arguments, definition=self.definition, home=self.home)

    def qualified_as(self, other: "Type") -> "Type":
        if (self.is_const, self.is_volatile) == (other.is_const, other.is_volatile):
            return self
        qualifiers = other.is_const, other.is_volatile, self.is_reference
        shape = self.name, self.arguments, self.pointers, self.extents
        return Type(*shape, *qualifiers, self.definition, self.home)

    def pointer_to(self) -> "Type":
        return self._shaped(self.pointers + 1, ())

    def _shaped(self, pointers: int, extents: tuple[int | None, ...]) -> "Type":
        qualifiers = self.is_const, self.is_volatile, False
        return Type(
            self.name, self.arguments, pointers, extents, *qualifiers, self.definition, self.home
        )


Argument = Type | Number | None

UNKNOWN_TYPE = Type("")
ILL_FORMED = Type("<ill-formed>")  # such as `enable_if_t<false>`


def same(left: Argument, right: Argument) -> bool | None:
    """Whether two types, or two numbers, are the same. None where that is not known."""
    if left is None or right is None:
        return None
    if not isinstance(left, Type) and not isinstance(right, Type):
        return None if left.number is None or right.number is None else left.number == right.number
    if not (isinstance(left, Type) and isinstance(right, Type)):
        return None
    if ILL_FORMED.name in (left.name, right.name):
        return False
    if not (left.is_known and right.is_known):
        return None
    if left.name != right.name:
        return False if left.is_settled and right.is_settled else None
    shapes = [(t.pointers, t.extents, t.is_const, t.is_reference) for t in (left, right)]
    paths = [t.definition.path if t.definition else None for t in (left, right)]
    inner = [same(*pair) for pair in zip(left.arguments, right.arguments, strict=False)]
    if shapes[0] != shapes[1] or paths[0] != paths[1] or False in inner:
        return False
    return None if None in inner else True


@lru_cache(maxsize=1024)
def builtin(spelling: str) -> Type:
    """The type that a fundamental type's words, or the name of a library's type, stand for."""
    words = spelling.split()
    if len(words) == 1 and spelling not in ("signed", "unsigned"):
        return Type(_ALIASES.get(spelling, spelling))
    if "double" in words:
        return Type("long double")
    size = " ".join(word for word in words if word in ("char", "short", "long")) or "int"
    if "unsigned" in words:
        return Type(f"unsigned {size}")
    return Type("signed char" if size == "char" else size)


@lru_cache(maxsize=1024)
def literal_type(text: str) -> Type:
    if number := integers.literal(text):
        suffix = text.lower()[len(text.rstrip("uUlLzZ")) :]
        size = "int" if number[1] == 32 else "long long" if "ll" in suffix else "long"
        unsigned = "u" in suffix or number[0] >= 1 << (number[1] - 1)
        return builtin(f"unsigned {size}" if unsigned else size)
    if real := _FLOAT_LITERAL.fullmatch(text):
        return builtin("float" if real[1] else "double")
    return builtin("bool") if text in ("true", "false") else UNKNOWN_TYPE


def _rank(of: Type) -> tuple[bool, int | None, bool]:
    return of.is_float, of.bytes, not of.is_signed


def common_type(left: Type, right: Type) -> Type:
    """The type of `left + right`."""
    if left.is_indirect or right.is_indirect:
        if left.is_indirect and right.is_indirect:
            return Type("long")
        return (left if left.is_indirect else right).plain
    if not (left.is_arithmetic and right.is_arithmetic):
        return UNKNOWN_TYPE
    return _common_arithmetic_type(left.name, right.name)


@lru_cache(maxsize=256)
def _common_arithmetic_type(left: str, right: str) -> Type:
    widest = max(Type(left), Type(right), key=_rank)
    return builtin(widest.name if widest.is_float or _BYTES[widest.name] >= 4 else "int")
