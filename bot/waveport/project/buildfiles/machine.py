"""What evaluating any build file needs: both arms of an open condition, and a record of it all."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache, reduce
from typing import Any, NamedTuple

from waveport.project.buildfiles.artifacts import Artifact, Place
from waveport.project.buildfiles.disk import BUILD, ROOT, Disk, absolute, in_tree
from waveport.project.buildfiles.switches import (
    Configuration,
    Vendor,
    needs_nvidia,
    vendor_of_switch,
    vendor_of_tool,
    vendor_of_word,
)
from waveport.project.buildfiles.values import (
    UNKNOWN,
    Item,
    Truth,
    Usual,
    Words,
    both,
    either_words,
    opposite,
    surely,
)
from waveport.project.files import is_source, may_be_gpu_file
from waveport.project.flags import Flags, read_flags

MAX_STEPS = 250_000
MAX_DEPTH = 40  # of calls and included files

_BORN = "\0born"  # no variable has this name
_DEFINITION = re.compile(r"(?<!\S)-D(\w+)(?:=1)?(?!\S)")
_GPU_SWITCH = re.compile(r"(\w+_)?(ENABLE|USE|WITH)_GPU")
_BOOLEAN = re.compile(rf"(?i)[01yn{UNKNOWN}]|on|off|yes|no|true|false|auto|.*notfound")

Table = dict[Any, Any]
Changes = dict[tuple[int, object], tuple[Table, object, object]]


class Exit(Enum):
    FATAL = auto()
    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()
    DEFERRED = auto()  # one of the last three, which its frame will join in


Block = Callable[[], Exit | None]


class TooMuchError(Exception):
    """The build file takes more steps or depth than any real one should."""


class Arm(NamedTuple):
    at: Place
    holds: bool
    calls: tuple[Place, ...]


@dataclass
class Evaluation:
    """What one configuration of one build file came to."""

    artifacts: list[Artifact] = field(default_factory=list)
    headers: dict[str, tuple[str, str]] = field(default_factory=dict)  # generated: template, text
    scripts: set[str] = field(default_factory=set)
    passed_over: set[str] = field(default_factory=set)  # folders, each ending in a slash
    complete: bool = False  # it came to its end, with no fatal error
    hipifies: Place | None = None
    definable: set[str] = field(default_factory=set)  # the macros that some option defines
    defaults: dict[str, bool] = field(default_factory=dict)  # of the declared options
    # Where each vendor's switch was asked for, and its toolkit needed.
    switches: dict[Vendor, dict[Place, str]] = field(default_factory=dict)
    toolkits: dict[Vendor, Place] = field(default_factory=dict)
    # For saying why a source is or is not built. Sources go by their stem.
    entered: set[Arm] = field(default_factory=set)
    under: dict[str, dict[Arm, None]] = field(default_factory=dict)
    removed: dict[str, Place] = field(default_factory=dict)  # by name
    returns: list[Place] = field(default_factory=list)
    mentioned: dict[str, Place] = field(default_factory=dict)  # by path: given to an unknown step
    generated: dict[str, Place] = field(default_factory=dict)  # listed, but not in the tree
    # Lists of sources that could not be read, each with how its paths begin.
    opaque: set[tuple[Place, str]] = field(default_factory=set)


@lru_cache(maxsize=8192)
def stem(path: str) -> str:
    """The same for a source and for its translation, such as a_cuda.cu and a_hip.hip.cpp."""
    name = posixpath.basename(path).lower().partition(".")[0]
    return re.sub(r"[_-]?(cuda|hip|rocm)[_-]?", "", name)


@dataclass
class _Frame:
    ends_at: Exit
    journal: int
    depth: int
    exits: list[tuple[Changes, Usual]] = field(default_factory=list)


class Machine:
    """Its state lies in tables, whose changes are journalled so that an arm can be undone."""

    def __init__(self, disk: Disk, configuration: Configuration, script: str) -> None:
        self.disk = disk
        self.configuration = configuration
        self.result = Evaluation()
        self.at = Place(script, 1, 1)
        self.steps = 0
        self._journal: list[tuple[Table, object, object]] = []
        self._open: list[Usual] = []
        self._open_arms: list[Arm] = []
        self._arms: list[Arm] = []
        self._calls: tuple[Place, ...] = ()
        self._frames: list[_Frame] = []
        self._tried = 0
        self._choices: dict[str, dict[Vendor, str]] = {}

    def evaluate(self) -> Evaluation:
        with suppress(TooMuchError, RecursionError):
            self.result.complete = self.until(Exit.RETURN, self.run) is not Exit.FATAL
        self.steps = 0
        try:
            self.collect()
        except (TooMuchError, RecursionError):
            self.result.complete = False
        return self.result

    def run(self) -> Exit | None:
        raise NotImplementedError

    def collect(self) -> None:
        """Turns the final state into artifacts."""
        raise NotImplementedError

    def join(self, first: object, second: object, usual: Usual) -> object:
        """One value for a variable that is `first` if a condition holds. None is unset."""
        return either_words(first, second, usual)

    def settle(self, option: str, value: bool) -> None:
        """Inside an arm, the option that led there is known."""

    def spend(self, steps: int = 1) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooMuchError

    # State

    def table(self, content: Table | None = None) -> Table:
        """One that is made inside an arm keeps what it holds there, as a target its flags."""
        return {**(content or {}), _BORN: self._tried}

    def assign(self, table: Table, key: object, value: object) -> None:
        self._journal.append((table, key, table.get(key)))
        table[key] = value

    def _changes(self, since: int) -> Changes:
        self.spend((len(self._journal) - since) // 8)
        entries = self._journal[since:]
        return {(id(table), key): (table, key, table[key]) for table, key, _ in entries}

    def _undo(self, to: int) -> None:
        for table, key, old in reversed(self._journal[to:]):
            table[key] = old
        del self._journal[to:]

    def _apply(self, first: Changes, second: Changes | None = None, usual: Usual = True) -> None:
        if second is None:
            for table, key, value in first.values():
                self.assign(table, key, value)
            return
        for cell, (table, key, _) in (first | second).items():
            ours, theirs = (c[cell][2] if cell in c else table.get(key) for c in (first, second))
            self.assign(table, key, ours if ours is theirs else self.join(ours, theirs, usual))

    # Control

    def branch(self, truth: Truth, then: Block, otherwise: Block = lambda: None) -> Exit | None:
        at = self.at
        if truth.fixed:
            ended = self._enter(at, bool(truth.usual), then if truth.usual else otherwise)
            if ended is Exit.RETURN:
                self.result.returns.append(at)
            return ended
        first_exit, first = self._try(at, True, truth, then)
        second_exit, second = self._try(at, False, ~truth, otherwise)
        if first_exit and second_exit:
            return first_exit if second_exit is Exit.FATAL else second_exit
        if first_exit or second_exit:
            self._apply(second if first_exit else first)
            if Exit.FATAL in (first_exit, second_exit):  # the build forbids the other choice
                for option, value in truth.if_false if first_exit else truth.if_true:
                    self.settle(option, value)
        else:
            self._apply(first, second, truth.usual)
        return None

    def _enter(self, at: Place, holds: bool, block: Block) -> Exit | None:
        self._arms.append(arm := Arm(at, holds, self._calls))
        self.result.entered.add(arm)
        ended = block()
        self._arms.pop()
        return ended

    def _try(self, at: Place, holds: bool, truth: Truth, run: Block) -> tuple[Exit | None, Changes]:
        start = len(self._journal)
        serial = self._tried = self._tried + 1
        for option, value in truth.if_true:
            self.settle(option, value)
        settled = len(self._journal)
        self._open.append(truth.usual)
        self._open_arms.append(Arm(at, holds, self._calls))
        ended = self._enter(at, holds, run)
        entries = self._journal[settled:]
        self._journal[settled:] = [e for e in entries if e[0].get(_BORN, 0) < serial]
        if ended not in (None, Exit.FATAL, Exit.DEFERRED):
            frame = next((f for f in reversed(self._frames) if f.ends_at is ended), None)
            if frame:
                usual = reduce(both, self._open[frame.depth :])
                frame.exits.append((self._changes(frame.journal), usual))
            ended = Exit.DEFERRED
        self._open.pop()
        self._open_arms.pop()
        changes = {} if ended else self._changes(settled)
        self._undo(start)
        return ended, changes

    def refusal(self) -> Exit | None:
        """An error counts where a choice leads to it. Elsewhere we may have misjudged a value."""
        if not self._arms:
            return Exit.FATAL
        is_chosen = self._open_arms and self._open_arms[-1].calls == self._calls
        asks_vendor = any(self._arms[-1].at in asked for asked in self.result.switches.values())
        return Exit.FATAL if is_chosen or asks_vendor else None

    def until(self, ends_at: Exit, block: Block) -> Exit | None:
        """Runs the body of a function or a loop, and joins in the arms that left it early."""
        self._frames.append(frame := _Frame(ends_at, len(self._journal), len(self._open)))
        ended = block()
        self._frames.pop()
        if ended is ends_at:
            ended = None
        elif ended and ended is not Exit.FATAL and ends_at is not Exit.RETURN and frame.exits:
            ended = None  # some paths leave the loop, and others go on
        elif ended and frame.exits:
            self._undo(frame.journal)
            self._apply(frame.exits.pop()[0])
            ended = None
        for changes, usual in reversed(frame.exits):
            rest = self._changes(frame.journal)
            self._undo(frame.journal)
            self._apply(rest, changes, opposite(usual))
        return ended

    def loop(self, items: Iterable[Item[Any]], body: Callable[[Any], Exit | None]) -> Exit | None:
        def once(item: Item[Any]) -> Exit | None:
            self.spend()
            return self.until(Exit.CONTINUE, lambda: body(item))

        def each() -> Exit | None:
            for item in items:
                run: Block = lambda item=item: once(item)  # type: ignore[misc]  # noqa: E731
                if ended := run() if item.usual else self.branch(item.present, run):
                    return ended
            return None

        return self.until(Exit.BREAK, each)

    @contextmanager
    def called(self, scope: Table | None = None) -> Iterator[None]:
        """Around a call or an included file. The changes to `scope` end with it."""
        if len(self._calls) > MAX_DEPTH:
            raise TooMuchError
        at, calls, start = self.at, self._calls, len(self._journal)
        self._calls += (at,)
        yield
        self.at, self._calls = at, calls
        if scope is not None:
            self._journal[start:] = [e for e in self._journal[start:] if e[0] is not scope]

    @contextmanager
    def for_good(self) -> Iterator[None]:
        """Around what happens once, whichever arm first asks for it."""
        start = len(self._journal)
        yield
        del self._journal[start:]

    @property
    def is_sure(self) -> bool:
        """Whether the default options lead here."""
        return all(self._open)

    # Vendors

    def is_on(self, vendor: Vendor, name: str) -> bool:
        self.result.switches.setdefault(vendor, {}).setdefault(self.at, name)
        return vendor in self.configuration.value

    def switch(self, name: str) -> Truth | None:
        vendor = vendor_of_switch(name)
        return surely(self.is_on(vendor, name)) if vendor else None

    def chooses(self, word: str) -> Truth | None:
        """Whether an option that names the back end is set to `word`."""
        vendor = vendor_of_word(word)
        return surely(self.is_on(vendor, word)) if vendor else None

    def offer(self, choices: Iterable[tuple[str, str]]) -> None:
        """Notes variables and words that they may hold, to learn which name the back end."""
        for name, word in choices:
            if (vendor := vendor_of_word(word)) and not word.lower().endswith("cc"):
                self._choices.setdefault(name, {}).setdefault(vendor, word)

    @staticmethod
    def is_boolean(value: Words) -> bool:
        return all(_BOOLEAN.fullmatch(item.value) for item in value.items)

    def chosen(self, name: str, value: Words | None, on: str, off: str) -> Words | None:
        """The value of an option that chooses the vendor. None for any other variable."""
        words = self._choices.get(name, {})
        if amd := words.get(Vendor.AMD):
            cuda = words.get(Vendor.CUDA) or words.get(Vendor.NVIDIA) or "cuda"
            if name == "HIP_PLATFORM" or self.is_on(Vendor.AMD, amd):
                cuda = amd
            return Words.of([cuda], self.at)
        vendor = vendor_of_switch(name)
        if vendor is None and self._stays_off(name, value):
            return Words(value.items if value else ())
        if value and not self.is_boolean(value):
            return None
        if vendor is None:
            return Words.of([on], self.at) if self._enables_the_back_end(name) else None
        if name.endswith(("HIPCC", "NVCC")) or (name.endswith("COMPILER") and value is None):
            on = "hipcc" if vendor is Vendor.AMD else "nvcc"
        return Words.of([on if self.is_on(vendor, name) else off], self.at)

    def _enables_the_back_end(self, option: str) -> bool:
        """As `ENABLE_GPU` beside `BACKEND=hip`. Without such a choice it may mean OpenCL."""
        choices = (words for name, words in self._choices.items() if name != "HIP_PLATFORM")
        return bool(_GPU_SWITCH.fullmatch(option)) and any(Vendor.AMD in each for each in choices)

    def _stays_off(self, option: str, value: Words | None) -> bool:
        """Nobody switches NVIDIA's libraries on for AMD. One that is on may be translated."""
        is_off = value is None or value.text().upper() in ("", "0", "OFF", "NO", "FALSE")
        return is_off and Vendor.AMD in self.configuration.value and needs_nvidia(option)

    def has_tool(self, text: str) -> Truth | None:
        vendor = vendor_of_tool(text)
        return surely(self.is_on(vendor, text)) if vendor else None

    def exists(self, path: str, kind: str | None = None) -> Truth:
        of_vendor = None if path.startswith((ROOT, BUILD)) else self.has_tool(path)
        if of_vendor:  # a toolkit may lie elsewhere, and may lack one file
            return Truth(of_vendor.usual)
        return self.disk.exists(path, kind)

    # Sources

    def handle(self, texts: Iterable[str]) -> None:
        """Notes the arms under which sources were put on some list, and the macros."""
        arms = dict.fromkeys(self._arms)
        for text in texts if arms else ():
            if is_source(text):
                self.result.under.setdefault(stem(text), {}).update(arms)
            elif "-D" in text:
                self.note_macros([text])

    def note_macros(self, texts: Iterable[str]) -> None:
        self.result.definable.update(name for text in texts for name in _DEFINITION.findall(text))

    def remove(self, texts: Iterable[str]) -> None:
        for text in filter(is_source, texts):
            self.result.removed[posixpath.basename(text)] = self.at

    def mention(self, texts: Iterable[str], folder: str) -> None:
        """A step that we cannot follow was given these, so it may well compile them."""
        for text in filter(may_be_gpu_file, texts):
            if path := self.disk.real(self._original(absolute(text, folder))):
                self.result.mentioned.setdefault(path, self.at)

    def sources(
        self, items: Sequence[Item[str]], folder: str
    ) -> tuple[dict[str, Place], frozenset[str]]:
        """The tree's files among `items`, and those of them that need some option."""
        found: dict[str, Place] = {}
        usual = set()
        self.spend(len(items))
        for item in items:
            whole = self._original(absolute(item.value, folder))
            if (
                may_be_gpu_file(whole)
                and self.disk.is_file(whole)
                and (path := self.disk.real(whole))
            ):
                found.setdefault(path, item.at)
                if item.usual is not False:
                    usual.add(path)
            elif UNKNOWN in posixpath.basename(whole).partition(".")[0]:
                is_a_guess = item.usual is False and whole.endswith(f"/{UNKNOWN}")
                if (is_source(whole) or whole.endswith(UNKNOWN)) and not is_a_guess:
                    self.result.opaque.add(
                        (item.at, whole.replace(BUILD, ROOT).partition(UNKNOWN)[0])
                    )
            elif is_source(whole):
                self.result.generated.setdefault(posixpath.basename(whole), item.at)
        return found, frozenset(found.keys() - usual)

    def _original(self, generated: str) -> str:
        """The source that a translator or a copy makes this one from, if the tree lacks it."""
        if not is_source(generated) or UNKNOWN in generated or self.disk.is_file(generated):
            return generated
        bare = re.sub(r"\.(hip(\.cpp)?|cu)$", "", generated.replace(BUILD, ROOT))
        twins = [f"{bare}.cu", f"{bare}.cpp"] if self.result.hipifies else []
        if generated.endswith(".cu") and generated.startswith(ROOT):
            twins = [f"{bare}.cpp"]
        if beside := next(filter(self.disk.is_file, twins), None):
            return beside
        if not self.result.hipifies:
            return generated
        self.spend(len(self.result.mentioned) // 8)
        given = (path for path in self.result.mentioned if stem(path) == stem(generated))
        return next((absolute(path) for path in given if is_source(path)), generated)

    def flags(self, words: Iterable[str], folder: str) -> Flags:
        """Only the tree's own paths are kept: the others are those of some other machine."""

        def located(flag: str, value: str) -> str | None:
            whole = absolute(value, folder)
            exists = self.disk.is_file if flag == "-include" else self.disk.is_folder
            return in_tree(whole) if exists(whole) else None

        for_hip = self.configuration is not Configuration.NVIDIA
        read = read_flags(words, located, for_hip=for_hip)
        macros = {
            name: value and value.replace(ROOT, ".").replace(BUILD, "build")
            for name, value in read.macros.items()
            if name.isidentifier() and UNKNOWN not in (value or "")
        }
        other = tuple(word.replace(UNKNOWN, "") for word in read.other)
        return Flags(
            macros,
            read.include_folders,
            read.system_folders,
            read.forced_includes,
            other if other == read.other else (),
        )
