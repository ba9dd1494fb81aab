"""A project's kernels, the code that each one reaches, and which of them a change touches."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from waveport.cpp.declarations import Declares
from waveport.cpp.functions import Function
from waveport.cpp.limits import Deadline, UnanalysableError
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import Span, words_of
from waveport.findings import Skipped
from waveport.project.files import SOURCE_SUFFIXES
from waveport.project.project import Project, skipped

SECONDS = 60  # for reading, which costs little beside a build
_INCLUDERS_TRIED = 8
_OF_KERNELS = re.compile(rb"__global__|blockIdx|threadIdx")  # a macro may spell the first

_OnSkip = Callable[[Skipped], None]


@dataclass(frozen=True)
class Kernel:
    name: str
    path: str
    line: int
    end_line: int
    qualified_name: str
    rank: int = 0  # among its file's kernels of that qualified name

    def among(self, symbols: Symbols) -> Function | None:
        return next(islice(_namesakes(symbols, self.qualified_name), self.rank, None), None)


@dataclass(frozen=True)
class Home:
    """A translation unit that compiles a kernel."""

    source: str
    function: Function
    device: Symbols
    host: Symbols


def _namesakes(symbols: Symbols, qualified_name: str) -> Iterator[Function]:
    functions = symbols.main.functions
    return (f for f in functions if f.qualified_name == qualified_name and _is_kernel(symbols, f))


def _is_kernel(symbols: Symbols, function: Function) -> bool:
    return symbols.kind(function) == "kernel"


def passes_of(project: Project, path: str, root: str | None = None) -> tuple[Symbols, Symbols]:
    """The device pass and the host pass, as a compiler takes them. Raises `UnanalysableError`."""
    device, host = project.passes(path, project.compilation(root or path), Deadline(SECONDS))
    for each in (device, host or device):
        each.takes_defaults = True
    return device, host or device


def kernels_of(project: Project, path: str) -> list[Kernel]:
    """Those that an AMD build compiles. Raises `UnanalysableError`."""
    symbols, _ = passes_of(project, path)
    found: list[Kernel] = []
    for function in symbols.main.functions:
        if _is_kernel(symbols, function):
            file, name = function.span.file, function.qualified_name
            rank = sum(each.qualified_name == name for each in found)
            lines = function.name_span.line, file.line_of(function.span.end - 1)
            found.append(Kernel(function.name, path, *lines, name, rank))
    return found


def _ignore(_: Skipped) -> None: ...


def kernels_in(project: Project, paths: Iterable[str], on_skip: _OnSkip = _ignore) -> list[Kernel]:
    """Those of the files that AMD may build. One that cannot be read goes to `on_skip`."""
    found = []
    for path in project.gpu_files(paths):
        try:
            may_have = _OF_KERNELS.search(project.files.content(path).replace(b"\0", b""))
            if (
                may_have
                and (kernels := kernels_of(project, path))
                and not project.nvidia_only(path)
            ):
                found += kernels
        except (UnanalysableError, RecursionError) as error:
            on_skip(skipped(path, error))
        project.release(path)
    return found


def home_of(project: Project, kernel: Kernel, source: str | None = None) -> Home | None:
    """For a header: a source that launches the kernel, else one that includes it, else itself."""
    is_source = source or kernel.path.lower().endswith(SOURCE_SUFFIXES)
    includers = (
        [] if is_source else list(islice(project.amd_includers(kernel.path), _INCLUDERS_TRIED))
    )
    first = None
    for root in [*includers, source or kernel.path]:
        with suppress(UnanalysableError, RecursionError):
            device, host = passes_of(project, kernel.path, root)
            if function := kernel.among(device):
                home = Home(root, function, device, host)
                if home.host.users_of(function):
                    return home
                first = first or home
    return first


def reached_from(symbols: Symbols, functions: Iterable[Function]) -> list[Span]:
    """The functions, and every helper, macro, constant and class whose name they lead to."""
    found = {function.span: None for function in functions}
    pending = {word for span in found for word in words_of(span.code)} & symbols.names
    seen = set(pending)
    while pending:
        for span in _definitions(symbols, pending.pop()):
            found[span] = None
            pending |= (new := (words_of(span.code) & symbols.names) - seen)
            seen |= new
    return list(found)


def _definitions(symbols: Symbols, name: str) -> Iterator[Span]:
    if macro := symbols.macros.get(name):
        yield macro.body._replace(start=macro.name_span.start)
    for each in symbols.named(name):
        if isinstance(each, Function):
            if (
                each.has_body and symbols.kind(each) == "device"
            ) or "constexpr" in each.specifier_words:
                yield each.span
        elif each.head:
            yield from (method.span for method in each.methods if symbols.kind(method) == "device")
        elif each.kind is Declares.ALIAS or (each.kind is Declares.VARIABLE and each.is_static):
            spans = [each.type, each.name_span, each.value or each.type]
            yield each.type._replace(
                start=min(s.start for s in spans), end=max(s.end for s in spans)
            )


def changed_kernels(
    base: Project, head: Project, changed: Mapping[str, str], on_skip: _OnSkip = _ignore
) -> list[Kernel]:
    """Those that are new, or whose code, helpers, constants or launchers are not the base's.

    `changed` gives each file's path in the base.
    """
    present = set(head.tree.paths())
    paths = head.gpu_files(sorted(present.intersection(changed)))
    near = [*paths, *head.includes.includers(paths)]
    near += [header for path in paths for header in head.compilation(path).headers]
    before = set(base.tree.paths())

    def is_changed(kernel: Kernel) -> bool:
        old = replace(kernel, path=changed.get(kernel.path, kernel.path))
        return old.path not in before or _code_of(base, old) != _code_of(head, kernel)

    return list(filter(is_changed, kernels_in(head, dict.fromkeys(near), on_skip)))


def _code_of(project: Project, kernel: Kernel) -> list[str]:
    if (home := home_of(project, kernel)) is None:
        return []
    spans = reached_from(home.device, [home.function])
    spans += reached_from(home.host, home.host.users_of(home.function))
    return sorted({"".join(span.code.split()) for span in spans})
