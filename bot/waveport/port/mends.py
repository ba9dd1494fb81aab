"""Edits for code that nvcc takes and clang refuses, where clang offers no fix of its own."""

import re
from collections.abc import Collection, Iterator, Sequence

from waveport.build.diagnostics import Diagnostic
from waveport.build.source import offsets_of
from waveport.cpp.brackets import closer
from waveport.findings import Edit
from waveport.port.amending import ported_code
from waveport.port.guarding import guarded
from waveport.port.rewrites import Rewrite, compatible
from waveport.project.project import Project

_ASSIGNS_BRACES = re.compile(r"use of overloaded operator '=' is ambiguous .* and 'void'\)")
_THROWS_OUT_OF_RANGE = "reference to __host__ function '__throw_out_of_range"
_CALLS_AT = re.compile(r"\.\s*at\s*\(")


def for_amd_alone(
    errors: Sequence[Diagnostic], project: Project, sources: Collection[str]
) -> Iterator[Rewrite]:
    """`sources` are the ported files, and only they are edited."""
    wanted = [*_typed_braces(errors, project), *_subscripts(errors, project, sources)]
    for path, rewrites in compatible(dict.fromkeys(wanted)).items():
        if path in sources:
            yield from guarded(ported_code(project, path), rewrites)


def _typed_braces(errors: Sequence[Diagnostic], project: Project) -> Iterator[Rewrite]:
    """HIP's 16-bit floats take several types, so `x = {}` does not say which."""
    for error in (each for each in errors if _ASSIGNS_BRACES.match(each.message)):
        operands = [each.at for each in error.excerpts if not each.note]
        match [offsets_of(at, project.tree) for at in operands]:
            case [(start, end), (opening, after)]:
                path = operands[0].path
                text = project.files.directives(path).file.masked
                sign, braces = text[end:opening], text[opening:after]
                if sign.strip() == "=" and "".join(braces.split()) == "{}":
                    typed = Edit(path, opening, after, f"__typeof__({text[start:end]}){{}}")
                    yield Rewrite("a type for empty braces", (typed,))


def _subscripts(
    errors: Sequence[Diagnostic], project: Project, sources: Collection[str]
) -> Iterator[Rewrite]:
    """`std::array::at` throws, which device code cannot. Only its caller's line is known."""
    throwing = (each for each in errors if each.message.startswith(_THROWS_OUT_OF_RANGE))
    callers = [at for error in throwing for at in error.trail[1:2] if at.path in sources]
    if not callers or any(ported_code(project, path).defines("at") for path in sources):
        return  # a line may call the project's own `at` too
    for path, line in callers:
        file = project.files.directives(path).file
        bounds = file.line_start(line), file.line_start(line + 1)
        for call in _CALLS_AT.finditer(file.masked, *bounds):
            if end := closer(file.masked, call.end() - 1):
                edits = Edit(path, *call.span(), "["), Edit(path, end, end + 1, "]")
                yield Rewrite("subscripts in place of `at`", edits)
