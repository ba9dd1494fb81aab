"""Python's operators, on values that may be unknown."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.python.objects import (
    NOTHING,
    Dictionary,
    List,
    PathText,
    Unknown,
    Value,
    either,
    for_each,
    from_truth,
    is_known,
    items_of,
    text_of,
    truth_of,
)
from waveport.project.buildfiles.values import MAX_TEXT, NEVER, UNDECIDED, UNKNOWN, Truth, surely

_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.BitOr: operator.or_,
    ast.BitAnd: operator.and_,
}
_ORDER: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_ON = ("1", "true", "on", "yes", "y")  # a switch that is on is taken to be spelled as expected


def bounded(text: str) -> str:
    return text if len(text) <= MAX_TEXT else UNKNOWN


def binary(symbol: ast.operator, left: Value, right: Value, at: Place) -> Value:
    if isinstance(left, List) or isinstance(right, List):
        if isinstance(symbol, ast.Add | ast.BitOr):
            return List.of(items_of(left, at) + items_of(right, at))
        if isinstance(symbol, ast.Sub):
            gone = {item.value for item in items_of(right) if item.usual}
            return List.of([item for item in items_of(left, at) if item.value not in gone])
    if isinstance(symbol, ast.Div) and (isinstance(left, str) or isinstance(right, str)):
        return PathText(bounded(posixpath.join(text_of(left), text_of(right))))
    if isinstance(symbol, ast.Add) and (isinstance(left, str) or isinstance(right, str)):
        return bounded(text_of(left) + text_of(right))
    if isinstance(symbol, ast.Add) and isinstance(left, tuple) and isinstance(right, tuple):
        return left + right if len(left) + len(right) < 1000 else Unknown()
    if isinstance(symbol, ast.Mod) and isinstance(left, str):
        values = map(text_of, right if isinstance(right, tuple) else (right,))
        return bounded(re.sub(r"%[sd]", lambda _: next(values, UNKNOWN)[:1000], left))
    if all(isinstance(each, int) and abs(each) < 2**64 for each in (left, right)):
        with suppress(KeyError, ZeroDivisionError):
            return _ARITHMETIC[type(symbol)](left, right)
    return Unknown()


def compare(symbol: ast.cmpop, left: Value, right: Value) -> Truth:
    return truth_of(for_each(lambda a, b: from_truth(_compare(symbol, a, b)), left, right))


def _compare(symbol: ast.cmpop, left: Value, right: Value) -> Truth:
    if isinstance(symbol, ast.Eq | ast.Is):
        return _equal(left, right)
    if isinstance(symbol, ast.NotEq | ast.IsNot):
        return ~_equal(left, right)
    if isinstance(symbol, ast.In | ast.NotIn):
        found = _contains(right, left)
        return found if isinstance(symbol, ast.In) else ~found
    if is_known(left) and is_known(right):
        with suppress(TypeError):
            return surely(_ORDER[type(symbol)](left, right))
    return UNDECIDED


def _equal(left: Value, right: Value) -> Truth:
    if is_known(left) and is_known(right):
        are_on = left == "1" and isinstance(right, str) and right.lower() in _ON
        return surely(are_on or left == right)
    if right is NOTHING and not isinstance(left, Unknown) and left != UNKNOWN:
        return NEVER
    return UNDECIDED


def _contains(whole: Value, part: Value) -> Truth:
    if isinstance(whole, str):
        if isinstance(part, str) and is_known(part) and part in whole:
            return surely(True)
        return NEVER if is_known(whole) and is_known(part) else UNDECIDED
    found = NEVER
    for item in items_of(whole):
        found |= item.present & truth_of(for_each(_is_same, part, item.value))
    return found


def _is_same(left: Value, right: Value) -> Value:
    return from_truth(_equal(left, right))


def subscript(whole: Value, key: Value) -> Value:
    if isinstance(whole, Dictionary):
        if is_known(key):
            return Unknown() if whole.table.get(key) is None else whole.table[key]
        found: Value = None
        for each in whole.table.values():
            found = either(found, each, None)
        return Unknown() if found is None else found
    if isinstance(key, slice) and isinstance(whole, List):
        items = items_of(whole)
        return List.of(items[key] if all(item.usual for item in items) else items)
    if isinstance(whole, List) and all(item.usual for item in items_of(whole)):
        whole = tuple(item.value for item in items_of(whole))
    if isinstance(key, int | slice) and (isinstance(whole, tuple) or is_known(whole)):
        with suppress(IndexError, TypeError, ValueError):
            return whole[key]
    return Unknown()
