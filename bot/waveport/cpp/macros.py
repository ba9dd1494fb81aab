"""Macro definitions and their expansion, with each token's origin kept."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from waveport.cpp.limits import MAX_MACRO_TOKENS, Deadline, UnanalysableError
from waveport.cpp.text import SourceFile, Span, words_of

_TOKEN = re.compile(
    r"""[A-Za-z_]\w* | \.?\d(?:[eEpP][+-]|[\w.'])* | "[^"\n]*" | '0'
      | <<< | >>> | <<= | >>= | \.\.\. | \#\# | :: | -> | \+\+ | -- | << | >> | && | \|\|
      | [-+*/%&|^<>=!]= | [^\s\\]""",
    re.VERBOSE | re.ASCII,
)
_PASTED = re.compile(r"\b\w++(?:[\s\\]*+##[\s\\]*+\w++)++")
_SHORTEST_STEM = 3


class Token(NamedTuple):
    text: str
    file: SourceFile
    start: int


def tokenize(file: SourceFile, code: str, start: int, end: int) -> list[Token]:
    return [Token(match[0], file, match.start()) for match in _TOKEN.finditer(code, start, end)]


@dataclass(eq=False, slots=True)
class Macro:
    name: str
    parameters: tuple[str, ...] | None  # None for an object-like macro
    name_span: Span
    body: Span
    certain: bool = True  # False where a condition that we cannot decide chose this definition
    text: str = field(init=False)  # of its body
    _tokens: list[Token] | None = field(default=None, init=False)
    _words: frozenset[str] | None = field(default=None, init=False)
    _doubted: "Macro | None" = field(default=None, init=False)

    def __post_init__(self) -> None:
        file, start, end = self.body
        self.text = file.masked[start:end]

    @property
    def doubted(self) -> "Macro":
        """Always the same object, so that a test which read it can be answered from memory."""
        if self._doubted is None:
            self._doubted = replace(self, certain=False)
        return self._doubted

    @property
    def tokens(self) -> list[Token]:
        if self._tokens is None:
            file, start, end = self.body
            self._tokens = tokenize(file, file.masked, start, end)
        return self._tokens

    @property
    def words(self) -> frozenset[str]:
        if self._words is None:
            self._words = words_of(self.text).difference(self.parameters or ())
        return self._words


def pasted_names(macro: Macro) -> list[re.Pattern[str]]:
    """What each `a##b` with a fixed part may come to."""
    parameters = macro.parameters or ()
    pasted = (re.findall(r"\w+", each) for each in _PASTED.findall(macro.text))
    return [
        re.compile("".join(r"\w*" if word in parameters else word for word in words))
        for words in pasted
        if sum(len(word) for word in words if word not in parameters) >= _SHORTEST_STEM
    ]


def predefined(name: str, value: str) -> Macro:
    file = SourceFile("", f"{name} {value}".encode())
    return Macro(name, None, Span(file, 0, len(name)), Span(file, len(name), len(file.text)))


class Expander:
    """Expands the macros that `lookup` returns. It is told whether a `(` follows the name.

    `kept` gives a macro that `lookup` leaves as a name, for where its value is pasted.
    """

    def __init__(
        self,
        lookup: Callable[[str, bool], Macro | None],
        deadline: Deadline | None = None,
        kept: Callable[[str], Macro | None] = lambda _: None,
    ) -> None:
        self._lookup = lookup
        self._kept = kept
        self._passed_on: set[Token] = set()  # in an argument, which a compiler expands in full
        self._deadline = deadline
        self._tokens_left = MAX_MACRO_TOKENS

    def expand(self, tokens: Sequence[Token], active: frozenset[str] = frozenset()) -> list[Token]:
        self._spend(len(tokens))
        result: list[Token] = []
        pending = list(reversed(tokens))
        callers: frozenset[str] = frozenset()  # the macros that produced the next token
        while pending:
            token, hidden = pending.pop(), active
            if callers:
                hidden, callers = active | callers, frozenset()
            if not token.text.isidentifier() or token.text in hidden:
                result.append(token)
                continue
            called = bool(pending) and pending[-1].text == "("
            macro = self._lookup(token.text, called)
            if macro is None or (macro.parameters is not None and not called):
                result.append(token)
                continue
            arguments = [] if macro.parameters is None else self._take_arguments(pending)
            body = self._substitute(macro, arguments, active)
            expanded = self.expand(body, hidden | {macro.name})
            # A macro may end in the name of another one, whose arguments follow.
            if expanded and pending and pending[-1].text == "(":
                pending.append(expanded.pop())
                callers = hidden | {macro.name}
            result += expanded
        return result

    def _spend(self, tokens: int) -> None:
        self._tokens_left -= tokens + 1
        if self._deadline:
            self._deadline.tick()
        if self._tokens_left < 0:
            raise UnanalysableError(f"macros expand past the limit of {MAX_MACRO_TOKENS:,} tokens")

    @staticmethod
    def _take_arguments(pending: list[Token]) -> list[list[Token]]:
        """Each argument but the last keeps its comma, which `__VA_ARGS__` needs."""
        arguments: list[list[Token]] = [[]]
        pending.pop()
        depth = 1
        while pending:
            token = pending.pop()
            depth += (token.text == "(") - (token.text == ")")
            if depth == 0:
                break
            arguments[-1].append(token)
            if depth == 1 and token.text == ",":
                arguments.append([])
        return arguments

    def _value_of(self, token: Token) -> list[Token]:
        """The `32` of `N` in `CAT(w, N)`, where `CAT` hands it to another macro that pastes."""
        if token not in self._passed_on or not self._kept(token.text):
            return [token]
        return Expander(lambda name, _: self._kept(name), self._deadline).expand([token])

    def _substitute(
        self, macro: Macro, arguments: list[list[Token]], active: frozenset[str]
    ) -> list[Token]:
        bound = _bind(macro.parameters or (), arguments)
        expanded: dict[str, list[Token]] = {}
        body = macro.tokens
        result: list[Token] = []
        operand = 0  # where the left side of a `##` starts: it may be empty
        for index, token in enumerate(body):
            if token.text in ("#", "##"):
                continue
            before = body[index - 1].text if index else ""
            if token.text not in bound and before != "##":
                operand = len(result)
                result.append(token)
                continue
            after = body[index + 1].text if index + 1 < len(body) else ""
            if token.text not in bound:
                replacement = [token]
            elif before == "#":
                replacement = [token._replace(text='""')]
            elif "##" in (before, after):
                replacement = bound[token.text]
                if len(replacement) == 1 and body[index - 2].text != ",":
                    replacement = self._value_of(replacement[0])
            else:
                if token.text not in expanded:
                    expanded[token.text] = self.expand(bound[token.text], active)
                    self._passed_on.update(expanded[token.text])
                replacement = expanded[token.text]
            self._spend(len(replacement) - 1)
            if before != "##":
                operand = len(result)
            elif result and result[-1].text == ",":
                result = result if replacement else result[:-1]
            elif len(result) > operand and replacement:
                pasted = result[-1].text + replacement[0].text
                self._spend(len(pasted))
                result[-1] = result[-1]._replace(text=pasted)
                replacement = replacement[1:]
            result += replacement
        return result


def _bind(parameters: tuple[str, ...], arguments: list[list[Token]]) -> dict[str, list[Token]]:
    bound: dict[str, list[Token]] = {}
    for index, name in enumerate(parameters):
        if name.endswith("..."):
            rest = [token for argument in arguments[index:] for token in argument]
            bound[name[:-3].strip() or "__VA_ARGS__"] = rest
        elif index < len(arguments):
            bound[name] = arguments[index][:-1] if index + 1 < len(arguments) else arguments[index]
        else:
            bound[name] = []
    return bound
