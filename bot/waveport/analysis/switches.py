"""A project's own macros for the vendor, where a file tests one that it cannot see."""

import re
from collections.abc import Iterator
from contextlib import suppress

from waveport.analysis.names import all_includes, spellings_in
from waveport.analysis.unit import Unit
from waveport.cpp.directives import Conditional, Undef, walk
from waveport.cpp.limits import UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.preprocessor import Inclusion
from waveport.cpp.text import Span
from waveport.vendors.headers import is_nvidia_header, is_rocm_header
from waveport.vendors.macros import HIP_MACROS, build_system_macros
from waveport.vendors.naming import vendor_by_name
from waveport.vendors.system_headers import is_system_header

# Where a project keeps such macros. Reading every header would cost a review far more.
_LIKELY_HOME = re.compile(
    r"(arch|backend|common|compat|config|cuda|def|detect|device|gpu|hip|macro|platform|port|rocm"
    r"|util|vendor)[^/]*\.(h|hh|hpp|hxx|cuh)$",
    re.IGNORECASE,
)
_MOST_HOMES = 100


def unseen_switches(unit: Unit) -> Iterator[tuple[str, Span, Span]]:
    """The name, each test of it, and its definition in a header that the unit never reaches."""
    tests = [
        (name, branch)
        for choice in unit.inclusion.choices
        if set(HIP_MACROS).isdisjoint(choice.conditional.words)
        for branch in choice.conditional.branches
        for name in sorted(branch.words)
        if vendor_by_name(name) and not name.startswith("__") and not unit.symbols.supplies(name)
    ]
    given = {*build_system_macros(unit.policy.rocm), *unit.compilation.stated.macros}
    tests = [(name, branch) for name, branch in tests if name not in given]
    if not tests or not sees_everything(unit):
        return
    for name in sorted({name for name, _ in tests}):
        definition = _definition_elsewhere(unit, name)
        if definition and not unit.project.scripts.may_set(name):
            for branch in (branch for tested, branch in tests if tested == name):
                yield from ((name, span, definition) for span in spellings_in(branch, name))


def withdrawn_switches(unit: Unit) -> Iterator[tuple[str, Span, Span]]:
    """The name, each test of it that fails, and the `#undef` in a header that made it fail."""
    walked = unit.symbols.preprocessor
    for choice in () if unit.is_header else unit.inclusion.choices:
        first = choice.conditional.branches[0]
        name = "".join(first.bare_test)
        is_gone = name in walked.macros and not isinstance(walked.definition(name), Macro)
        if is_gone and vendor_by_name(name) and not (choice.certain and choice.taken is first):
            earlier = (i for i in walked.inclusions.values() if () < i.way_in < (choice.start,))
            undef = next((undef for each in earlier for undef in _undefs(each, name)), None)
            if undef and _is_a_platforms(unit, name):
                yield from ((name, span, undef) for span in spellings_in(first, name))


def _undefs(header: Inclusion, name: str) -> Iterator[Span]:
    """An arm that handles a macro of AMD's is AMD's, even if its own test is undecided."""
    for at in (each.span for each in header.directives.all(Undef) if each.name == name):
        if not any(start <= at.start < end for start, end in header.dead):
            yield at


def _is_a_platforms(unit: Unit, name: str) -> bool:
    return any(_defined_for_hip(unit, path, name) for path in platform_headers_with(unit, name))


def sees_everything(unit: Unit) -> bool:
    """Whether no generated or foreign header, and no unknown includer, could define a macro."""
    files = unit.project.includes
    for include in all_includes(unit):
        name = include.name
        is_known = is_system_header(name) or is_nvidia_header(name) or is_rocm_header(name)
        if not is_known and not files.resolve(include.span.file.path, name):
            return False
    return not unit.is_header or bool(files.direct_includers(unit.file.path))


def platform_headers_with(unit: Unit, text: str) -> list[str]:
    """Of the headers in which a project may tell the vendors apart, the nearest first."""
    files = unit.project.includes
    homes = [path for path in unit.project.tree.paths() if _LIKELY_HOME.search(path)]
    near = unit.file.path.rpartition("/")[0]
    homes.sort(key=lambda path: (not path.startswith(near), path.count("/"), path))
    files.load(homes[:_MOST_HOMES])
    return [p for p in homes[:_MOST_HOMES] if text.encode() in files.content_or_empty(p)]


def _definition_elsewhere(unit: Unit, name: str) -> Span | None:
    mentions = platform_headers_with(unit, name)
    found = [span for path in mentions if (span := _defined_for_hip(unit, path, name))]
    reached = {unit.compilation.path, *unit.compilation.headers} if found else set()
    return found[0] if found and reached.isdisjoint(span.file.path for span in found) else None


def _defined_for_hip(unit: Unit, path: str, name: str) -> Span | None:
    """Under a test of the compiler's own macros: the header is then what tells the vendor."""
    with suppress(UnanalysableError):
        for node in unit.project.includes.directives(path).all(Conditional):
            if not node.words.isdisjoint(HIP_MACROS):
                for inner in walk([node]):
                    if isinstance(inner, Macro) and inner.name == name:
                        return inner.name_span
    return None
