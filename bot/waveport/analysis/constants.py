"""Values of the project's macros, constants and enumerators in one pass."""

from collections.abc import Callable

from waveport.analysis.callees import Callees
from waveport.analysis.values import (
    LOGICAL_WARP,
    UNKNOWN,
    WIDE_WAVE,
    HardwareWidth,
    HostWidth,
    Role,
    RunTimeWidth,
    Value,
)
from waveport.cpp import typesizes
from waveport.cpp.classes import Class
from waveport.cpp.declarations import Declaration
from waveport.cpp.limits import Deadline
from waveport.cpp.macros import Macro
from waveport.cpp.symbols import Symbols
from waveport.cpp.syntax import Fragment
from waveport.cpp.text import Range, Span, words_of
from waveport.vendors.naming import name_parts, vendor_by_name
from waveport.vendors.targets import Target
from waveport.vendors.vocabulary import BUILD_WIDTHS, RUN_TIME_WIDTHS, names_wave_width

_LIMITS = {
    **dict.fromkeys(("INT_MAX", "INT32_MAX"), Value(2**31 - 1, 32)),
    **dict.fromkeys(("UINT_MAX", "UINT32_MAX"), Value(2**32 - 1, 32)),
    **dict.fromkeys(("ULLONG_MAX", "UINT64_MAX"), Value(2**64 - 1, 64)),
}

Evaluate = Callable[["Constants", str, Span, Range | None], Value]


class Constants:
    def __init__(
        self,
        symbols: Symbols,
        target: Target,
        deadline: Deadline,
        evaluate: Evaluate,
        device: "Constants | None" = None,
    ) -> None:
        """`device` is given for a host pass that sees other definitions than the device pass."""
        self.symbols = symbols
        self.target = target
        self.deadline = deadline
        self.device = device
        self.device_callees = Callees(symbols, on_device=True)
        self.host_callees = Callees(symbols, on_device=False)
        self.members: dict[tuple[Class, str], Value] = {}
        self._evaluate = evaluate
        self._values: dict[Macro | Declaration, Value] = {}
        self._fragments: dict[Span, Fragment] = {}

    def fragment(self, code: str, span: Span, *, expression: bool = False) -> Fragment:
        if span not in self._fragments:
            self._fragments[span] = Fragment(
                self.symbols, code, span, self.deadline, expression=expression
            )
        return self._fragments[span]

    def evaluate(self, code: str, span: Span, scope: Range | None = None) -> Value:
        return self._evaluate(self, code, span, scope)

    def hardware_width(self, span: Span) -> Value:
        return Value(self.target.wavefront, 32, taint=frozenset({HardwareWidth(span)}))

    def lookup(self, name: str, at: Span, scope: Range | None, use: Callable[[], Span]) -> Value:
        if name in self.symbols.names and self.symbols.defines(name):
            if scope and name in words_of(at.file.masked[scope[0] : scope[1]]):
                return UNKNOWN  # a parameter of the class template
            if definition := self._definition(name, at, scope):
                return self.compared_with_device(
                    name, self._value(definition), lambda c: c.lookup(name, at, scope, use)
                )
            return Value(role=Role.KERNEL) if self.symbols.is_kernel(name) else UNKNOWN
        if name in RUN_TIME_WIDTHS:
            width = self.hardware_width(use())
            return width._replace(taint=width.taint | {RunTimeWidth(name, use())})
        if name in BUILD_WIDTHS:
            return self.hardware_width(use())
        return _LIMITS.get(name) or vendor_test(name)

    def compared_with_device(
        self, name: str, value: Value, on: Callable[["Constants"], Value]
    ) -> Value:
        """Marks a width that the two passes disagree on."""
        if self.device and value.number == LOGICAL_WARP and not value.marked(HostWidth):
            there = on(self.device)
            if there.number == WIDE_WAVE and there.origin:
                return value._replace(taint=value.taint | {HostWidth(name, there.origin)})
        return value

    def named(self, name: str, value: Value, span: Span) -> Value:
        """A 64 that is called a warp's size, or the wave's size on AMD, is the hardware width."""
        if value.number is None:
            return value
        if value.number == WIDE_WAVE == self.target.wavefront and names_wave_width(name):
            return value._replace(origin=span, taint=value.taint | {HardwareWidth(span)})
        return value._replace(origin=span)

    def alias(self, name: str, at: Span) -> str | None:
        if name not in self.symbols.names:
            return None
        if macro := self.symbols.macro(name, at):
            return macro.text if macro.certain and macro.parameters is None else None
        aliases = [d for d in self.symbols.declarations(name) if d.value is None]
        meanings = {d.type.code if self.symbols.is_certain(d.type) else None for d in aliases}
        return meanings.pop() if len(meanings) == 1 else None

    def _definition(self, name: str, at: Span, scope: Range | None) -> Macro | Declaration | None:
        if macro := self.symbols.macro(name, at):
            return macro if macro.parameters is None else None
        found = [d for d in self.symbols.declarations(name) if d.value]
        here = [d for d in found if d.view.file is at.file]
        for candidates in (
            [d for d in here if d.scope == scope],
            [d for d in found if d.scope is None],
            found,
        ):
            if candidates:
                meanings = {d.value.code for d in candidates if d.value}
                return candidates[0] if len(meanings) == 1 else None
        return None

    def _value(self, definition: Macro | Declaration) -> Value:
        if definition not in self._values:
            self._values[definition] = UNKNOWN  # ends recursion
            if isinstance(definition, Macro):
                value = self._of_macro(definition)
            else:
                value = self._of_declaration(definition)
            self._values[definition] = self.named(definition.name, value, definition.name_span)
        return self._values[definition]

    def _of_macro(self, macro: Macro) -> Value:
        # A header that itself stands under an unknown condition still has only one meaning.
        if not self.symbols.is_certain(macro.name_span) or not macro.text.strip():
            return UNKNOWN
        return self.evaluate(macro.body.file.masked, macro.body)

    def _of_declaration(self, declaration: Declaration) -> Value:
        assert declaration.value
        if not self.symbols.is_certain(declaration.value) and self._has_rival(declaration):
            return UNKNOWN
        value = self.evaluate(declaration.view.code, declaration.value, declaration.scope)
        at = declaration.name_span
        bits = typesizes.integer_bits(declaration.type.code, lambda name: self.alias(name, at))
        if "auto" in declaration.type.code or not declaration.type.code:
            bits = value.bits
        # The declaration itself is where a run-time width is reported, not each use of it.
        return value._replace(bits=bits, taint=value.taint.difference(value.marked(RunTimeWidth)))

    def _has_rival(self, declaration: Declaration) -> bool:
        """Whether a branch that we could not rule out may declare the name otherwise."""
        span = declaration.name_span
        inclusion = self.symbols.preprocessor.inclusions[span.file.path]
        return any(
            declaration.name in words_of(branch.body.code)
            for choice in inclusion.choices_around(span.start)
            for branch in choice.conditional.branches
            if not choice.certain and branch is not choice.taken
        )


def vendor_test(name: str) -> Value:
    """The value of a name such as `is_rocm` or `IS_NVIDIA` whose definition we cannot see."""
    vendor = vendor_by_name(name)
    if vendor is None or {"IS", "USE", "ON", "WITH"}.isdisjoint(name_parts(name)):
        return UNKNOWN
    return Value(int(vendor))
