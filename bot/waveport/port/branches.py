"""Follows a file's includes, and sets aside the branches that no AMD build can take.

The scanner reads one configuration. A port must translate them all, so here a branch stays in
unless the vendor alone rules it out.
"""

from collections.abc import Callable, Collection

from waveport.cpp import conditions
from waveport.cpp.conditions import Absent, Definition
from waveport.cpp.directives import Branch, Conditional, Directives, Include, Node
from waveport.cpp.limits import MAX_HEADERS, UnanalysableError
from waveport.cpp.macros import Macro, predefined
from waveport.cpp.text import Span
from waveport.port import cuda_tests
from waveport.port.code import GUARD_PREFIX, Code
from waveport.project.includes import IncludeGraph
from waveport.vendors.headers import INCLUDE_GUARDS, include_guards
from waveport.vendors.macros import HIP_MACROS, REMOVED_MACROS, is_nvidia_macro
from waveport.vendors.naming import names_amd, vendor_by_name

_WRITTEN_BY_US = frozenset({"__HIPCC__", "__HIP_DEVICE_COMPILE__"})
_WRITTEN_FOR_HOSTS = frozenset({"__HIPCC__", "__HIP_PLATFORM_AMD__"})
_ON = predefined("AMD", "1")


class Branches:
    def __init__(
        self,
        files: IncludeGraph,
        losing: Collection[tuple[str, int]] = (),
        leaves_nvidia: Callable[[str], bool] = lambda path: False,
        included: Collection[str] = (),
    ) -> None:
        """`losing` has the path and line of each test that leaves AMD without working code.

        `included` has the names of the headers that any file of the port includes.
        """
        self._leaves_nvidia = leaves_nvidia
        self._cuda_guards = include_guards(included)
        self.codes: dict[str, Code] = {}
        self._files = files
        self._losing = losing
        self._table: dict[str, Definition] = {}
        self._knows_amd = False
        self._aware: set[str] = set()

    def read(self, path: str) -> None:
        self._table, self._knows_amd = {}, False
        self._enter(self._files.directives(path), 0)

    def _enter(self, directives: Directives, depth: int) -> Code:
        path = directives.file.path
        if path not in self.codes:
            if depth > MAX_HEADERS:
                raise UnanalysableError(f"includes more than the limit of {MAX_HEADERS:,} headers")
            code = self.codes[path] = Code(directives)
            for name, definition in self._files.guards(directives).items():
                if isinstance(definition, Macro) and name[:2] != "__":
                    code.switches[name] = _first_test_of(name, directives)
                if name != "__CUDACC__":
                    self._define(code, name, definition)
            self._walk(code, directives.nodes, True, depth)
            if self._leaves_nvidia(path) or _includes_hip(directives.nodes):
                code.amd_only.append((0, len(code.file.text) + 1))
            if self._knows_amd:
                self._aware.add(path)
        self._table.update(self.codes[path].exports)
        self._knows_amd |= path in self._aware
        return self.codes[path]

    def _define(self, code: Code, name: str, definition: Definition) -> None:
        self._table[name] = code.exports[name] = definition

    def _walk(self, code: Code, nodes: list[Node], certain: bool, depth: int) -> None:
        for node in nodes:
            if isinstance(node, Macro):
                code.macros.append(node)
                if node.name not in self._table or self._table[node.name] is Absent.UNDEFINED:
                    self._define(code, node.name, Absent.UNKNOWN)
                if certain and any(map(names_amd, (node.name, *node.words))):
                    self._define(code, node.name, node)
            elif isinstance(node, Include):
                header = self._files.header(node)
                code.includes[node] = header.file.path if header else None
                if header:
                    code.exports.update(self._enter(header, depth + 1).exports)
            elif isinstance(node, Conditional):
                self._choose(code, node, certain, depth)

    def _choose(self, code: Code, conditional: Conditional, certain: bool, depth: int) -> None:
        first = conditional.branches[0]
        if conditional.is_include_guard:
            (guard,) = first.words
            if guard.startswith(GUARD_PREFIX):
                code.support[guard] = conditional.span
                code.off_limits.append(conditional.span[1:])
                return
            is_set = isinstance(self._lookup(guard), Macro)
            for branch in conditional.branches:
                self._walk(code, branch.nodes, certain and not is_set, depth + 1)
            return
        code.tested |= conditional.words
        for_amd = {word for word in conditional.words if names_amd(word)}
        self._knows_amd |= not (for_amd <= _WRITTEN_BY_US or for_amd == _WRITTEN_FOR_HOSTS)
        if for_amd:
            on_nvidia = cuda_tests.taken(conditional, _without_amd)
            code.amd_only += (b.body[1:] for b in conditional.branches if b not in on_nvidia)
        for name in sorted(conditional.words & self._cuda_guards.difference(self._table)):
            code.cuda_guards.setdefault(name, first.span)
        possible, decided = self._possible(conditional)
        if for_amd and decided:
            code.hipify_rewrites += cuda_tests.giving_way(conditional, possible[0])
        tested = conditional.words & cuda_tests.MACROS
        if tested and not for_amd and tested.isdisjoint(self._table):
            loses = self._loses(code, first)
            is_shared = not self._leaves_nvidia(code.path)
            opened = cuda_tests.opened(conditional, possible, loses, self._knows_amd, is_shared)
            if opened:
                possible, decided = opened.branches, False
                code.guard_rewrites.append(opened.rewrite)
        others = [branch for branch in conditional.branches if branch not in possible]
        for branch in possible:
            self._walk(code, branch.nodes, certain and decided, depth + 1)
            if for_amd:
                rest = [other for other in conditional.branches if other is not branch]
                code.amd_branches.append((branch, rest))
            for node in branch.nodes if decided and certain else ():
                if isinstance(node, Macro):
                    self._define(code, node.name, node)
        for branch in others:
            code.off_limits.append(branch.body[1:])
            for name in branch.defined_names if conditional.words else ():
                if name not in self._table:
                    self._define(code, name, Absent.UNDEFINED)
        for word in sorted(for_amd) if for_amd.isdisjoint(HIP_MACROS) else ():
            if vendor_by_name(word) and word not in self._table and word[:2] != "__":
                code.switches.setdefault(word, first.span)

    def _loses(self, code: Code, first: Branch) -> bool:
        """One test has one answer in a file: a call needs the definition that it guards."""
        return bool(self._losing) and any(
            (code.path, other.span.line) in self._losing and other.test.code == first.test.code
            for other in (node.branches[0] for node in code.directives.all(Conditional))
        )

    def _possible(self, conditional: Conditional) -> tuple[list[Branch], bool]:
        """The branches that some AMD build takes, and whether every one takes the same."""
        possible: list[Branch] = []
        for branch in conditional.branches:
            holds = conditions.evaluate(branch.tokens, self._lookup)
            if holds and any(map(names_amd, branch.words)):
                return [branch], True
            if holds is not False:
                possible.append(branch)
            if holds:
                return possible, len(possible) == 1
        return possible, False

    def _lookup(self, name: str) -> Definition:
        if name in self._table:
            return self._table[name]
        if name in INCLUDE_GUARDS:
            return Absent.UNKNOWN if name in self._cuda_guards else Absent.UNDEFINED
        if name in HIP_MACROS or name in REMOVED_MACROS:
            return _ON
        if is_nvidia_macro(name):
            return Absent.UNDEFINED
        vendor = vendor_by_name(name)
        if vendor is None or (vendor and name.startswith("__")):  # set in the device pass alone
            return Absent.UNKNOWN
        return _ON if vendor else Absent.UNDEFINED


def _without_amd(name: str) -> Definition:
    return Absent.UNDEFINED if vendor_by_name(name) else Absent.UNKNOWN


def _includes_hip(nodes: list[Node]) -> bool:
    """Whether it does so in every build."""
    for node in nodes:
        if isinstance(node, Include) and node.name.startswith("hip/"):
            return True
        guarded = (
            node.branches[0].nodes
            if isinstance(node, Conditional) and node.is_include_guard
            else []
        )
        if _includes_hip(guarded):
            return True
    return False


def _first_test_of(name: str, directives: Directives) -> Span:
    return next(test.branches[0].span for test in directives.all(Conditional) if name in test.words)
