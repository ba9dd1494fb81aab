"""Which untouched includers of a changed header the change can give a new finding.

In a large project nearly every file includes the core headers, and scanning them all costs minutes.
A file is scanned again if it uses a name that changed, and either it or that name's definition
holds code that the rules look at. Lanes and widths also travel through helpers, so where the change
is about them, every file that handles them is scanned again.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from waveport.cpp.directives import Conditional, Include, Undef, walk
from waveport.cpp.limits import UnanalysableError
from waveport.cpp.macros import Macro
from waveport.cpp.text import Span, words_of
from waveport.project.files import is_header
from waveport.review.definitions import DEFINITION, MAX_STEPS
from waveport.review.sides import ReviewSides, Side
from waveport.trees.change import ChangedFile
from waveport.vendors.headers import is_framework_header, is_nvidia_header, is_rocm_header
from waveport.vendors.vocabulary import TOPIC_OF_WORD, Topic, names_wave_width

ALWAYS_SCANNED = 12  # so few cost less than choosing among them

_OF_A_VENDOR = re.compile(
    r"cu(?:da|blas|[A-Z])|CU(?:DA|DART)?_|__(?!device__|host__|forceinline__|restrict|attribute|cpp)"
    r"(?:[a-z]|CUDA|HIP|HCC|AMDGCN)|asm$|nvcuda$"
)
_OF_LANES = frozenset(word for word, topic in TOPIC_OF_WORD.items() if topic & Topic.WAVE)
_SHALLOW_DEFINITION = re.compile(
    r"^[ \t]{0,4}(?:using|typedef|enum|(?:static |inline )*constexpr|static const)\b[^;]{0,400};",
    re.MULTILINE,
)
_STATEMENT_END = re.compile(r"[;{}]")


@dataclass
class _Changes:
    names: set[str] = field(default_factory=set)
    gpu_names: set[str] = field(default_factory=set)  # those defined by code that rules look at
    is_about_lanes: bool = False
    is_boundless: bool = False

    def add(self, names: Iterable[str], code: str) -> None:
        self.names.update(names := [*names])
        if _concerns_rules(words := words_of(code)):
            self.gpu_names.update(names)
            self.is_about_lanes |= _concerns_lanes(words)

    def add_function(self, name: str, code: str) -> None:
        """Functions share names such as `run`, and most users mean another."""
        self.names.add(name)
        if _concerns_lanes(words_of(code)):
            self.gpu_names.add(name)
            self.is_about_lanes = True


def affected(sides: ReviewSides, files: Sequence[ChangedFile], includers: list[str]) -> list[str]:
    if len(includers) <= ALWAYS_SCANNED:
        return includers
    changes = _Changes()
    for file in files:
        _add_file(changes, sides, file)
    if changes.is_boundless:
        return includers
    head = sides.head
    edited = [file.head_path for file in files if file.head_path]
    between = filter(is_header, [*edited, *head.project.includes.includers(edited)])
    _follow_definitions(changes, head, {path: head.project.files.words(path) for path in between})
    words = {path: head.project.files.words(path) for path in includers}

    def is_affected(path: str) -> bool:
        if not words[path].isdisjoint(changes.gpu_names):
            return True
        if changes.is_about_lanes and _concerns_lanes(words[path]):
            return True
        return not words[path].isdisjoint(changes.names) and _concerns_rules(words[path])

    return list(filter(is_affected, includers))


def _concerns_rules(words: frozenset[str]) -> bool:
    if not words.isdisjoint(TOPIC_OF_WORD):
        return True
    return any(map(_OF_A_VENDOR.match, words)) or any(map(names_wave_width, words))


def _concerns_lanes(words: frozenset[str]) -> bool:
    return not words.isdisjoint(_OF_LANES) or any(map(names_wave_width, words))


def _add_file(changes: _Changes, sides: ReviewSides, file: ChangedFile) -> None:
    if file.base_path != file.head_path or not file.head_path:
        changes.is_boundless = True
        return
    path, diff = file.head_path, sides.diff(file)
    if all(side.project.nvidia_only(path) for side in (sides.head, sides.base)):
        return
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
        return not changed.isdisjoint(range(span.line, span.file.line_of(span.end) + 1))

    for node in walk(side.project.files.directives(path).nodes):
        if isinstance(node, Macro) and is_changed(node.name_span._replace(end=node.body.end)):
            changes.add([node.name], f"{node.name} {node.text}")
        elif isinstance(node, Undef) and is_changed(node.span):
            changes.add([node.name], node.name)
        elif isinstance(node, Include) and is_changed(node.span):
            changes.is_boundless |= _is_of_a_toolkit(node.name)
        elif isinstance(node, Conditional) and any(is_changed(b.span) for b in node.branches):
            _add_conditional(changes, side, node)


def _add_conditional(changes: _Changes, side: Side, conditional: Conditional) -> None:
    """All that it holds may have come or gone."""
    file, start, end = conditional.span
    _add_code(changes, side, file.path, range(file.line_of(start), file.line_of(end) + 1))
    for node in walk([conditional]):
        if isinstance(node, Macro):
            changes.add([node.name], f"{node.name} {node.text} {' '.join(conditional.words)}")
        elif isinstance(node, Include):
            changes.is_boundless |= _is_of_a_toolkit(node.name)
            if header := side.project.includes.resolve(file.path, node.name):
                _add_whole(changes, side, header)


def _add_code(changes: _Changes, side: Side, path: str, lines: Iterable[int]) -> None:
    outline, file = side.outline(path), side.project.files.directives(path).file
    if outline is None:
        raise UnanalysableError
    code, done = outline.code, 0
    for line in sorted(lines):
        start, end = file.line_start(line), file.line_start(line + 1)
        text = code[start:end].strip()
        if start < done or not text or text.startswith("#"):
            continue
        if function := side.function_at(path, line):
            done = file.line_start(function.end_line + 1)
            changes.add_function(function.name, code[file.line_start(function.line) : done])
        else:
            first = max(code.rfind(mark, 0, start) for mark in ";{}") + 1
            last = _STATEMENT_END.search(code, end - 2)
            statement = code[first : last.end() if last else end]
            others = re.findall(r"(\w+)\s*[\[(;]", statement)  # members and prototypes
            changes.add([*_declared_in(statement), *others], statement)


def _add_whole(changes: _Changes, side: Side, header: str) -> None:
    """A header that came or went matters for its macros, its constants and its stand-ins."""
    with suppress(UnanalysableError):
        for name, code in _definitions(side, header):
            changes.add([name], code)
        changes.add(filter(_OF_A_VENDOR.match, side.project.files.words(header)), "")


def _follow_definitions(changes: _Changes, side: Side, words: dict[str, frozenset[str]]) -> None:
    """To the macros, constants and aliases that are made of what changed."""
    news = set(changes.names)
    for _ in range(MAX_STEPS):
        known = set(changes.names)
        for path in (path for path in words if not news.isdisjoint(words[path])):
            with suppress(UnanalysableError):
                for name, code in _definitions(side, path):
                    if uses := news & words_of(code):
                        changes.names.add(name)
                        if not changes.gpu_names.isdisjoint(uses):
                            changes.gpu_names.add(name)
        news = changes.names - known


def _definitions(side: Side, path: str) -> Iterator[tuple[str, str]]:
    """Macros, and the constants and aliases whose line does not stand deep in a function."""
    directives = side.project.files.directives(path)
    for node in walk(directives.nodes):
        if isinstance(node, Macro):
            yield node.name, f"{node.name} {node.text}"
    for statement in _SHALLOW_DEFINITION.findall(directives.file.masked):
        yield from ((name, statement) for name in _declared_in(statement))


def _declared_in(statement: str) -> Iterator[str]:
    for match in DEFINITION.finditer(statement):
        yield match[match.lastindex or 0]


def _is_of_a_toolkit(header: str) -> bool:
    return is_nvidia_header(header) or is_rocm_header(header) or is_framework_header(header)
