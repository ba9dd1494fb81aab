from collections.abc import Iterator

from waveport.analysis.names import (
    depends_on_release,
    is_member,
    is_member_of,
    say_the_same,
    spellings_in,
)
from waveport.analysis.unit import Unit
from waveport.cpp.directives import Branch
from waveport.findings import Effect, Releases, Severity
from waveport.rules.rule import STOPPED, UNDECLARED, Report, changed, release_name, rule
from waveport.vendors.absent import REMOVED_NAMES
from waveport.vendors.macros import SUCCESSORS
from waveport.vendors.naming import vendor_by_name

HCC = changed(
    """
    #ifdef __HIP_PLATFORM_HCC__
    constexpr int kUnroll = 8;
    #else
    constexpr int kUnroll = 4;
    #endif
    """,
    "HCC",
    "AMD",
)
QUIET = (
    """
    #if defined(__HIP_PLATFORM_HCC__) || defined(__HIP_PLATFORM_AMD__)
    constexpr int kUnroll = 8;
    #endif
    """,
)


@rule(
    "removed-hip-macro",
    Severity.HIGH,
    Effect.WRONG_RESULT,
    HCC,
    quiet=QUIET,
    compiler_says=rf"{UNDECLARED}|{STOPPED}",
)
def removed_hip_macro(unit: Unit) -> Iterator[Report]:
    """The code uses a name that ROCm has removed.

    Without `__HIP_PLATFORM_HCC__` and `__HCC__`, which went in 6.0, the AMD branch silently
    vanishes. `prop.gcnArch` and a pointer's `memoryType` went with them, and hipBLAS's own data
    types in 7.0.
    """
    for choice in unit.inclusion.choices:
        words = choice.conditional.words
        if not words.isdisjoint(SUCCESSORS) and not any(map(_is_current, words)):
            branches = choice.conditional.branches
            for branch, following in zip(branches, [*branches[1:], None], strict=True):
                yield from _vendor_tests(unit, branch, following)
    for name, span in unit.uses(REMOVED_NAMES):
        removal = REMOVED_NAMES[name]
        if depends_on_release(unit, span) and unit.policy.rocm < removal.release:
            continue
        is_unique = name == "gcnArch"  # no other struct has such a field
        if removal.owner and not (is_member_of(unit, span, removal.owner) or is_unique):
            continue
        if removal.owner and not is_member(span):
            continue
        yield Report(
            span,
            f"Does not build from ROCm {removal.release[0]}: `{name}` is gone",
            f"`{removal.owner}` no longer has this field."
            if removal.owner
            else f"{release_name(removal.release)} removed it.",
            f"Use `{removal.successor}`{', a string such as `gfx942:xnack-`' * is_unique}.",
            key=name,
            common=name,
            effect=Effect.BUILD_ERROR,
            releases=Releases(since=removal.release),
        )


def _vendor_tests(unit: Unit, branch: Branch, following: Branch | None) -> Iterator[Report]:
    is_harmless = following and say_the_same(branch, following)
    for name in sorted(branch.words & SUCCESSORS.keys()):
        if unit.symbols.supplies(name) or name in unit.compilation.stated.macros:
            continue
        if not vendor_by_name(SUCCESSORS[name]) and unit.project.scripts.may_set(name):
            continue  # the build for NVIDIA defines it
        for span in spellings_in(branch, name):
            yield Report(
                span,
                f"This vendor test no longer works: ROCm 6 removed `{name}`",
                f"`{name}` is no longer defined, so its vendor takes the other branch.",
                f"Test `{SUCCESSORS[name]}`.",
                key=branch.test.code,
                common=name,
                fix=[span.replaced_by(SUCCESSORS[name])] if name != "__HCC__" else (),
                excuse="The next branch says the same." if is_harmless else "",
            )


def _is_current(macro: str) -> bool:
    return macro not in SUCCESSORS and vendor_by_name(macro) is not None
