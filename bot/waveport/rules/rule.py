"""What a rule is made of. Its text and examples feed the tests, `waveport rules` and the docs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from textwrap import dedent

from waveport.analysis.unit import Unit
from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.findings import Assumption, Edit, Effect, Severity

Place = Site | Span
Cause = tuple[Place | None, str]

# Parts of `compiler_says`.
UNDECLARED = r"undeclared|unknown type|no (member|template|type) named|incomplete type"
STOPPED = r"static assertion|^\"|^[A-Z]|#error"  # an #error is in its author's words


@dataclass(frozen=True)
class Report:
    """A rule's finding, before the engine has placed it and applied the repository's policy."""

    at: Place
    title: str
    message: str
    hint: str
    label: str = ""
    key: str | None = None  # reports with one key have one cause; by default, the function's name
    common: str = ""  # reports that share this have one cause, whichever files they are in
    causes: Sequence[Cause] = ()
    fix: Sequence[Edit] = ()
    severity: Severity | None = None  # this and the next: where it differs from its rule's
    effect: Effect | None = None
    excuse: str = ""  # a sentence on why it may be meant, which makes it a note


@dataclass(frozen=True)
class Example:
    fires: str
    fixed: str
    path: str = "kernel.cu"
    target: str = "gfx942"


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    effect: Effect
    summary: str
    explanation: str
    examples: tuple[Example, ...]
    quiet: tuple[str, ...]
    assumes: Assumption | None
    compiler_says: str  # a pattern for the compiler's error, where the fault gives one
    emulation_shows: bool  # unless it is a build error, since g++ builds what HIP refuses
    rewrite: str  # why no small edit mends it, if that is so
    check: Callable[[Unit], Iterable[Report]]

    @property
    def wide_waves_only(self) -> bool:
        return self.assumes is not None and self.assumes.needs_32_lanes


def rule(
    rule_id: str,
    severity: Severity,
    effect: Effect,
    *examples: Example,
    quiet: Sequence[str] = (),
    assumes: Assumption | None = None,
    compiler_says: str = "",
    emulation_shows: bool = False,
    rewrite: str = "",
) -> Callable[[Callable[[Unit], Iterable[Report]]], Rule]:
    """The check's docstring is the rule's manual entry: one sentence, then the explanation."""

    def define(check: Callable[[Unit], Iterable[Report]]) -> Rule:
        summary, _, explanation = (check.__doc__ or "").partition("\n")
        return Rule(
            rule_id,
            severity,
            effect,
            summary,
            dedent(explanation).strip(),
            tuple(Example(_tidy(e.fires), _tidy(e.fixed), e.path, e.target) for e in examples),
            tuple(map(_tidy, quiet)),
            assumes,
            compiler_says,
            emulation_shows,
            rewrite,
            check,
        )

    return define


def changed(
    source: str, *replacements: str, path: str = "kernel.cu", target: str = "gfx942"
) -> Example:
    """An example whose fixed form is `source` with each old text replaced by the one after it."""
    fixed = source = _tidy(source)
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        fixed = fixed.replace(old, new)
    return Example(source, fixed, path, target)


def quote(place: Place | None, longest: int = 60) -> str:
    """The user's own code, as a code span."""
    span = place.spelled if isinstance(place, Site) else place
    code = span.code.replace("`", "'") if span else ""
    return f"`{code if len(code) <= longest else code[: longest - 1] + '…'}`"


def _tidy(source: str) -> str:
    return dedent(source).lstrip("\n").rstrip() + "\n"
