"""One file as an AMD build sees it. This is what every rule is given."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Set
from itertools import islice

from waveport.analysis import tracing
from waveport.analysis.events import Event, Launch
from waveport.analysis.program import Program
from waveport.analysis.relevance import Relevance
from waveport.analysis.trace import Trace
from waveport.analysis.values import Value
from waveport.cpp.directives import Include
from waveport.cpp.limits import Deadline
from waveport.cpp.macros import Macro
from waveport.cpp.outline import Function, Kind, PreprocessedFile
from waveport.cpp.overloads import instantiations
from waveport.cpp.preprocessor import Arms, Choice, Inclusion
from waveport.cpp.symbols import Symbols
from waveport.cpp.syntax import Site
from waveport.cpp.text import SourceFile, Span, occurrences, words_of
from waveport.lazy import lazy
from waveport.project.compilation import Compilation
from waveport.project.files import is_source
from waveport.project.project import Project
from waveport.vendors.headers import PYTORCH_HEADERS
from waveport.vendors.naming import names_amd, names_radeon, vendor_by_name
from waveport.vendors.targets import Target
from waveport.vendors.vocabulary import COLLECTIVES, Topic

_VENDORS_WORD = re.compile(r" (_*(?:cu|CU|hip|HIP|nv|NV|make_cu)\w*)")
_MOST_USERS = 40
_MOST_SOURCES = 3


class Unit:
    def __init__(
        self,
        project: Project,
        compilation: Compilation,
        deadline: Deadline,
        device: Symbols,
        host: Symbols | None,
    ) -> None:
        """`host` is None where the host pass sees exactly what the device pass does."""
        self.project = project
        self.compilation = compilation
        self.policy = project.policy
        self.target = target = compilation.target
        self.deadline = deadline
        self.symbols = device
        self.view = device.main
        self.file = self.view.file
        self.inclusion: Inclusion = device.preprocessor.inclusions[self.file.path]
        self._files = project.includes
        self._device = Program(device, target, deadline)
        self._host = Program(host, target, deadline, self._device) if host else self._device
        self.scope = self._device.root
        self._traces: dict[Function, Trace] = {}
        self._dead: dict[tuple[Function, bool], list[Span]] = {}
        self._relevance = Relevance(device)
        self.reads_functions = True  # off where only the cheap, word-level findings are wanted

    @classmethod
    def of(
        cls,
        project: Project,
        path: str,
        target: Target,
        deadline: Deadline,
        root: str | None = None,
        arms: Arms = frozenset(),
    ) -> "Unit":
        """`path` as it is compiled for `target`: alone, or as included by `root`."""
        compilation = project.compilation(root or path, target)
        passes = project.passes(path, compilation, deadline, arms)
        return cls(project, compilation, deadline, *passes)

    # The file

    @property
    def is_hip(self) -> bool:
        return self.file.path.lower().endswith(".hip")

    @property
    def is_header(self) -> bool:
        return not is_source(self.file.path)

    @property
    def has_two_passes(self) -> bool:
        """Whether host code may see other definitions than device code."""
        return self._host is not self._device

    @lazy
    def is_for_32_lanes(self) -> bool:
        """Written for Radeons alone, as its path or a wave32 builtin shows."""
        builtins = (word for word in self.words if word.startswith("__builtin_amdgcn_"))
        return names_radeon(self.file.path) or any("_w32" in name for name in builtins)

    @lazy
    def is_pytorch_extension(self) -> bool:
        """PyTorch translates such sources as it builds them."""
        return any(
            include.name.startswith(PYTORCH_HEADERS)
            for inclusion in self.symbols.preprocessor.inclusions.values()
            for include in inclusion.includes
        )

    @lazy
    def knows_amd(self) -> bool:
        """Whether the file or a header of it has any branch for AMD."""
        return any(map(names_amd, self.symbols.preprocessor.tested))

    @lazy
    def may_meet_lanes(self) -> bool:
        """False for a header that is included, and only by files that know nothing of lanes."""
        paths = [self.file.path, *self._files.includers([self.file.path])]
        words = (words_of(self.file_at(path).masked) for path in paths)
        if not 1 < len(set(paths)) <= _MOST_USERS:
            return True
        return any(self.symbols.topics(each) & Topic.WAVE for each in words)

    @property
    def includes(self) -> list[Include]:
        return self.inclusion.includes

    @property
    def inherited_library(self) -> Include | None:
        """Where another file has already tied this one to an NVIDIA-only library."""
        include = self.symbols.preprocessor.unportable_include
        return include if include and include.span.file is not self.file else None

    def file_at(self, path: str) -> SourceFile:
        return self._files.directives(path).file

    def ships(self, include: Include) -> bool:
        return self._files.resolve(self.file.path, include.name) is not None

    def is_certain(self, span: Span) -> bool:
        """False where only a condition that we cannot decide leads to `span`."""
        return self.inclusion.certain and self.symbols.is_certain(span)

    def is_ruled_out(self, span: Span) -> bool:
        """Whether `span` is in an `if` arm that AMD does not take, or a template it never uses."""
        function = self.view.function_at(span.start)
        if function is None:
            return False
        if (key := (function, function in self._traces)) not in self._dead:
            self._dead[key] = self._dead_in(function)
        return any(dead.holds(span) for dead in self._dead[key])

    def _dead_in(self, function: Function) -> list[Span]:
        if function.template and not self.is_header and self.only_nvidia_uses(function):
            return [function.span]
        if "if" not in function.words:
            return []
        tests_vendor = any(vendor_by_name(word) is not None for word in function.words)
        return self.trace_of(function).dead if tests_vendor or function in self._traces else []

    def only_nvidia_uses(self, function: Function) -> bool:
        """This file uses it, but never where an AMD build looks. Its overloads do not count."""
        name = function.name
        own = sum(
            len(list(occurrences(self.view.live, name, *namesake.span[1:])))
            for namesake in self.view.functions_by_name[name]
        )
        live = max(len(list(occurrences(view.live, name))) for view in self._views)
        return live == own < len(list(occurrences(self.file.masked, name)))

    # Its words

    @lazy
    def words(self) -> frozenset[str]:
        ours, theirs = self.view.words, self._host.symbols.main.words
        return ours if ours is theirs else ours | theirs

    @lazy
    def vendors_words(self) -> list[str]:
        """Those that begin as the names of CUDA and HIP do."""
        return _VENDORS_WORD.findall(f" {' '.join(self.words)}")

    def uses(self, names: Collection[str]) -> Iterator[tuple[str, Span]]:
        """Where live code spells one of `names`, unless the project supplies that name itself."""
        for name in sorted(self.words.intersection(names)):
            if not self.symbols.supplies(name):
                for span in self.spellings(name):
                    yield name, span

    def spellings(self, name: str) -> Iterator[Span]:
        for view in self._views:
            for start in occurrences(view.live, name):
                self.deadline.tick()
                if self._is_compiled(view, start):
                    yield Span(self.file, start, start + len(name))

    def matches(self, pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Span]]:
        for view in self._views:
            for match in pattern.finditer(view.live):
                self.deadline.tick()
                if self._is_compiled(view, match.start()):
                    yield match, Span(self.file, *match.span())

    def value_of(self, expression: Span, *, on_host: bool = False) -> Value:
        program = self._host if on_host else self._device
        return program.evaluate(self.view.live, expression, program.scope_at(expression))

    def value_at(self, text: str, event: Event) -> Value:
        """What an expression would be where `event` happens, local variables aside."""
        return self._device.of_text(text, self._device.scope_at(event.site.span))

    def constants(self, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, Span, Span]]:
        """The name, its place and its value's, of each that is defined here outside a template."""
        for macro in self.inclusion.definitions:
            if macro.parameters is None and is_wanted(macro.name):
                yield macro.name, macro.name_span, macro.body
        for name in filter(is_wanted, self.view.index):
            for each in self.view.constants_named(name):
                if each.value and not (
                    each.scope and "template" in self.view.code[slice(*each.scope)]
                ):
                    yield name, each.name_span, each.value

    @lazy
    def _views(self) -> list[PreprocessedFile]:
        return list(dict.fromkeys((self.view, self._host.symbols.main)))

    def _is_compiled(self, view: PreprocessedFile, offset: int) -> bool:
        if view is not self.view:  # of the host pass's own text, only host functions count
            function = view.function_at(offset)
            only_here = self.view.live[offset] == " " and view.code[offset] != " "
            return only_here and function is not None and self.kind(function) == "host"
        if view.code[offset] != " ":
            return True
        macro = self.macro_at(offset)
        return macro is not None and self._is_needed(macro)

    def macro_at(self, offset: int) -> Macro | None:
        definitions = self.inclusion.definitions
        before = bisect_right(definitions, offset, key=lambda macro: macro.body.start)
        return (
            definitions[before - 1]
            if before and offset < definitions[before - 1].body.end
            else None
        )

    def _is_needed(self, macro: Macro) -> bool:
        """An unused macro breaks nothing, but a header's may be there for other files."""
        if macro.name in self._words_in_use:
            return True
        mentions = islice(occurrences(self.file.masked, macro.name), 2)  # in every branch
        return self.is_header and len(list(mentions)) == 1

    @lazy
    def _words_in_use(self) -> set[str]:
        return self.symbols.through_macros(words_of(self.view.code))

    # Its functions

    @lazy
    def functions(self) -> list[Function]:
        """Device code as the device pass sees it, host code as the host pass does."""
        found = [f for f in self.view.functions if self.kind(f) != "host"]
        found += [f for f in self._host.symbols.main.functions if self.kind(f) == "host"]
        return sorted(found, key=lambda function: function.span.start)

    @lazy
    def _relevant_functions(self) -> list[Function]:
        return [f for f in self.functions if self._relevance.holds(f.text(f.span))]

    def kind(self, function: Function) -> Kind:
        return self.symbols.kind(function)

    def stands_alone(self, trace: Trace) -> bool:
        """A kernel, or a helper that nothing here calls: no other trace knows more about it."""
        function = trace.function
        if function is None or self.kind(function) == "kernel":
            return function is not None
        return function.name not in self._called

    @lazy
    def _called(self) -> set[str]:
        return {word for function in self.functions for word in function.words - {function.name}}

    def owns(self, site: Site) -> bool:
        """False inside a header's helper, whose own faults are reported with that header."""
        return site.span.file is self.file

    @property
    def host_traces(self) -> list[Trace]:
        return self._host_traces if self.reads_functions else []

    @property
    def device_traces(self) -> list[Trace]:
        """Of device functions, and of macros and declarations that stand outside any."""
        return self._device_traces if self.reads_functions else []

    @lazy
    def _host_traces(self) -> list[Trace]:
        return [
            self.trace_of(function)
            for function in self._relevant_functions
            if self.kind(function) == "host"
            if tracing.is_worth_reading_on_host(self._host, function)
        ]

    @lazy
    def _device_traces(self) -> list[Trace]:
        device = self._device
        sized_by_the_wave = {
            launch.kernel
            for launch in self.launches
            for size in filter(None, (launch.block, launch.shared_bytes))
            if size.value.follows_hardware
        }
        traces = [
            self.trace_of(function)
            for function in self._relevant_functions
            if self.kind(function) != "host"
            if function.name in sized_by_the_wave
            or tracing.is_worth_reading_on_device(
                device, function, is_hip=self.is_hip, is_for_32_lanes=self.is_for_32_lanes
            )
        ]
        kernels = {t.function: t.launched_as for t in traces if t.function and t.launched_as}
        indirect = list(self._indirect_launches())
        for launch in (*self.launches, *indirect):
            for kernel in self.kernels_of(launch):
                if kernel.span.file is not self.file or launch in indirect:
                    kernels[kernel] = (*kernels.get(kernel, ()), launch)
        kernels |= {f: () for f in self.functions if self.kind(f) == "kernel" and f not in kernels}
        tables = tracing.dispatch_tables(list(self._traces.values()))
        for kernel, launches in kernels.items():
            if self.symbols.topics(kernel.words) & Topic.WAVE:
                instances = list(tracing.instances(device, kernel, launches, tables))
                if instances and kernel.span.file is not self.file:  # to tell its own faults
                    traces.append(tracing.trace_function(device, kernel))
                traces += instances
        expanded = {name for trace in traces for name in trace.expanded_macros}
        for macro in self.inclusion.definitions:
            is_unread = macro.name not in expanded and not COLLECTIVES.isdisjoint(macro.words)
            if is_unread and self._is_needed(macro):
                unknown = macro.parameters or ()
                piece = device.piece(self.file.masked, macro.body, unknown, expression=False)
                traces.append(tracing.trace_piece(device, piece, macro.body, self.scope))
        for each in self.view.statements:
            text = each.text
            is_prototype = "=" not in text and "[" not in text and "static_assert" not in text
            if is_prototype or not self._relevance.holds(text):
                continue
            if self.symbols.topics(words_of(text)) & Topic.WAVE:
                piece = device.piece(self.view.code, each.span, expression=False)
                traces.append(tracing.trace_piece(device, piece, each.span, self.scope.of(each)))
        return traces

    @property
    def traces(self) -> list[Trace]:
        return self.host_traces + self.device_traces

    @property
    def launches(self) -> list[Launch]:
        return [each for t in self.host_traces for each in t.all(Launch) if self.owns(each.site)]

    def _indirect_launches(self) -> Iterator[Launch]:
        """By a launcher that this file calls in a header, or instantiates with one width."""
        for trace in self.host_traces:
            launches = trace.all(Launch)
            yield from (each for each in launches if not self.owns(each.site))
            if launches and trace.function and trace.function.template:
                yield from tracing.launches_as_instantiated(self._host, trace.function)

    def choices_of_the_host(self, function: Function) -> list[Choice]:
        """The `#if`s in a host function that go another way in the device pass."""
        theirs = self._host.symbols.preprocessor.inclusions[self.file.path]
        ours = {each.start: each for each in self.inclusion.choices if each.certain}
        return [
            each
            for each in (theirs.choices if theirs is not self.inclusion else ())
            if each.certain and function.body.holds(each.conditional.span)
            if each.start in ours and ours[each.start].taken is not each.taken
        ]

    def is_launch(self, span: Span) -> bool:
        """Or a call that leads to one."""
        sites = (each.site for trace in self.host_traces for each in trace.all(Launch))
        return any(span == site.span or span in site.calls for site in sites)

    def kernels_of(self, launch: Launch) -> list[Function]:
        """Those that it may start, as the device pass defines them."""
        meant = {callee.function.name_span for callee in launch.callees}
        kernels = [f for f in self.symbols.functions(launch.kernel) if self.kind(f) == "kernel"]
        return [f for f in kernels if f.name_span in meant] or kernels

    def launches_of(self, kernel: Function) -> tuple[Launch, ...]:
        """In this file, in those that are compiled with it, or in those with its prototype."""
        users = self._host.symbols.users_of(kernel) if self.is_header else []
        elsewhere = [f for f in users if f.span.file is not self.file and self.kind(f) == "host"]
        launches = [each for f in elsewhere[:_MOST_USERS] for each in self.trace_of(f).all(Launch)]
        named = (each for each in self.launches + launches if each.kernel == kernel.name)
        own = tuple(each for each in named if kernel in self.kernels_of(each))
        return own or tuple(self._launches_by_prototype(kernel))

    def _launches_by_prototype(self, kernel: Function) -> Iterator[Launch]:
        if self.is_header or not self.symbols.topics(kernel.words) & Topic.WAVE:
            return
        headers = {each.name_span.file.path for each in self.symbols.named(kernel.name)}
        headers.remove(self.file.path)
        files, name = self._files, kernel.name.encode("latin-1")
        includers = files.includers(sorted(headers)) if headers else []
        sources = [path for path in includers if is_source(path)]
        users = [path for path in sources if path != self.file.path and name in files.content(path)]
        for path in users[:_MOST_SOURCES]:
            for launch in Unit.of(self.project, path, self.target, self.deadline).launches:
                if [c.function.qualified_name for c in launch.callees] == [kernel.qualified_name]:
                    yield launch

    def launch_bounds(self, kernel: Function) -> list[tuple[Value, Span]]:
        code = kernel.view.code
        start = code.find("__launch_bounds__", kernel.span.start, kernel.body.start)
        opening = code.find("(", start) if start >= 0 else -1
        if opening < 0 or self.symbols.supplies("__launch_bounds__"):
            return []
        scope = self.scope.of(kernel)
        listed = kernel.view.arguments_at(opening)
        return [(self._device.evaluate(code, span, scope), span) for span in listed]

    def trace_of(self, function: Function) -> Trace:
        if function not in self._traces:
            kind = self.kind(function)
            launches = self.launches_of(function) if kind == "kernel" else ()
            program = self._host if kind == "host" else self._device
            self._traces[function] = tracing.trace_function(program, function, launches)
        return self._traces[function]

    def host_traces_with(
        self, pattern: re.Pattern[str], or_names: Set[str] = frozenset()
    ) -> Iterator[Trace]:
        """Of each function that surely runs on the host alone, and matches or uses such a name."""
        host = self._host
        for function in self.functions if self.reads_functions else ():
            matches = pattern.search(function.view.code, *function.span[1:])
            if not matches and or_names.isdisjoint(function.words):
                continue
            if tracing.is_surely_on_host(host.symbols, host.root.of(function), function):
                yield self.trace_of(function)
                stated = instantiations(host.root, function) if function.template else []
                for callee in stated[:_MOST_USERS] if matches else ():
                    yield tracing.trace_function(host, function, (), callee.scope)
