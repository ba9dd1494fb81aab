"""C++ integer literals and arithmetic. None stands for a value that is not known."""

import operator
import re
from collections.abc import Callable
from functools import lru_cache

_LITERAL = re.compile(r"(-?)(0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9]\d{0,32})([ulz]*)")
_LIMIT = 1 << 64


@lru_cache(maxsize=4096)
def literal(text: str) -> tuple[int, int] | None:
    """The value of an integer literal and the bits of its type."""
    match = _LITERAL.fullmatch(text.lower().replace("'", ""))
    if not match:
        return None
    sign, digits, suffix = match.groups()
    value = int(digits, 8) if digits.isdigit() and digits[0] == "0" else int(digits, 0)
    signed_decimal = digits[0] != "0" and "u" not in suffix
    wide = "l" in suffix or "z" in suffix or value >= 1 << (31 if signed_decimal else 32)
    return (-value if sign else value), (64 if wide else 32)


def _divide(left: int, right: int) -> int | None:
    if not right:
        return None
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> int | None:
    quotient = _divide(left, right)
    return None if quotient is None else left - quotient * right


_OPERATIONS: dict[str, Callable[[int, int], int | None]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda left, right: left << right if 0 <= right < 64 else None,
    ">>": lambda left, right: left >> right if 0 <= right < 64 else None,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def compute(symbol: str, left: int | None, right: int | None) -> int | None:
    if left is not None and right is not None and (operation := _OPERATIONS.get(symbol)):
        result = operation(left, right)
        return None if result is None or not -_LIMIT < result < _LIMIT else int(result)
    if symbol in ("&&", "and"):
        return 0 if 0 in (left, right) else None if None in (left, right) else 1
    if symbol in ("||", "or"):
        return 1 if left or right else None if None in (left, right) else 0
    return None


def compute_unary(symbol: str, operand: int | None) -> int | None:
    if operand is None:
        return None
    return {"-": -operand, "+": operand, "~": ~operand}.get(symbol, int(not operand))
