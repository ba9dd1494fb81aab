"""Turns `kernel<<<grid, block>>>(arguments)` into a call to the runtime."""

import re
from collections.abc import Iterator

from waveport.cpp.brackets import opening_angle, split_arguments
from waveport.emulator.text import Splice, Text

_LAUNCH = re.compile(r"(?<!operator)<<\s*<")
_LAUNCH_END = re.compile(r"[(\[{]|>\s*>\s*>\s*(?=\()|;")
# Copying one of these would lose the conversion that the kernel's parameter asks for.
_UNTYPED = re.compile(r"\s*(?:0|__null|\{.*\})\s*", re.DOTALL)
# The arguments are copied from the host's stack.
_UNCHECKED = '__attribute__((no_sanitize("thread"), no_sanitize_coverage))'
_ERASED_KERNEL = re.compile(
    r"""\bhipLaunch(?:Cooperative)?Kernel\s*\(\s*
        (\(\s*(?:const\s+)?void\s*\*\s*\) | \w+_cast\s*<\s*(?:const\s+)?void\s*\*\s*>)""",
    re.VERBOSE,
)


def launches(text: Text) -> Iterator[Splice]:
    for call in _ERASED_KERNEL.finditer(text.code):
        yield Splice(*call.span(1), "")  # the kernel's type tells what its arguments are
    for opening in _LAUNCH.finditer(text.code):
        closing = _LAUNCH_END.search(text.code, opening.end())
        while closing and closing[0] in "([{":
            closing = _LAUNCH_END.search(text.code, text.partner(closing.start()))
        if closing and closing[0] != ";":
            yield from _launch(text, opening, closing)


def _launch(text: Text, opening: re.Match[str], closing: re.Match[str]) -> Iterator[Splice]:
    """The host works the arguments out once. Each run of typed ones is the pack of a lambda."""
    start, end = _callee_start(text, opening.start()), text.partner(closing.end())
    runs: list[list[tuple[int, int]]] = [[]]
    passed = ["__arguments0..."]
    for span in split_arguments(text.code, closing.end() + 1, end):
        if _UNTYPED.fullmatch(text.code[slice(*span)]):
            passed += text.flat(*span), f"__arguments{len(runs)}..."
            runs.append([])
        else:
            runs[-1].append(span)
    lambdas = "".join(f"[&](auto... __arguments{number}) {{ " for number in range(len(runs)))
    yield Splice(start, opening.end(), f"({lambdas}::waveport::Launch(")
    calls = (
        f")([&]() {_UNCHECKED} {{ {text.flat(start, opening.start())}({', '.join(passed)}); }}); }}"
    )
    for run in reversed(runs[1:]):
        calls += f"({text.flat(run[0][0], run[-1][1]) if run else ''}); }}"
    yield Splice(*closing.span(), calls)
    yield Splice(runs[0][-1][1] if runs[0] else closing.end() + 1, end + 1, "))")


def _callee_start(text: Text, end: int) -> int:
    """Walks back over `scope::name<arguments>`, `(expression)` or `table[index]`."""
    code = text.code

    def skip_space(at: int) -> int:
        while at and code[at - 1].isspace():
            at -= 1
        return at

    at = skip_space(end)
    while at:
        if code[at - 1] == ")":
            return min(text.partner(at - 1), at - 1)
        if code[at - 1] == "]":
            at = skip_space(min(text.partner(at - 1), at - 1))
            continue
        if code[at - 1] == ">":
            at = skip_space(opening_angle(code, at - 1) or 0)
        while at and (code[at - 1].isalnum() or code[at - 1] == "_"):
            at -= 1
        before = skip_space(at)
        joint = next((j for j in ("::", "->", ".") if code.endswith(j, 0, before)), None)
        if not joint:
            return at
        at = before - len(joint)
        if joint == "::" and not (code[at - 1].isalnum() or code[at - 1] in "_>"):
            return at
    return at
