"""Code with its layout, and then its names, taken away, so that it can be recognised again."""

import re

Tokens = tuple[str, ...]

_TOKEN = re.compile(
    r"""//.*|/\*.*?(?:\*/|$)|(\#\s*include\s*<[^>\n]*>|"(?:\\.|[^"\\\n])*"?|\w+|::|[!-\[\]-~])""",
    re.ASCII | re.MULTILINE,
)
_NOT_THE_USERS = re.compile(
    r"""
    [^A-Za-z_] | __ | [A-Za-z0-9_]+_t$ | (?:cu|nv|hip|roc|nccl)[a-z]*[A-Z] | (?:CU|NV|HIP)[A-Z]*_
    | (?: warpSize|threadIdx|blockIdx|blockDim|gridDim|asm|auto|bool|char|short|int|long|unsigned
        |float|double|half|if|for|while|return )$
    """,
    re.VERBOSE,
)


def tokens(code: str) -> Tokens:
    """The code without spacing, comments and line continuations."""
    return tuple(filter(None, _TOKEN.findall(code)))


def shape(words: Tokens) -> Tokens:
    """The tokens with the user's own names numbered, so that a rename leaves them the same."""
    numbers: dict[str, str] = {}
    return tuple(
        word
        if _NOT_THE_USERS.match(word) or after == "::"
        else numbers.setdefault(word, f"${len(numbers)}")
        for word, after in zip(words, (*words[1:], ""), strict=False)
    )
