"""Values that options and the machine may change: what they usually are, and what they may be."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from waveport.project.buildfiles.artifacts import Place

UNKNOWN = "\ufffe"  # stands in a text for what only running the build would tell
MAX_TEXT = 200_000
_MOST_ALTERNATIVES = 8
_MOST_BACKTRACKING = 10**7
_REPEATED_CHOICE = re.compile(r"[*+|?].*\)[*+{]")

T = TypeVar("T")
Usual = bool | None  # with every option at its default; None if that is not known


def both(first: Usual, second: Usual) -> Usual:
    return False if first is False or second is False else first and second


def opposite(usual: Usual) -> Usual:
    return None if usual is None else not usual


class Truth(NamedTuple):
    usual: Usual
    fixed: bool = False  # no option changes it
    if_true: tuple[tuple[str, bool], ...] = ()  # the options that each outcome settles
    if_false: tuple[tuple[str, bool], ...] = ()

    def __invert__(self) -> "Truth":
        return Truth(opposite(self.usual), self.fixed, self.if_false, self.if_true)

    def __and__(self, other: "Truth") -> "Truth":
        if self.fixed:
            return other if self.usual else self
        if other.fixed:
            return self if other.usual else other
        return Truth(both(self.usual, other.usual), False, self.if_true + other.if_true)

    def __or__(self, other: "Truth") -> "Truth":
        return ~(~self & ~other)


ALWAYS, NEVER, UNDECIDED = Truth(True, True), Truth(False, True), Truth(None)


def surely(holds: object) -> Truth:
    return ALWAYS if holds else NEVER


class Item(NamedTuple, Generic[T]):
    """A possible element of a list."""

    value: T
    at: Place
    usual: Usual = True

    def only_if(self, usual: Usual) -> "Item[T]":
        return self if usual else Item(self.value, self.at, both(self.usual, usual))

    @property
    def present(self) -> Truth:
        return Truth(self.usual, bool(self.usual))


def merged(first: Sequence[Item[T]], second: Sequence[Item[T]], usual: Usual) -> list[Item[T]]:
    """The elements of a list that is `first` where a condition holds, and else `second`."""
    if usual is False:
        first, second, usual = second, first, True
    ours = {item.value for item in first}
    others = [item.only_if(opposite(usual)) for item in second if item.value not in ours]
    theirs = set() if usual else {item.value for item in second if item.usual}
    return [item if item.value in theirs else item.only_if(usual) for item in first] + others


class Words(NamedTuple):
    """A value of CMake or Make."""

    items: tuple[Item[str], ...] = ()
    fixed: bool = True

    @classmethod
    def of(cls, texts: Iterable[str], at: Place, fixed: bool = True) -> "Words":
        items = tuple(Item(text, at) for text in texts if text)
        return cls(items, fixed and not any(UNKNOWN in item.value for item in items))

    @classmethod
    def chained(cls, parts: Sequence["Words"]) -> "Words":
        if len(parts) == 1:
            return parts[0]
        items = tuple(item for part in parts for item in part.items)
        return cls(items, all(part.fixed for part in parts))

    def text(self, separator: str = ";") -> str:
        """What it usually is."""
        if len(self.items) == 1 and self.items[0].usual:
            return self.items[0].value
        usual = (item for item in self.items if item.usual is not False)
        return separator.join(item.value if item.usual else UNKNOWN for item in usual)

    def usual(self) -> list[str]:
        return [item.value for item in self.items if item.usual and UNKNOWN not in item.value]

    def map(self, change: Callable[[str], str], fixed: bool = True) -> "Words":
        items = (Item(change(item.value), item.at, item.usual) for item in self.items)
        kept = tuple(item for item in items if item.value)
        known = not any(UNKNOWN in item.value for item in kept)
        return Words(kept, self.fixed and fixed and known)

    def where(self, keeps: Callable[[str], Truth]) -> "Words":
        verdicts = [(item, keeps(item.value)) for item in self.items]
        kept = (item.only_if(truth.usual) for item, truth in verdicts if truth != NEVER)
        return Words(tuple(kept), self.fixed and all(truth.fixed for _, truth in verdicts))

    def holds(self, test: Callable[[str], object], separator: str = ";") -> Truth:
        text = self.text(separator)
        return UNDECIDED if UNKNOWN in text else Truth(bool(test(text)), self.fixed)


NO_WORDS, UNSET = Words(), Words((), False)


def either_words(first: object, second: object, usual: Usual) -> object:
    """The join of two values of a variable, of which one may be unset."""
    if not isinstance(first, Words) and not isinstance(second, Words):
        return first or second
    ours, theirs = (each if isinstance(each, Words) else NO_WORDS for each in (first, second))
    if [(i.value, i.usual) for i in ours.items] == [(i.value, i.usual) for i in theirs.items]:
        return Words(ours.items, ours.fixed and theirs.fixed)
    return Words(tuple(merged(ours.items, theirs.items, usual)), False)


def spliced(parts: Sequence[str | Words], at: Place, separator: str) -> Words:
    """Texts and values that stand side by side, as in `${folder}/a.cu`."""
    if len(parts) == 1 and isinstance(parts[0], Words):
        return parts[0]
    texts = [_embedded(part, separator) for part in parts]
    whole = "".join(texts)
    if len(whole) > MAX_TEXT:
        whole = UNKNOWN
    fixed = all(isinstance(part, str) or part.fixed for part in parts)
    if parts and isinstance(last := parts[-1], Words) and len(last.items) == 1 and "." in texts[-1]:
        at = last.items[0].at  # a file keeps its line when a folder is put before it
    words = Words.of(whole.split(separator), at, fixed)
    if fixed:
        return words
    return Words((*words.items, *_alternatives(parts, texts, at)), False)


def _embedded(part: str | Words, separator: str) -> str:
    return part if isinstance(part, str) else UNKNOWN if part is UNSET else part.text(separator)


def _alternatives(parts: Sequence[str | Words], texts: list[str], at: Place) -> Iterator[Item[str]]:
    for index, part in enumerate(parts):
        others = [] if isinstance(part, str) else [i for i in part.items if not i.usual]
        for item in others[:_MOST_ALTERNATIVES]:
            text = "".join([*texts[:index], item.value, *texts[index + 1 :]])
            if len(text) < 300 and " " not in text and ";" not in text:
                yield Item(text, at, False)


def safe_pattern(pattern: str, longest: int) -> re.Pattern[str] | None:
    """A build file's own expression, unless it could take long on a text of that length."""
    repeats = sum(map(pattern.count, "*+{"))
    worst = (longest + 1) ** (repeats + 1) * 2 ** (pattern.count("?") + pattern.count("(") // 2)
    if UNKNOWN in pattern or _REPEATED_CHOICE.search(pattern[:500]) or len(pattern) > 500:
        return None
    if worst > _MOST_BACKTRACKING or re.search(r"\[\[|\(\?|--|&&|\|\||~~", pattern):
        return None  # the last four are ambiguous to Python inside brackets, and it would warn
    try:
        return re.compile(pattern)
    except (re.error, OverflowError):
        return None
