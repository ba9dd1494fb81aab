"""What a draft passes for each parameter: a buffer, a value of the case, or a struct of those."""

import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from waveport.analysis.terms import Counter, Formula, Symbol, Term
from waveport.analysis.values import Memory, Value
from waveport.checks.infer.instances import BLOCK, guessed_type, type_text
from waveport.checks.infer.symbolic import (
    WIDTH,
    constant_behind,
    is_arithmetic,
    parts_of,
    spelled,
    substituted,
)
from waveport.cpp import layout
from waveport.cpp.declarations import Declares
from waveport.cpp.scopes import Scope
from waveport.cpp.types import Type
from waveport.vendors.vocabulary import names_block_size, names_wave_width

SHARED_BYTES = 16384
_DEEPEST_STRUCT = 3
_STREAM = re.compile(r"(cuda|hip)Stream_t|CUstream")
_LITERAL = re.compile(r"(-?\d{1,15}\.?\d*(?:e-?\d\d?)?)[fulFUL]*")


class UndraftableError(Exception):
    """The message says why, to follow the kernel's name."""


@dataclass
class Arguments:
    scope: Scope
    used: frozenset[str]  # the words of the code that runs: other fields are left zero
    holders: Mapping[Term, str] = field(default_factory=dict)
    pointers: dict[str, Type] = field(default_factory=dict)
    values: dict[str, float | None] = field(default_factory=dict)  # None: a size, still to choose
    statements: list[str] = field(default_factory=list)  # that fill the structs
    guesses: list[str] = field(default_factory=list)
    renamed: dict[Term, Term] = field(default_factory=dict)  # the launcher's terms, in the case's
    taken: set[str] = field(default_factory=set)

    def reserve(self, name: str, of_type: Type, given: Value | None) -> None:
        """What the launcher merely passes on is called as the kernel calls it."""
        if given is None or given.term is None or not of_type.integer_bits:
            return
        if _is_free(given.term) and given.term not in self.renamed:
            is_width = names_wave_width(name)
            self.renamed[given.term] = WIDTH if is_width else self._value(name, _guess(name))

    def passed(
        self, name: str, of_type: Type, given: Value | None, written: str = "", depth: int = 0
    ) -> tuple[str, Value]:
        """The argument's text and its value. `given` and `written` are the launcher's."""
        if _STREAM.fullmatch(of_type.name):
            return "0", Value()
        if of_type.pointers > 1:
            raise UndraftableError(f"{name} is a pointer to pointers")
        if of_type.pointers:
            return (
                ("nullptr", Value(0, of_type, term=0))
                if written in ("nullptr", "NULL", "0")
                else self._buffer(name, of_type)
            )
        if of_type.is_arithmetic:
            return self._number(name, of_type, given, written)
        definition = of_type.definition
        if definition and definition.kind is Declares.ENUMERATION:
            number = given.number if given and given.number else 0
            return f"({type_text(of_type, self.scope)}){number}", Value(
                number, of_type, term=number
            )
        if (definition or of_type.vector) and depth < _DEEPEST_STRUCT:
            return self._struct(name, of_type.plain, given, depth)
        if depth or name not in self.used:
            return "{}", Value()
        if not of_type.arguments and guessed_type(of_type.name).integer_bits:
            return self._number(name, Type("int"), given, written)
        raise UndraftableError(
            f"{name} has the type {of_type.name or 'of a macro'}, which cannot be filled"
        )

    def in_case(self, term: Term | None, name: str = "size", default: int | None = None) -> Term:
        """A launcher's term. What it knows and the kernel is not told joins the case."""

        def replacement(part: Term) -> Term | None:
            if part in self.renamed:
                return self.renamed[part]
            if isinstance(part, Formula) and part.symbol == "?:":  # a branch that we do not follow
                return substituted(part.operands[0], replacement)
            if isinstance(part, Symbol) and isinstance(loop := part.identity, Counter):
                return substituted(loop.start or 0, replacement)
            if not _is_free(part):
                return None
            own = self.holders.get(part) or (part.name if isinstance(part, Symbol) else "")
            own = own.rpartition(".")[2] if own.replace(".", "").isidentifier() else name
            number = default if part is term and default else _guess(own)
            self.renamed[part] = WIDTH if names_wave_width(own) else self._value(own, number)
            return self.renamed[part]

        return self._value(name, default) if term is None else substituted(term, replacement)

    def _name(self, wanted: str) -> str:
        name = wanted or f"unnamed{len(self.taken)}"
        is_reserved = keyword.iskeyword(name) or name in self.scope.symbols.macros
        while is_reserved or name in self.taken:
            name, is_reserved = f"{name}_", False
        self.taken.add(name)
        return name

    def _value(self, wanted: str, value: float | None) -> Symbol:
        self.values[name := self._name(wanted)] = value
        return Symbol(name)

    def _buffer(self, wanted: str, of_type: Type) -> tuple[str, Value]:
        self.pointers[name := self._name(wanted)] = of_type
        counted_in = (
            of_type if layout.size_of(self.scope, of_type.element) else Type("bool", pointers=1)
        )
        return name, Value(None, of_type.plain, term=0, memory=Memory(name, "global", counted_in))

    def _number(
        self, name: str, of_type: Type, given: Value | None, written: str
    ) -> tuple[str, Value]:
        term, literal = given.term if given else None, _LITERAL.fullmatch(written)
        if of_type.is_float:
            number = float(literal[1]) if literal else 1e-5 if "eps" in name.lower() else 0.5
            name = self._value(name, number).name
            return f"float({name})" if of_type.bytes == 2 else name, Value(type=of_type)
        if of_type.name == "bool":
            term = self._value(name, int(bool(given and given.number) or written == "true"))
        elif term is None and names_wave_width(name):
            term = WIDTH
        elif term is None or isinstance(term, int):
            term = self._value(name, _guess(name) if term is None else term)
        else:
            term = self.in_case(term, name)
        return spelled(term), Value(None, of_type.plain, term=term)

    def _struct(
        self, wanted: str, of_type: Type, given: Value | None, depth: int
    ) -> tuple[str, Value]:
        if vector := of_type.vector:
            members = [(axis, vector[0]) for axis in "xyzw"[: vector[1]]]
        else:
            members = [
                (each.declaration.name, each.type) for each in layout.fields(self.scope, of_type)
            ]
        theirs, name = dict(given.fields if given else ()), self._name(wanted)
        for member, member_type in members:
            if given and isinstance(whole := given.term, Symbol):  # the launcher was handed it
                theirs.setdefault(member, Value(term=whole._replace(name=f"{whole.name}.{member}")))
            self.reserve(member, member_type, theirs.get(member))
        texts, fields = {}, []
        for member, member_type in members:
            if member_type.extents or not (vector or member in self.used):
                texts[member] = "{}"
                continue
            own = f"{wanted}_{member}" if vector else member
            texts[member], value = self.passed(
                own, member_type, theirs.get(member), depth=depth + 1
            )
            fields.append((member, value))
        declared = f"{type_text(of_type, self.scope)} {name}"
        if any(each.is_const and not each.pointers for _, each in members):
            cast = {m: f"({type_text(t, self.scope)})" * t.is_arithmetic for m, t in members}
            listed = (text if text == "{}" else f"{cast[m]}({text})" for m, text in texts.items())
            self.statements.append(f"{declared}{{{', '.join(listed)}}};")
        else:
            self.statements.append(f"{declared}{{}};")
            self.statements += [
                f"{name}.{m} = {text};" for m, text in texts.items() if text != "{}"
            ]
        return name, Value(None, replace(of_type, is_reference=False), fields=tuple(fields))


def _is_free(term: Term) -> bool:
    """Whether nothing says what it is. `x.numel() / x.size(-1)` is as free as its parts."""
    if isinstance(term, Formula) and term.symbol == "/":
        count, by = term.operands
        return (
            isinstance(count, Symbol) and count.name == "numel" and any(map(_is_free, parts_of(by)))
        )
    if isinstance(term, Formula):
        return not is_arithmetic(term) and term.symbol != "?:"
    return (
        isinstance(term, Symbol)
        and constant_behind(term) is None
        and not isinstance(term.identity, Counter)
    )


def _guess(name: str) -> int | None:
    is_count = re.search(r"(?:^|_)(?:per|num|n)_|Per[A-Z]|^n(?:um)?[A-Z]", name)
    if not is_count and re.search(
        r"(?i)offset|start|begin|seed|device|rank|(?:^|_)(?:pad|padding|base)(?:_|$)", name
    ):
        return 0
    if re.search(r"(?i)smem|shmem|shared|smpb", name):
        return SHARED_BYTES
    if re.search(r"(?i)multiProcessorCount|top_?k|cu_?count|(?:^|_)sms?(?:_|$)", name):
        return 4
    return BLOCK if names_block_size(name) or re.search(r"(?i)max_?threads", name) else None
