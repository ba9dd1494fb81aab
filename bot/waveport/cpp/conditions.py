"""The value of an `#if` test: true, false, or None where it rests on something we cannot know."""

from collections.abc import Callable, Sequence
from enum import Enum

from waveport.cpp import integers
from waveport.cpp.macros import Expander, Macro, Token


class Absent(Enum):
    UNDEFINED = "certainly not defined"
    UNKNOWN = "perhaps defined by the build or by a header that we cannot see"


Definition = Macro | Absent

_LEVELS = ("|| or", "&& and", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {symbol: rank for rank, level in enumerate(_LEVELS, 1) for symbol in level.split()}


def evaluate(tokens: Sequence[Token], lookup: Callable[[str], Definition]) -> bool | None:
    def expandable(name: str, _called: bool) -> Macro | None:
        found = lookup(name)
        return found if isinstance(found, Macro) and found.certain else None

    settled = _settle_defined(tokens, lookup)
    if any(token.text.isidentifier() for token in settled):
        settled = Expander(expandable).expand(settled)
    value = _Parser([token.text for token in settled], lookup).whole()
    return None if value is None else bool(value)


def _settle_defined(tokens: Sequence[Token], lookup: Callable[[str], Definition]) -> list[Token]:
    """Replaces each `defined X` before expansion can replace its X. `@` stands for unknown."""
    result = []
    pending = list(reversed(tokens))
    while pending:
        token = pending.pop()
        if token.text == "defined" and pending:
            bracketed = pending[-1].text == "(" and len(pending) >= 3
            found = lookup(pending[-2 if bracketed else -1].text)
            del pending[-3 if bracketed else -1 :]
            certain = isinstance(found, Macro) and found.certain
            token = token._replace(
                text="1" if certain else "0" if found is Absent.UNDEFINED else "@"
            )
        result.append(token)
    return result


class _Parser:
    def __init__(self, words: list[str], lookup: Callable[[str], Definition]) -> None:
        self._pending = words[::-1]
        self._lookup = lookup

    def whole(self) -> int | None:
        value = self._choice()
        return None if self._pending else value

    def _take(self, word: str) -> bool:
        taken = bool(self._pending) and self._pending[-1] == word
        if taken:
            self._pending.pop()
        return taken

    def _choice(self) -> int | None:
        test = self._binary(1)
        if not self._take("?"):
            return test
        then = self._choice()
        self._take(":")
        otherwise = self._choice()
        if test is None:
            return then if then == otherwise else None
        return then if test else otherwise

    def _binary(self, lowest: int) -> int | None:
        left = self._operand()
        while self._pending and (rank := _PRECEDENCE.get(self._pending[-1], 0)) >= lowest:
            symbol = self._pending.pop()
            left = integers.compute(symbol, left, self._binary(rank + 1))
        return left

    def _operand(self) -> int | None:
        word = self._pending.pop() if self._pending else "@"
        if word == "(":
            value = self._choice()
            return value if self._take(")") else None
        if word in ("!", "not", "-", "+", "~"):
            return integers.compute_unary(word, self._operand())
        if word in ("true", "false"):
            return int(word == "true")
        if not word.isidentifier():
            number = integers.literal(word)
            return number[0] if number else None
        if self._take("("):  # __has_include, or a macro from a header that we cannot see
            depth = 1
            while self._pending and depth:
                inner = self._pending.pop()
                depth += (inner == "(") - (inner == ")")
            return None
        return 0 if self._lookup(word) is Absent.UNDEFINED else None
