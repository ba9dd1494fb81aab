"""What a rule is made of. Its text and examples feed the tests, `waveport rules` and the docs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from textwrap import dedent

from waveport.analysis.unit import Unit
from waveport.cpp.syntax import Site
from waveport.cpp.text import Span
from waveport.findings import (
    EVERY_RELEASE,
    Assumption,
    CompilerWarning,
    Edit,
    Effect,
    Release,
    Releases,
    Severity,
)
from waveport.vendors.absent import NEWEST_CHECKED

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
    releases: Releases = EVERY_RELEASE
    excuse: str = ""  # a sentence on why it may be meant, which makes it a note


@dataclass(frozen=True)
class Example:
    fires: str
    fixed: str
    path: str = "kernel.cu"
    target: str = "gfx942"
    beside: Mapping[str, str] = field(default_factory=dict)  # the other files that it needs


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
    compiler_warns: CompilerWarning | None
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
    compiler_warns: CompilerWarning | None = None,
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
            tuple(replace(e, fires=_tidy(e.fires), fixed=_tidy(e.fixed)) for e in examples),
            tuple(map(_tidy, quiet)),
            assumes,
            compiler_says,
            compiler_warns,
            emulation_shows,
            rewrite,
            check,
        )

    return define


def changed(
    source: str,
    *replacements: str,
    path: str = "kernel.cu",
    target: str = "gfx942",
    beside: Mapping[str, str] | None = None,
) -> Example:
    """An example whose fixed form is `source` with each old text replaced by the one after it."""
    fixed = source = _tidy(source)
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        fixed = fixed.replace(old, new)
    return Example(source, fixed, path, target, beside or {})


def quote(place: Place | None, longest: int = 60) -> str:
    """The user's own code, as a code span."""
    span = place.spelled if isinstance(place, Site) else place
    code = span.code.replace("`", "'") if span else ""
    return f"`{code if len(code) <= longest else code[: longest - 1] + '…'}`"


def release_name(release: Release) -> str:
    return f"ROCm {release[0]}.{release[1]}"


def lacking(unit: Unit, what: str, since: Release | None = None) -> str:
    """A title for what the configured release does not have."""
    if since:
        return f"Does not build with {release_name(unit.policy.rocm)}: it has no {what}"
    return f"Does not build for {unit.target.card}: HIP has no {what}"


def unless_checked(unit: Unit) -> str:
    """An excuse for a name that a release newer than our tables may have gained."""
    is_newer = unit.policy.rocm > NEWEST_CHECKED
    return f"{release_name(unit.policy.rocm)} may have it." if is_newer else ""


def _tidy(source: str) -> str:
    return dedent(source).lstrip("\n").rstrip() + "\n"
