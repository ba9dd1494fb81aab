"""Which untouched includers of a changed header the change can give a new finding.

In a large project nearly every file includes the core headers, and scanning them all costs minutes.
A file is scanned again if it uses a name that changed, and holds code that such a name can harm.
Lanes and widths also travel through helpers, so where the change is about them, every file that
handles them is scanned again.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import IntEnum, auto
from functools import cache

from waveport.cpp.directives import Conditional, Include, Undef, walk
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.text import Span, words_of
from waveport.project.files import is_header
from waveport.review.definitions import MAX_STEPS
from waveport.review.sides import ReviewSides, Side
from waveport.trees.change import ChangedFile
from waveport.vendors.headers import is_vendor_header
from waveport.vendors.naming import looks_like_nvidias
from waveport.vendors.vocabulary import (
    CAPABILITY_WORDS,
    LAUNCH_CALLS,
    TOPIC_OF_WORD,
    Topic,
    names_wave_width,
)

ALWAYS_SCANNED = 12  # so few cost less than choosing among them

_AMDS_MACROS = ("__HIP", "__HCC", "__AMDGCN")
_OF_LANES = frozenset(word for word, topic in TOPIC_OF_WORD.items() if topic & Topic.WAVE)
_OF_KERNELS = frozenset({"__global__", "__shared__", "threadIdx", *LAUNCH_CALLS, *CAPABILITY_WORDS})
_GIVES_A_SIZE = re.compile(
    r"(?:=|\breturn\b)[^;]*\b(?:\d\d|[2-9]|0x|sizeof|[A-Z][A-Z_]{2}|k[A-Z]|true|false)"
    r"|\b(?:using|typedef)\b[^;]*\b(?:unsigned|long|u?int\d*(?:_t)?|float|double|\w*half)\b"
)
_LONGEST_VALUE = 400  # in characters, of a definition or of a function that only returns one


class _Harms(IntEnum):
    """Which of a changed name's users may draw a new finding."""

    KERNELS = auto()  # a size or an integer type matters only to kernels and launches
    GPU_CODE = auto()  # a macro may also bring code in, or take it out
    ALL = auto()


@dataclass
class _Changes:
    names: dict[str, _Harms] = field(default_factory=dict)
    is_about_lanes: bool = False
    is_boundless: bool = False

    def add(self, names: Iterable[str], code: str, *, is_macro: bool = False) -> None:
        words = words_of(code)
        self.is_about_lanes |= (of_lanes := _concerns_lanes(words))
        is_a_size = len(code) <= _LONGEST_VALUE and _GIVES_A_SIZE.search(code)
        for name in names:
            if of_lanes or _is_a_vendors(name) or (is_macro and _concerns_rules(words)):
                self.mark(name, _Harms.ALL)
            elif is_macro:
                self.mark(name, _Harms.GPU_CODE)
            elif is_a_size or "<<<" in code or not words.isdisjoint(_OF_KERNELS):
                self.mark(name, _Harms.KERNELS)

    @property
    def reach_far(self) -> bool:
        is_wide = any(harms is not _Harms.KERNELS for harms in self.names.values())
        return is_wide or self.is_about_lanes or self.is_boundless

    def update(self, other: "_Changes") -> None:
        self.is_about_lanes |= other.is_about_lanes
        self.is_boundless |= other.is_boundless
        for name, harms in other.names.items():
            self.mark(name, harms)

    def mark(self, name: str, harms: _Harms) -> None:
        self.names[name] = max(harms, self.names.get(name, harms))


def affected(sides: ReviewSides, files: Sequence[ChangedFile], includers: list[str]) -> list[str]:
    if len(includers) <= ALWAYS_SCANNED:
        return includers
    changes = _Changes()
    for file in files:
        _add_file(own := _Changes(), sides, file)
        if not (own.reach_far and _is_for_nvidia(sides, file)):  # which is dear to learn
            changes.update(own)
    if changes.is_boundless or not (changes.names or changes.is_about_lanes):
        return includers if changes.is_boundless else []
    head = sides.head
    edited = [file.head_path for file in files if file.head_path]
    between = filter(is_header, [*edited, *head.project.includes.includers(edited)])
    _follow_definitions(changes, head, {path: head.project.files.words(path) for path in between})
    words = {path: head.project.files.words(path) for path in includers}

    def is_affected(path: str) -> bool:
        own = words[path]
        if changes.is_about_lanes and _concerns_lanes(own):
            return True
        harms = max((changes.names[name] for name in own & changes.names.keys()), default=None)
        if harms is None or harms is _Harms.ALL:
            return harms is not None
        if harms is _Harms.GPU_CODE and _concerns_rules(own):
            return True
        has_launch = b"<<<" in head.content(path)
        return has_launch or _concerns_lanes(own) or not own.isdisjoint(_OF_KERNELS)

    return list(filter(is_affected, includers))


def _concerns_rules(words: frozenset[str]) -> bool:
    if not words.isdisjoint(TOPIC_OF_WORD):
        return True
    return any(map(_is_a_vendors, words)) or any(map(names_wave_width, words))


def _concerns_lanes(words: frozenset[str]) -> bool:
    return not words.isdisjoint(_OF_LANES) or any(map(names_wave_width, words))


