"""Rewrites of a source file that keep its meaning and its line numbers."""

import re

from waveport.cpp.brackets import closing
from waveport.cpp.text import mask

_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.MULTILINE)
_HELPER = re.compile(r"__device__[^;{}()]*?(?<![\w:~])([a-z]\w*)\s*\([^;{}]*\)\s*\{")
_CONSTANT = re.compile(r"^(?:static )?constexpr \w+ (\w+) =", re.MULTILINE)
_DECLARATION = re.compile(r"(?<=[;{])\s+((?:int|unsigned|float) (\w+)) = [^;,]*;")


def _code(text):
    """Without comments, strings and directives."""
    return _DIRECTIVE.sub(lambda found: re.sub(r".", " ", found[0]), mask(text))


def _inserted(text, insertions):
    for at, words in sorted(insertions, reverse=True):
        text = text[:at] + words + text[at:]
    return text


def _first_code_after_includes(text):
    """Where the first line of code outside any `#if` starts, if no code precedes it."""
    code, masked = _code(text), mask(text)
    start = len(code) - len(code.lstrip())
    before, after = masked[:start], masked[start:]
    nested = len(re.findall(r"#\s*if", before)) != len(re.findall(r"#\s*endif", before))
    return None if nested or not code.strip() or re.search(r"#\s*include", after) else start


def indented(text):
    return re.sub(r"(?m)^(?=.)", "    ", text)


def in_a_namespace(text):
    """A using-directive keeps the names visible to other files."""
    start = _first_code_after_includes(text)
    if start is None or re.search(r"\bmain\s*\(|(?<![\w>])::\w|\boperator\b", _code(text)):
        return text
    opened = _inserted(text, [(start, "namespace wrapped { ")])
    return opened.rstrip("\n") + "\n} using namespace wrapped;\n"


def _before_the_code(text, declarations):
    start = _first_code_after_includes(text)
    return text if start is None or not declarations else _inserted(text, [(start, declarations)])


def _helpers(text):
    return sorted(set(_HELPER.findall(_code(text))) - {"operator"})


def with_unused_overloads(text):
    tag = f"Unused{len(text)}"  # a header and its includer may not define one type
    overloads = [f"__device__ inline int {f}({tag}) {{ return 7; }} " for f in _helpers(text)]
    return _before_the_code(text, "".join([f"struct {tag} {{}}; ", *overloads]))


def with_unused_namesakes(text):
    namesakes = [
        f"template <class... A> __device__ int {name}(A...) {{ return 7; }}"
        for name in _helpers(text)
    ]
    namesakes += [f"constexpr int {name} = 7;" for name in set(_CONSTANT.findall(_code(text)))]
    return _before_the_code(text, f"namespace unused {{ {' '.join(sorted(namesakes))} }} ")


def with_split_declarations(text):
    """`int x = 1;` in a function becomes `int x; x = 1;`."""
    code = _code(text)
    bodies = [(at.end(), closing(code, at.end() - 1)) for at in re.finditer(r"\)\s*\{", code)]
    return _inserted(
        text,
        [
            (found.end(1), f"; {found[2]}")
            for found in _DECLARATION.finditer(code)
            if any(start <= found.start() < end for start, end in bodies)
        ],
    )


TRANSFORMATIONS = {
    change.__name__: change
    for change in (
        indented,
        in_a_namespace,
        with_unused_overloads,
        with_unused_namesakes,
        with_split_declarations,
    )
}
