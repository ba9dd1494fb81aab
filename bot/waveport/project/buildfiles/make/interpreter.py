"""A makefile's lines, and the rules that compile sources."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.disk import Disk, absolute, in_tree
from waveport.project.buildfiles.machine import Exit, Machine
from waveport.project.buildfiles.make.expansion import Expansion, arguments
from waveport.project.buildfiles.make.rules import Rule, Rules
from waveport.project.buildfiles.make.syntax import Line, lines, split
from waveport.project.buildfiles.switches import Configuration
from waveport.project.buildfiles.values import NO_WORDS, UNDECIDED, UNKNOWN, Item, Truth, Words
from waveport.project.twins import is_named_for_cuda

_COMPARED = re.compile(r"""\$[({](\w+)[)}]+["']?\s*[, ]\s*["']?(\w+)""")
_CHOSEN_FILE = re.compile(r"(?<!\S)(\S*/|)([\w.-]+)\$[({]\w+[)}][\w.-]*(?!\S)")
_ON = frozenset({"1", "on", "yes", "true", "y"})
_OFF = frozenset({"0", "off", "no", "false", "n"})


@dataclass
class _Conditional:
    arms: list[tuple[Line, list["Line | _Conditional"]]] = field(default_factory=list)


@lru_cache(maxsize=256)
def _nested(text: str) -> list[Line | _Conditional]:
    top: list[Line | _Conditional] = []
    around: list[_Conditional] = []
    for line in lines(text):
        body = around[-1].arms[-1][1] if around else top
        if line.kind != "conditional":
            body.append(line)
        elif line.left.startswith("if"):
            around.append(_Conditional([(line, [])]))
            body.append(around[-1])
        elif around and line.left == "else":
            word, rest = (
                re.split(r"\b", f"{line.right or 'else'} ", maxsplit=2)[-2:]
                if re.match(r"if|$", line.right)
                else ("else", "")
            )
            around[-1].arms.append((line._replace(left=word, right=rest.strip()), []))
        elif around:
            around.pop()
    return top


class Interpreter(Machine):
    def __init__(self, disk: Disk, configuration: Configuration, script: str) -> None:
        super().__init__(disk, configuration, script)
        self.folder = posixpath.dirname(absolute(script))
        self.expansion = Expansion(self)
        self.has_failed = False  # `$(error …)` was expanded
        self._script = script
        self._rules = Rules(self)
        self._rule: Rule | None = None

    def run(self) -> Exit | None:
        texts = {"CURDIR": self.folder, "PWD": self.folder, "MAKE": "make", "OS": "", "CXX": "g++"}
        for name, text in texts.items():
            self.expansion.variables[name] = Words.of([text], self.at, fixed=name != "CXX")
        return self._file(absolute(self._script))

    def collect(self) -> None:
        self.expansion.freeze()
        self.result.artifacts += self._rules.artifacts()

    def settle(self, option: str, value: bool) -> None:
        if not value:
            self.assign(self.expansion.variables, option, NO_WORDS)

    def _file(self, file: str) -> Exit | None:
        text, path = self.disk.text(file), in_tree(file)
        if text is None or path is None:
            return None
        if path not in self.result.scripts:
            self.result.scripts.add(path)
            self.spend(len(text) // 100)
            self.offer(_COMPARED.findall(text))
        self.assign(self.expansion.variables, "MAKEFILE_LIST", Words.of([file], self.at))
        with self.called():
            return self._block(_nested(text), path)

    def read_generated(self, argument: str, at: Place) -> None:
        """For `$(eval …)`: a template's lines, with the parameters of its call put in."""
        call = re.fullmatch(r"\s*\$[({]call\s+(.*)[)}]\s*", argument, re.DOTALL)
        text, given = argument, []
        if call:
            name, *given = arguments(call[1])
            text = (self.expansion.variables.get(name.strip()) or NO_WORDS).text("\n")
        values = {str(n): self.expansion.of(each, at) for n, each in enumerate(given, 1)}
        values = self.expansion.bound | values

        def filled(match: re.Match[str]) -> str:
            value = values.get(match[1] or match[2] or "")
            return "$" if match[0] == "$$" else value.text(" ")[:1000] if value else match[0]

        self.spend(len(text) // 10)
        text = re.sub(r"\$\$|\$[({](\w+)[)}]|\$(\d)", filled, text)
        with self.called():
            self._block(_nested(text), at.path, at)

    def _block(
        self, body: Sequence[Line | _Conditional], path: str, at: Place | None = None
    ) -> Exit | None:
        for node in body:
            self.spend()
            if isinstance(node, _Conditional):
                ended = self._arms_of(node, 0, path, at)
            else:
                self.at = at or Place(path, node.line, node.end_line)
                ended = self._line(node)
            failed, self.has_failed = self.has_failed, False
            if ended := ended or (self.refusal() if failed else None):
                return ended
        return None

    def _arms_of(self, node: _Conditional, index: int, path: str, at: Place | None) -> Exit | None:
        if index == len(node.arms):
            return None
        line, body = node.arms[index]
        run = partial(self._block, body, path, at)
        if line.left == "else":
            return run()
        self.at = at or Place(path, line.line, line.end_line)
        truth = self._defined(line.right) if line.left.endswith("def") else self._equal(line.right)
        rest = partial(self._arms_of, node, index + 1, path, at)
        return self.branch(~truth if line.left.startswith("ifn") else truth, run, rest)

    def _defined(self, text: str) -> Truth:
        name = self.expansion.of(text, self.at).text()
        truth = self.expansion.get(name).holds(bool)
        return truth if truth.fixed else Truth(truth.usual, False, (), ((name, False),))

    def _equal(self, text: str) -> Truth:
        quoted = [
            single or double for single, double in re.findall(r"'([^']*)'|\"([^\"]*)\"", text)
        ]
        sides = arguments(text[1 : text.rfind(")")], 2) if text.startswith("(") else quoted
        if len(sides) != 2:
            return UNDECIDED
        values = [self.expansion.of(side, self.at) for side in sides]
        left, right = (value.text(" ").strip("\"'").lower() for value in values)
        if UNKNOWN in left + right:
            is_known_to_differ = "" in (left, right) and (left + right).strip(f"{UNKNOWN} ")
            return Truth(False) if is_known_to_differ else UNDECIDED
        # A switch that is on is taken to be spelled as the makefile expects.
        same = left == right or {left, right} <= _ON or {left, right} <= _OFF
        return Truth(same, all(value.fixed for value in values))

    def _line(self, line: Line) -> Exit | None:
        expand = partial(self.expansion.of, at=self.at)
        if line.kind == "assignment":
            self._assign(expand(line.left).text(), line.operator, line.right)
        elif line.kind == "rule":
            self._add_rule(line)
        elif line.kind == "recipe" and self._rule:
            self._rules.add_recipe(self._rule, Item(line.right, self.at))
        elif line.left == "vpath":
            self._assign("VPATH", "+=", " ".join(line.right.split()[1:]))
        elif line.kind == "include":
            self._note_variants(line.right)
            return self.loop(
                list(self._included(expand(line.right))), lambda i: self._file(i.value)
            )
        elif line.kind == "expression":
            expand(line.right)
        return None

    def _note_variants(self, names: str) -> None:
        """`include make.type.$(TYPE)` offers the macros of every file that it may name."""
        for folder, start in _CHOSEN_FILE.findall(names):
            pattern = absolute(f"{self.expansion.of(folder, self.at).text()}{start}*", self.folder)
            for file in self.disk.glob(pattern) if UNKNOWN not in pattern else ():
                text = self.disk.text(file) or ""
                self.spend(20 + len(text) // 100)
                if not is_named_for_cuda(posixpath.basename(file).replace(".", "_")):
                    self.note_macros(line.right for line in lines(text))

    def _included(self, names: Words) -> Iterator[Item[str]]:
        for name in names.items:
            for item in self.expansion.wildcard(name).items:
                yield item._replace(value=absolute(item.value, self.folder))

    def _assign(self, name: str, operator: str, text: str) -> None:
        variables = self.expansion.variables
        old = variables.get(name)
        if (
            operator == "?="
            and old is not None
            and old.items
            and old.items[0].usual
            and name != "CXX"
        ):
            return
        if operator == "!=":
            text = f"$(shell {text})"
        if operator.startswith(":") or operator == "!=":
            value = self.expansion.of(text, self.at).map(lambda word: word.replace("$", "$$"))
        else:
            value = Words.of([text], self.at)
        self.handle(word for item in value.items for word in item.value.split())
        self.spend(len(value.items) // 8)
        if operator == "+=":
            value = Words.chained([old or NO_WORDS, value])
        # The command line overrides any plain setting, unless a condition has derived it.
        is_setting = operator == "?=" or (
            operator != "+=" and not self._arms and re.fullmatch(r"\w*", text)
        )
        self.assign(variables, name, Words(value.items, False) if is_setting else value)

    def _add_rule(self, line: Line) -> None:
        text, _, recipe = line.right.partition(";")
        kind, pattern, _, rest = split(text)
        self._rule = None
        if kind == "assignment":
            return  # a variable for these targets alone
        targets = self.expansion.of(line.left, self.at)
        needs = self.expansion.of((rest if kind == "rule" else text).partition("|")[0], self.at)
        static = self.expansion.of(pattern, self.at).text() if kind == "rule" else None
        self.handle(item.value for item in needs.items)
        self._rule = self._rules.add(targets, needs, static)
        if recipe:
            self._rules.add_recipe(self._rule, Item(recipe, self.at))
