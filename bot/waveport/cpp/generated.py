"""What macros declare outside functions, as `DEFINE_TRAITS(half, 8)` does."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from waveport.cpp.directives import Directives
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.macros import Expander, Macro, Token, tokenize
from waveport.cpp.outline import MacroUse, PreprocessedFile
from waveport.cpp.text import SourceFile, Span


class Generated(NamedTuple):
    """It stands in no file. So its functions are prototypes: their code is read in the macro."""

    view: PreprocessedFile
    uses: list[Span]  # for each of its lines

    def use_of(self, span: Span) -> Span:
        return self.uses[span.line - 1]


def generated_by(
    view: PreprocessedFile, uses: Sequence[MacroUse], macro_at: Callable[[str, Span], Macro | None]
) -> Generated | None:
    """As far as the limit of one expansion lets them be read."""
    lines: dict[Span, str] = {}

    def lookup(name: str, called: bool) -> Macro | None:
        macro = macro_at(name, use.span)
        return macro if macro and (called or ";" in macro.text) else None

    expander = Expander(lookup, kept=lambda name: macro_at(name, use.span))
    with suppress(UnanalysableError):
        for use in uses:
            text = _spelled(expander.expand(tokenize(view.file, view.code, *use.span[1:])))
            text += ";" * view.code.startswith(";", use.span.end)
            if text.endswith((";", "}")) and text.count("{") == text.count("}"):
                path = use.namespace.path if use.namespace else ()
                opened = "".join(f"namespace {name} {{" for name in path)
                lines[use.span] = f"{opened} {text} {'}' * len(path)}"
    with suppress(UnanalysableError):
        return Generated(_without_bodies("\n".join(lines.values())), list(lines)) if lines else None
    return None


def _spelled(tokens: list[Token]) -> str:
    """Tokens that touch in the source still do: `f<T>` must stay apart from `a < b`."""
    ends = [-1, *(token.start + len(token.text) for token in tokens)]
    return "".join(" " * (t.start != end) + t.text for t, end in zip(tokens, ends, strict=False))


def _without_bodies(text: str) -> PreprocessedFile:
    view = PreprocessedFile(Directives(SourceFile("", text.encode("latin-1"))), (), Deadline())
    starts = [0, *(function.body.end for function in view.functions)]
    ends = [*(function.body.start for function in view.functions), len(text)]
    pieces = [text[start:end] for start, end in zip(starts, ends, strict=True)]
    return _without_bodies(";".join(pieces)) if view.functions else view
