"""Questions about how a file uses a name, which need no trace of its functions."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import chain, pairwise

from waveport.analysis.unit import Unit
from waveport.cpp.brackets import closing, split_arguments
from waveport.cpp.directives import Branch, Conditional, Include
from waveport.cpp.macros import Macro
from waveport.cpp.text import Span, occurrences, without_comments
from waveport.cpp.variables import assignment_at, assignments, declarations

_NAME_AT_THE_END = re.compile(r"\b(\w++)\s*+$")
_PARENTHESIS = re.compile("[()]")
_LONGEST_CALL = 2_000
_MOST_MACROS_DEEP = 3


def is_variable(unit: Unit, name: str, span: Span) -> bool:
    """As in `bool cudaSuccess = …`, `hipError_t cudaError` and `template <class curandState>`."""
    function = unit.view.function_at(span.start)
    return is_member(span) or any(
        of_type == "typename" or not function or function.span.start <= at < function.span.end
        for at, of_type in _declarations(unit.view.code, name)
    )


@lru_cache(maxsize=64)
def _declarations(code: str, name: str) -> list[tuple[int, str]]:
    return list(declarations(code, name))


def local_constants(unit: Unit, name: str) -> Iterator[tuple[Span, Span]]:
    """The name and the value of each variable of a function that keeps its first value."""
    file, code = unit.file, unit.view.code
    for at, _ in _declarations(code, name):
        function, first = unit.view.function_at(at), assignment_at(code, at, at + len(name))
        if function and first and not first.is_default:
            rest = code[first.end : function.span.end]
            is_replaced = any(each.operator == "=" for each in assignments(rest, name))
            if not is_replaced and not re.search(rf"[(,]\s*&\s*{name}\b", rest):
                yield Span(file, at, at + len(name)), Span(file, first.start, first.end)


def is_member(span: Span) -> bool:
    return span.file.masked[max(span.start - 40, 0) : span.start].rstrip().endswith((".", "->"))


def is_member_of(unit: Unit, span: Span, type_name: str) -> bool:
    """Whether the file declares the object before the dot with that type, under any vendor."""
    before = span.file.masked[max(span.start - 80, 0) : span.start]
    owner = re.search(r"(\w+)(?:\[[^\]]*\])?\s*(?:\.|->)\s*$", before)
    stem = type_name.removeprefix("hip").removesuffix("_t")
    return bool(owner and any(stem in each for _, each in _declarations(unit.view.live, owner[1])))


def is_called(span: Span) -> bool:
    return span.file.masked[span.end : span.end + 20].lstrip().startswith(("(", "<"))


def is_discarded(unit: Unit, span: Span, depth: int = 0) -> bool:
    """Whether it stands in an argument that a macro drops, quotes or pastes into another name."""
    code = unit.view.live if span.file is unit.file else span.file.masked
    for opening in _open_parentheses(code, span.start):
        name = _NAME_AT_THE_END.search(code, max(opening - 100, 0), opening)
        macro = name and unit.symbols.macro(name[1], span)
        if not (macro and macro.parameters and macro.certain) or depth == _MOST_MACROS_DEEP:
            continue
        unit.deadline.tick()
        listed = split_arguments(code, opening + 1, closing(code, opening) - 1, templates=False)
        position = min(sum(end <= span.start for _, end in listed), len(macro.parameters) - 1)
        uses = _plain_uses(macro, macro.parameters[position])
        if all(is_discarded(unit, use, depth + 1) for use in uses):
            return True
    return False


def _open_parentheses(code: str, offset: int) -> list[int]:
    stack: list[int] = []
    for bracket in _PARENTHESIS.finditer(code, max(offset - _LONGEST_CALL, 0), offset):
        if bracket[0] == "(":
            stack.append(bracket.start())
        elif stack:
            stack.pop()
    return stack


def _plain_uses(macro: Macro, parameter: str) -> Iterator[Span]:
    name = parameter.removesuffix("...").strip() or "__VA_ARGS__"
    texts = ["", "", *(token.text for token in macro.tokens), ""]
    for at, token in enumerate(macro.tokens, 2):
        is_pasted = texts[at + 1] == "##" or (texts[at - 1] == "##" and texts[at - 2] != ",")
        if token.text == name and texts[at - 1] != "#" and not is_pasted:
            yield Span(token.file, token.start, token.start + len(name))


def members_used(
    unit: Unit, namespace: str, members: Collection[str] | None = None
) -> Iterator[tuple[str, Span]]:
    """Each `namespace::member`, under an alias too. Without `members`, any member counts."""
    if members is not None and unit.words.isdisjoint(members):
        return
    spellings = {namespace}
    for view in unit.symbols.views:
        spellings.update(alias for alias, meant in view.namespace_aliases if meant == namespace)
    if spellings := spellings & unit.words:
        member = "|".join(members or [r"\w+"])
        pattern = re.compile(rf"\b(?:{'|'.join(sorted(spellings))})\s*::\s*({member})\b")
        yield from ((match[1], span) for match, span in unit.matches(pattern))


def spellings_in(branch: Branch, name: str) -> Iterator[Span]:
    file, start, end = branch.test
    return (Span(file, at, at + len(name)) for at in occurrences(file.masked, name, start, end))


def asks_if_defined(unit: Unit, names: Collection[str]) -> bool:
    """In any branch."""
    directives = unit.inclusion.directives
    tests = [branch.tokens for each in directives.all(Conditional) for branch in each.branches]
    tests += [macro.tokens for macro in directives.all(Macro)]
    pairs = (pairwise(each.text for each in tokens if each.text != "(") for tokens in tests)
    return any(word == "defined" and name in names for word, name in chain.from_iterable(pairs))


def say_the_same(one: Branch, other: Branch) -> bool:
    """An attribute means the same with and without its underscores."""
    texts = (without_comments(file.text[start:end]) for file, start, end in (one.body, other.body))
    first, second = (re.sub(r"\(\(__(\w+)__", r"((\1", text).split() for text in texts)
    return first == second


def line_of(span: Span) -> Span:
    file = span.file
    return Span(file, file.line_start(span.line), file.line_start(span.line + 1) - 1)


def depends_on_release(unit: Unit, span: Span) -> bool:
    around = unit.inclusion.choices_around(span.start) if span.file is unit.file else []
    return any("VERSION" in word for choice in around for word in choice.conditional.words)


def all_includes(unit: Unit) -> Iterator[Include]:
    """The live ones of the whole translation unit."""
    for inclusion in unit.symbols.preprocessor.inclusions.values():
        yield from inclusion.includes
