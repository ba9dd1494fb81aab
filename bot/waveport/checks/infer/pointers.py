"""What a kernel does with one of its pointers: how far it reaches, and whether it writes."""

import re
from dataclasses import dataclass, field

from waveport.checks.infer.extents import Extents, operand
from waveport.checks.infer.polynomial import Polynomial

_WIDEST_LOAD = 16  # bytes

# What stands before a mention of the pointer, in its statement.
_CAST = re.compile(r"[(<]([\w\s:]+)\*[\w\s]*[)>][\s(&]*$")
_ADDRESS_OF = re.compile(r"[=(,)]\s*&[\s(]*$")
_DEREFERENCED = re.compile(
    r"(?:^|[-=(,+/?:<>*]|\bif\s*\(.*\)|\belse|\breturn)\s*\*[\s(]*(?:\w+_cast\s*)?$"
)
_ALIASED = re.compile(r"(?:\*[\w\s]*?|\bauto\s+)\b(\w+)\s*=(?!\s*\*)[^=+\[]*$")
_DECLARED = re.compile(r"(?:\w\s*\*[\w\s]*|\bauto\s+)$")
_ATOMIC = re.compile(r"[aA]tomic\w*\s*\([^,]*$")
_LOADED = re.compile(r"__ld\w+\s*\([^,]*$")
# And after it.
_TESTED = re.compile(r"[=!]=|\?|&&|\)\s*[{\w]")
_ASSIGNED = re.compile(r"[\s)]*(?:\.\w+\s*)?(?:([-+*/|&^]?)=(?!=)|\+\+|--)")


@dataclass
class Use:
    lengths: list[Polynomial] = field(default_factory=list)  # in elements, one for each access
    understood: bool = True
    read: bool = False
    written: bool = False
    escapes: bool = False  # into a call that may write through it


def use_of(pointer: str, element_bytes: int, extents: Extents) -> Use:
    walk = _PointerWalk(extents, element_bytes, Use(), {pointer})
    try:
        walk.follow(pointer, element_bytes, Polynomial.of(0))
    except ValueError:
        walk.use.understood = False
    return walk.use


@dataclass
class _PointerWalk:
    extents: Extents
    unit: int
    use: Use
    seen: set[str]

    def follow(self, name: str, size: int, base: Polynomial) -> None:
        """`name` points to things of `size` bytes, up to `base` elements into the argument."""
        body, step = self.extents.body, self._elements(size)
        for mention in re.finditer(rf"(?<![\w.]){name}\b", body):
            lead = re.split(r"[;{}]", body[max(0, mention.start() - 200) : mention.start()])[-1]
            rest = body[mention.end() : mention.end() + 1000].lstrip()
            if moved := re.match(rf"\+=|=\s*{name}\s*\+", rest):
                base += step * self._largest(operand(rest[moved.end() :]))
            elif not (
                _TESTED.match(rest)
                or (rest[:1] == "=" and _DECLARED.search(lead))
                or re.search(rf"\b{name}\s*=\s*$", lead)
            ):
                self._mention(lead, rest, size, base)

    def _mention(self, lead: str, rest: str, size: int, base: Polynomial) -> None:
        use, cast = self.use, _CAST.search(lead)
        is_address = rest[:1] != "[" or bool(_ADDRESS_OF.search(lead))
        if rest[:1] in ("[", "+"):
            index = operand(rest[1:])
            base += self._elements(size) * self._largest(index)
            rest = rest[len(index) + 1 + (rest[0] == "[") :]
        if cast and is_address:
            pointee = self.extents.bytes_of(cast[1])
            size, use.understood = pointee or _WIDEST_LOAD, use.understood and bool(pointee)
            if indexed := re.match(r"[\s)]*([\[+])", rest):
                index = operand(rest[indexed.end() :])
                base += self._elements(size) * self._largest(index)
                rest, is_address = rest[indexed.end() + len(index) + 1 :], indexed[1] == "+"
        is_address &= not _DEREFERENCED.search(lead[: cast.start()] if cast else lead)

        if is_address and (alias := _ALIASED.search(lead)):
            if alias[1] not in self.seen:
                self.seen.add(alias[1])
                self.follow(alias[1], size, base)
            return
        use.lengths.append(base + self._elements(size))
        if is_address and _ATOMIC.search(lead):
            use.written = True
        elif is_address and not _LOADED.search(lead):
            use.escapes, use.understood = True, False
        elif assignment := _ASSIGNED.match(rest):
            use.written = True
            use.read |= assignment[1] in ("*", "/", "&")
        else:
            use.read = True

    def _elements(self, size: int) -> Polynomial:
        return Polynomial.of(max(1, size // self.unit))

    def _largest(self, index: str) -> Polynomial:
        largest = self.extents.largest(index)
        self.use.understood &= largest is not None
        return largest or Polynomial.of(0)
