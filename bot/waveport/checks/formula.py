"""The arithmetic of `shape`, `bytes` and `flops`. It is parsed and never executed."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

MAX_CHARACTERS = 500
_LARGEST = 2**100

_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: lambda base, power: base**power if abs(power) <= 100 else math.inf,
    ast.LShift: lambda value, bits: value << bits if bits <= 100 else math.inf,
    ast.RShift: operator.rshift,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"min": min, "max": max, "log2": math.log2}


def evaluate(formula: str | float, values: Mapping[str, object], *, whole: bool = False) -> float:
    """With `whole`, `/` rounds down, as it does in the launch line. Raises `ValueError`."""
    if not isinstance(formula, str):
        return formula
    if len(formula) > MAX_CHARACTERS:
        raise ValueError(f"a formula may have {MAX_CHARACTERS} characters")

    def value_of(node: ast.expr) -> float:
        result: object
        match node:
            case ast.Constant(value=result):
                pass
            case ast.Name(id=name):
                if name not in values:
                    raise ValueError(f"{name} is neither a value of the case nor a knob")
                result = values[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                result = -value_of(operand)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                kind = ast.FloorDiv if whole and isinstance(op, ast.Div) else type(op)
                result = _OPERATORS[kind](value_of(left), value_of(right))
            case ast.Call(func=ast.Name(id=name), args=given, keywords=[]) if name in _FUNCTIONS:
                result = _FUNCTIONS[name](*map(value_of, given))
            case _:
                raise ValueError("only + - * / % ** << >>, min, max and log2 are allowed")
        if not isinstance(result, int | float) or not abs(result) < _LARGEST:
            raise ValueError("it is not a number, or too large")
        return result

    try:
        return value_of(ast.parse(formula.strip(), mode="eval").body)
    except (SyntaxError, RecursionError, TypeError):
        raise ValueError(f"{formula!r} is not a formula") from None
    except (ArithmeticError, ValueError) as error:
        raise ValueError(f"{formula!r}: {error}") from None
