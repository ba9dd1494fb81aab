"""Edits for code that nvcc takes and clang refuses, where clang offers no fix of its own."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from waveport.build.diagnostics import Diagnostic, FixIt
from waveport.build.source import edits_of
from waveport.cpp.brackets import closer
from waveport.findings import Edit
from waveport.port.amending import ported_code
from waveport.port.guarding import guarded
from waveport.port.rewrites import Rewrite, compatible
from waveport.project.project import Project

_ASSIGNS_BRACES = re.compile(r"use of overloaded operator '=' is ambiguous .* and 'void'\)")
_THROWS_OUT_OF_RANGE = "reference to __host__ function '__throw_out_of_range"
_CALLS_AT = re.compile(r"\.\s*at\s*\(")
_DEFINES_AT = re.compile(r"[\w&*>]\s+&?at\s*\([^;{}]*\{")


def for_amd_alone(
    errors: Iterable[Diagnostic], project: Project, sources: Collection[str]
) -> Iterator[Rewrite]:
    """`sources` are the ported files, and only they are edited."""
    wanted = (each for error in errors for each in _mends(error, project, sources))
    for path, rewrites in compatible(dict.fromkeys(wanted)).items():
        if path in sources:
            yield from guarded(ported_code(project, path), rewrites)


def _mends(error: Diagnostic, project: Project, sources: Collection[str]) -> Iterator[Rewrite]:
    if _ASSIGNS_BRACES.match(error.message):
        yield from _typed_braces(error, project)
    elif error.message.startswith(_THROWS_OUT_OF_RANGE):
        yield from _subscripts(error, project, sources)


def _typed_braces(error: Diagnostic, project: Project) -> Iterator[Rewrite]:
    """HIP's 16-bit floats take several types, so `x = {}` does not say which."""
    operands = [FixIt(each.at, "") for each in error.excerpts if not each.note]
    places = edits_of(replace(error, fix_its=operands), project.tree)
    if len(places) == 2:
        file = project.files.directives(places[0].path).file
        target, braces = (file.masked[each.start : each.end] for each in places)
        if "".join(braces.split()) == "{}" and re.fullmatch(
            r"\s*=\s*", file.masked[places[0].end : places[1].start]
        ):
            typed = replace(places[1], text=f"__typeof__({target}){{}}")
            yield Rewrite("a type for empty braces", (typed,))


def _subscripts(error: Diagnostic, project: Project, sources: Collection[str]) -> Iterator[Rewrite]:
    """`std::array::at` throws, which device code cannot. Only its caller's line is known."""
    texts = (project.files.directives(path).file.masked for path in sources)
    if len(error.trail) < 2 or error.trail[1].path not in sources:
        return
    if any(map(_DEFINES_AT.search, texts)):
        return  # the line may call that one too
    path, line = error.trail[1]
    file = project.files.directives(path).file
    for call in _CALLS_AT.finditer(file.masked, file.line_start(line), file.line_start(line + 1)):
        if end := closer(file.masked, call.end() - 1):
            edits = Edit(path, *call.span(), "["), Edit(path, end, end + 1, "]")
            yield Rewrite("subscripts in place of `at`", edits)