def _is_for_nvidia(sides: ReviewSides, file: ChangedFile) -> bool:
    versions = (sides.head, file.head_path), (sides.base, file.base_path)
    return all(side.project.nvidia_only(path) for side, path in versions if path)


def _add_file(changes: _Changes, sides: ReviewSides, file: ChangedFile) -> None:
    if file.base_path != file.head_path or not file.head_path:
        changes.is_boundless = True
        return
    path, diff = file.head_path, sides.diff(file)
    try:
        for side, lines in ((sides.base, diff.removed), (sides.head, diff.added)):
            _add_directives(changes, side, path, lines.keys())
            _add_code(changes, side, path, lines.keys())
    except UnanalysableError:
        changes.is_boundless = True
    old, new = (side.project.includes.included_by(path) for side in (sides.base, sides.head))
    if set(old) != set(new):
        before, after = sides.base.reached_by([path]), sides.head.reached_by([path])
        for side, only_here in ((sides.base, before - after), (sides.head, after - before)):
            for header in only_here:
                _add_whole(changes, side, header)


def _add_directives(changes: _Changes, side: Side, path: str, lines: Iterable[int]) -> None:
    changed = set(lines)

    def is_changed(span: Span) -> bool:
        return not changed.isdisjoint(_lines_of(span))

    for node in walk(side.project.files.directives(path).nodes):
        if isinstance(node, Macro) and is_changed(node.name_span._replace(end=node.body.end)):
            changes.add([node.name], f"{node.name} {node.text}", is_macro=True)
        elif isinstance(node, Undef) and is_changed(node.span):
            changes.add([node.name], node.name, is_macro=True)
        elif isinstance(node, Include) and is_changed(node.span):
            changes.is_boundless |= is_vendor_header(node.name)
        elif isinstance(node, Conditional) and any(is_changed(b.span) for b in node.branches):
            _add_conditional(changes, side, node)


def _add_conditional(changes: _Changes, side: Side, conditional: Conditional) -> None:
    """All that it holds may have come or gone."""
    file, start, end = conditional.span
    _add_code(changes, side, file.path, range(file.line_of(start), file.line_of(end) + 1))
    for node in walk([conditional]):
        if isinstance(node, Macro):
            code = " ".join([node.name, node.text, *conditional.words])
            changes.add([node.name], code, is_macro=True)
        elif isinstance(node, Include):
            changes.is_boundless |= is_vendor_header(node.name)
            if header := side.project.includes.resolve(file.path, node.name):
                _add_whole(changes, side, header)


def _add_code(changes: _Changes, side: Side, path: str, lines: Iterable[int]) -> None:
    file = side.project.files.directives(path).file
    lines = [n for n in lines if file.masked[file.line_start(n) : file.line_start(n + 1)].strip()]
    if not lines:
        return
    if (outline := side.outline(path)) is None:
        raise UnanalysableError
    view = outline.view
    lines = [n for n in lines if view.line(n).strip()]
    for function in dict.fromkeys(filter(None, (side.function_at(path, n) for n in lines))):
        start, end = file.line_start(function.line), file.line_start(function.end_line + 1)
        changes.add([function.name], view.live[start:end])
    for statement in view.statements:
        if not _lines_of(statement.span).isdisjoint(lines):
            names = [each.name for each in statement.entities] or statement.candidate_names()
            changes.add(names, statement.text)
    for region in view.regions:
        if not _lines_of(region.type).isdisjoint(lines):
            changes.add([], region.type.code)


def _lines_of(span: Span) -> set[int]:
    return set(range(span.line, span.file.line_of(span.end) + 1))


def _add_whole(changes: _Changes, side: Side, header: str) -> None:
    """A header that came or went matters for its macros, its constants and its stand-ins."""
    with suppress(UnanalysableError):
        for name, code, is_macro in _definitions(side, header):
            changes.add([name], code, is_macro=is_macro)
        changes.add(filter(_is_a_vendors, side.project.files.words(header)), "")


def _follow_definitions(changes: _Changes, side: Side, words: dict[str, frozenset[str]]) -> None:
    """To the macros, constants and aliases that are made of what changed."""
    news = set(changes.names)
    definitions = cache(
        lambda path: [(n, words_of(code)) for n, code, _ in _definitions(side, path)]
    )
    for _ in range(MAX_STEPS):
        known = set(changes.names)
        for path in (path for path in words if not news.isdisjoint(words[path])):
            with suppress(UnanalysableError):
                for name, made_of in definitions(path):
                    for used in news & made_of:
                        changes.mark(name, changes.names[used])
        news = changes.names.keys() - known


def _definitions(side: Side, path: str) -> Iterator[tuple[str, str, bool]]:
    """Macros, and the constants and aliases outside functions, in every branch."""
    directives = side.project.files.directives(path)
    for macro in directives.all(Macro):
        yield macro.name, f"{macro.name} {macro.text}", True
    for statement in PreprocessedFile(directives, (), Deadline()).statements:
        yield from ((name, statement.text, False) for name in statement.definitions)


def _is_a_vendors(name: str) -> bool:
    return looks_like_nvidias(name) or name == "asm" or name.startswith(_AMDS_MACROS)
