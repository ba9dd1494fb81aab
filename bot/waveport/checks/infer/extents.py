"""The largest value that an index in a kernel takes, as a formula in the case's values."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from waveport.checks.dtypes import DTYPES
from waveport.checks.formula import evaluate
from waveport.checks.infer.polynomial import Polynomial
from waveport.checks.infer.signature import element_of, parts_of

INTEGERS_BELOW = 8  # of a drafted integer input, which the kernel may use as an index

_ONE = Polynomial.of(1)
_CAST = re.compile(
    r"static_cast\s*<[^>]*>|std::"
    r"|\(\s*(?:(?:const|unsigned|int|long|u?int\d*(?:_t)?|size_t)\s*)+\)(?=\s*[\w(])"
)
_COMPARISON = re.compile(r"(?<![\w.])([\w.]+(?:\s*[-+*]\s*[\w.]+){0,6})\s*([<>]=?)(?![<>])")
_LEAVES = re.compile(r"[^;{]*\)\s*\{?\s*(?:return|break|continue)\b")
_ROUNDS_UP = re.compile(r"(?i)ceil_?div|div_?(?:up|ceil|round_up)|cdiv")
_SET_ANEW = re.compile(r"(?<=[;}])\s*(\w+)\s*=(?!=)([^;]*)")
_MOST_STEPS = 5_000


class _Bound(NamedTuple):
    largest: Polynomial
    uniform: bool  # it always has that value


@dataclass
class Extents:
    body: str
    case: Mapping[str, float]
    meanings: Mapping[str, str]
    grid: str
    block: str
    _strides: Counter[str] = field(default_factory=Counter)
    _open: set[str] = field(default_factory=set)
    _steps: int = 0

    def __post_init__(self) -> None:
        self.body = _with_one_name_a_value(self.body)

    def size(self, length: Polynomial) -> float:
        return evaluate(str(length), self.case, whole=True)

    def volume(self, sizes: str) -> float:
        """Of a grid or a block; 1 where it cannot be worked out."""
        total = 1.0
        for axis in "xyz":
            self._steps = 0
            with suppress(ValueError):
                total *= self.size(self._along(sizes, axis))
        return total

    def shape(self, length: Polynomial) -> list[str | int]:
        """A product becomes one axis for each factor, with the strides last."""
        if len(length.terms) != 1:
            return [str(length)]
        ((factors, times),) = length.terms.items()
        order = list(self._strides)
        axes = sorted(factors, key=lambda f: (self._strides[f], f in order and order.index(f)))
        bare = [axis[1:-1] if axis.startswith("(") else axis for axis in axes]
        if axes and times != 1 and all(self._strides[axis] for axis in axes):
            return [times, *bare]
        return [*bare, *[times] * (times != 1 or not axes)]

    def largest(self, index: str) -> Polynomial | None:
        self._steps = 0
        try:
            return self._bound_of(index).largest
        except ValueError:
            return None

    def bytes_of(self, spelled: str) -> int | None:
        element = element_of(spelled, self.meanings)
        return DTYPES[element[0]].size * element[1] if element else None

    @cached_property
    def _limits(self) -> dict[str, list[tuple[str, bool]]]:
        """What each expression is kept below, and whether a loop does that."""
        limits: dict[str, list[tuple[str, bool]]] = {}
        for match in _COMPARISON.finditer(self.body):
            rest = self.body[match.end() :][:500]
            if match[2][0] == "<" or _LEAVES.match(rest):
                limit = operand(rest) + " + 1" * (match[2] in ("<=", ">"))
                in_loop = bool(
                    re.search(r"\bfor\s*\([^;]*;[^;]*$", self.body[: match.end()][-300:])
                )
                limits.setdefault("".join(match[1].split()), []).append((limit, in_loop))
        return limits

    def _bound_of(self, expression: str) -> _Bound:
        """Raises `ValueError` where there is no telling."""
        text = re.sub(r"(?i)\b(\d+|0x[\da-f]+)[ul]+\b", r"\1", _CAST.sub("", expression))
        text = re.sub(r"\bsizeof\s*\(([^()]*)\)", lambda m: str(self.bytes_of(m[1]) or 4), text)
        try:
            return self._bound(ast.parse(" ".join(text.split()), mode="eval").body)
        except (SyntaxError, RecursionError):
            raise ValueError(expression) from None

    def _bound(self, node: ast.expr) -> _Bound:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise ValueError("too intricate")
        text = "".join(ast.unparse(node).split())
        if text in self.case:
            return _Bound(Polynomial.of(text), True)
        if text in self._open:
            raise ValueError(f"{text} depends on itself")
        self._open.add(text)
        try:
            if limits := list(self._limits_of(text)):
                return _Bound(max(limits, key=self.size) - _ONE, False)
            return self._unguarded(node)
        finally:
            self._open.remove(text)

    def _limits_of(self, text: str) -> Iterator[Polynomial]:
        """`if (lane < 4)` guards a part of a kernel, and `if (i < n)` usually all of it."""
        for limit, in_loop in self._limits.get(text, ()):
            with suppress(ValueError):
                largest, uniform = self._bound_of(limit)
                if in_loop or (largest.number is None and (uniform or "min" in limit)):
                    yield largest

    def _unguarded(self, node: ast.expr) -> _Bound:
        match node:
            case ast.Constant(value=int(number)):
                return _Bound(Polynomial.of(number), True)
            case ast.Name(id="warpSize"):
                return _Bound(Polynomial.of(32), True)
            case ast.Name(id=name):
                return self._variable(name)
            case ast.Attribute(value=ast.Name(id=name), attr="x" | "y" | "z" as axis):
                if name in ("threadIdx", "blockDim", "blockIdx", "gridDim"):
                    of_block = name in ("threadIdx", "blockDim")
                    count = self._along(self.block if of_block else self.grid, axis)
                    return _Bound(count, True) if "Dim" in name else _Bound(count - _ONE, False)
            case ast.Subscript():
                return _Bound(Polynomial.of(INTEGERS_BELOW - 1), False)
            case ast.BinOp(left=left, op=operator, right=right):
                return self._combined(self._bound(left), operator, self._bound(right))
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._called(name, [self._bound(each) for each in arguments])
        raise ValueError(ast.unparse(node))

    def _variable(self, name: str) -> _Bound:
        values = [
            operand(self.body[match.end() :][:500])
            for match in re.finditer(rf"(?<![\w.]){name}\s*=(?!=)", self.body)
        ]
        if re.search(rf"\b{name}\s*(?:[+*]=|<<=|\+\+)|\+\+\s*{name}\b", self.body):
            raise ValueError(f"{name} grows without a limit")
        bounds = [self._bound_of(each) for each in values or [self.meanings.get(name, "?")]]
        return max(bounds, key=lambda each: self.size(each.largest))

    def _combined(self, left: _Bound, operator: ast.operator, right: _Bound) -> _Bound:
        a, b, uniform = left.largest, right.largest, left.uniform and right.uniform
        if isinstance(operator, ast.LShift | ast.RShift) and 0 <= (b.number or -1) < 64:
            b = Polynomial.of(2 ** (b.number or 0))
            operator = ast.Mult() if isinstance(operator, ast.LShift) else ast.Div()
        match operator:
            case ast.Add():
                return _Bound(a + b, uniform)
            case ast.Sub():
                return _Bound(a - b if right.uniform else a, uniform)
            case ast.Mult():
                for stride in (each for each in (left, right) if each.uniform and not uniform):
                    self._strides.update(name for term in stride.largest.terms for name in term)
                return _Bound(a * b, uniform)
            case ast.Div() if right.uniform:
                return _Bound(a // b, uniform)
            case ast.Mod():
                return _Bound(b - _ONE, False)
            case ast.BitAnd() if right.uniform:
                return _Bound(b, False)
        raise ValueError("an operator with no simple bound")

    def _called(self, name: str, arguments: Sequence[_Bound]) -> _Bound:
        uniform, values = all(each.uniform for each in arguments), [a.largest for a in arguments]
        if name in ("min", "max", "MIN", "MAX") or (element_of(name, {}) and len(values) == 1):
            return _Bound((min if name.lower() == "min" else max)(values, key=self.size), uniform)
        if _ROUNDS_UP.search(name) and len(values) == 2:
            return _Bound((values[0] + values[1] - _ONE) // values[1], uniform)
        raise ValueError(name)

    def _along(self, sizes: str, axis: str) -> Polynomial:
        listed = parts_of(sizes[5:-1]) if sizes.startswith("dim3(") else [sizes]
        return self._bound_of([*listed, "1", "1", "1"]["xyz".index(axis)]).largest


def _with_one_name_a_value(body: str) -> str:
    """An index that is set anew in its own block, as in a transpose, is another from there on."""
    for number, found in reversed(list(enumerate(_SET_ANEW.finditer(body)))):
        name, before = found[1], body[: found.start()]
        declared = re.search(rf"(?:\b(?:int|unsigned|long|\w+_t)\s|,)\s*{name}\s*=(?!=)", before)
        since = before[declared.end() :] if declared else "{"
        if since.count("{") == since.count("}"):
            rest = re.sub(rf"(?<![\w.]){name}\b", f"{name}_{number}_", body[found.end() :])
            body = f"{before} {name}_{number}_ ={found[2]}{rest}"
    return body


def operand(text: str) -> str:
    """Up to the bracket, separator or logical operator that ends it."""
    depth = 0
    for mark in re.finditer(r"[()\[\];,?{]|&&|\|\|", text):
        if mark[0] in "([":
            depth += 1
        elif not depth:
            return text[: mark.start()]
        elif mark[0] in ")]":
            depth -= 1
    return text
