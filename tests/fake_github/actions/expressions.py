"""The `${{ }}` language: contexts, literals, logic, equality and a few functions."""

import json
import re

TOKEN = re.compile(r"'(?:[^']|'')*'|[A-Za-z_][\w.-]*|\d+|&&|\|\||[=!]=|\S")
EMBEDDED = re.compile(r"\$\{\{(.*?)\}\}(?!\})", re.DOTALL)
LITERALS = {"true": True, "false": False, "null": None}


def as_text(value):
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


def _folded(value):
    return as_text(value).lower()


def _contains(whole, part):
    return _folded(part) in (map(_folded, whole) if isinstance(whole, list) else _folded(whole))


FUNCTIONS = {
    "contains": _contains,
    "startswith": lambda text, start: _folded(text).startswith(_folded(start)),
    "format": lambda text, *values: text.format(*map(as_text, values)),
    "fromjson": json.loads,
    "tojson": json.dumps,
}


def substitute(template, contexts):
    return EMBEDDED.sub(lambda match: as_text(evaluate(match[1], contexts)), as_text(template))


def holds(condition, contexts, status):
    """An `if:`. Unless it asks for the status itself, it also needs all before it to succeed."""
    text = EMBEDDED.sub(r"\1", as_text(condition)) or "true"
    if not re.search(r"\b(always|success|failure|cancelled)\(", text):
        text = f"success() && ({text})"
    asking = {
        name: lambda name=name: status == name for name in ("success", "failure", "cancelled")
    }
    return bool(evaluate(text, contexts, asking | {"always": lambda: True}))


def evaluate(text, contexts, functions=None):
    parser = _Parser(TOKEN.findall(text), contexts, FUNCTIONS | (functions or {}))
    value = parser.either()
    if parser.tokens:
        raise SyntaxError(f"Unexpected {parser.tokens[0]!r} in: {text}")
    return value


class _Parser:
    def __init__(self, tokens, contexts, functions):
        self.tokens, self.contexts, self.functions = tokens, contexts, functions

    def _take(self, *wanted):
        return self.tokens.pop(0) if self.tokens and self.tokens[0] in wanted else None

    def _expect(self, wanted):
        if not self._take(wanted):
            raise SyntaxError(f"Expected {wanted!r} before {self.tokens}")

    def either(self):
        value = self._both()
        while self._take("||"):
            other = self._both()
            value = value or other
        return value

    def _both(self):
        value = self._comparison()
        while self._take("&&"):
            other = self._comparison()
            value = value and other
        return value

    def _comparison(self):
        value = self._operand()
        while operator := self._take("==", "!="):
            value = _equal(value, self._operand()) == (operator == "==")
        return value

    def _operand(self):
        token = self.tokens.pop(0)
        if token == "!":
            return not self._operand()
        if token == "(":
            value = self.either()
            self._expect(")")
            return value
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if token.isdigit():
            return int(token)
        if token in LITERALS:
            return LITERALS[token]
        return self._call(token) if self._take("(") else self._look_up(token)

    def _call(self, name):
        arguments = []
        while not self._take(")"):
            if arguments:
                self._expect(",")
            arguments.append(self.either())
        return self.functions[name.lower()](*arguments)

    def _look_up(self, path):
        context, *names = path.split(".")
        if context not in self.contexts:
            raise NameError(f"Unrecognized named-value: {context!r}")
        value = self.contexts[context]
        for name in names:
            value = value.get(name) if isinstance(value, dict) else None
        return value


def _equal(one, other):
    """Strings compare without case; values of different types compare as numbers."""
    if isinstance(one, str) and isinstance(other, str):
        return one.lower() == other.lower()
    try:
        return float(one or 0) == float(other or 0)
    except ValueError:
        return False
