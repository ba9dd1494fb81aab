"""Reads expressions: what each is worth, and what it does to lanes.

The readers are layers of one class. `memory`, `calls`, `declarations`, `statements` and `tracer`
each add their kind of syntax to the one before.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from tree_sitter import Node

from waveport.analysis import lanes
from waveport.analysis.constants import Constants, vendor_test
from waveport.analysis.facts import Narrowing, Trace
from waveport.analysis.scope import Frame
from waveport.analysis.values import (
    BLOCK_SIZE,
    LOGICAL_WARP,
    THREAD,
    UNKNOWN,
    WIDE_WAVE,
    ZERO,
    Role,
    Taint,
    Test,
    Value,
    Vote,
    derived_from,
)
from waveport.cpp import integers, typesizes
from waveport.cpp.nodes import child, last_name
from waveport.cpp.syntax import Site
from waveport.findings import Edit

_OPPOSITE = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_MIRRORED = {"==": "==", "!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}
_BLOCK = Value(bits=32, taint=frozenset({Taint.PER_BLOCK}))
_BUILT_IN = re.compile(r"(?:hip)?(?i:(threadIdx|blockIdx|blockDim))\s*[._]\s*([xyz])")
_DEVICE_PROPERTIES = re.compile(r"prop|DeviceProp", re.IGNORECASE)
_WIDE_MASK_TYPE = "unsigned long long"
_LOOKS_AT_NO_VALUE = ("string_literal", "char_literal", "concatenated_string", "type_descriptor")


class ExpressionReader(ABC):
    def __init__(self, constants: Constants, trace: Trace, frame: Frame) -> None:
        self.constants = constants
        self.trace = trace
        self.frame = frame
        self.barriers = 0
        function = trace.function
        on_host = constants.symbols.kind(function) == "host" if function else constants.device
        self.helpers = constants.host_callees if on_host else constants.device_callees
        self.thread_x, self.thread_y = THREAD, UNKNOWN
        self._readers: dict[str, Callable[[Node], Value]] = {
            "identifier": self._name,
            "number_literal": self._number,
            "binary_expression": self._binary,
            "call_expression": self.call,
            "field_expression": self._field,
            "subscript_expression": self.load,
            "pointer_expression": self.pointer,
            "assignment_expression": self.assignment,
            "update_expression": self.update,
            "unary_expression": self._unary,
            "conditional_expression": self._choice,
            "cast_expression": self._cast,
            "compound_literal_expression": self._cast,
            "sizeof_expression": self._sizeof,
            "qualified_identifier": self._qualified,
            "template_function": self._qualified,
            "parenthesized_expression": self.last,
            "condition_clause": self.last,
            "comma_expression": self.last,
            "true": lambda _: Value(1),
            "false": lambda _: ZERO,
            **dict.fromkeys(_LOOKS_AT_NO_VALUE, lambda _: UNKNOWN),
        }

    @abstractmethod
    def load(self, node: Node) -> Value: ...

    @abstractmethod
    def pointer(self, node: Node) -> Value: ...

    @abstractmethod
    def assignment(self, node: Node) -> Value: ...

    @abstractmethod
    def update(self, node: Node) -> Value: ...

    @abstractmethod
    def call(self, node: Node) -> Value: ...

    @abstractmethod
    def template_arguments(self, node: Node) -> list[Value]: ...

    @abstractmethod
    def member(self, owner: str, name: str) -> Value: ...

    @abstractmethod
    def other(self, node: Node) -> Value:
        """Reads a lambda, a statement, or whatever a syntax error left."""

    def value(self, node: Node) -> Value:
        return self._readers.get(node.type, self.other)(node)

    def condition(self, node: Node) -> Value:
        """A value, with the tests that hold when it is true and when it is false."""
        value = self.value(node)
        if value.if_true or value.if_false or value is UNKNOWN:
            return value
        test = Test("!=", value, ZERO, self.frame.text(node).strip("() "), self.frame.site(node))
        return value._replace(if_true=(test,), if_false=(test._replace(symbol="=="),))

    def alias(self, name: str) -> str | None:
        return self.frame.aliases.get(name) or self.constants.alias(name, self.frame.place)

    def named_value(self, name: str, node: Node) -> Value:
        frame = self.frame
        if variable := frame.variable(name):
            if variable.value.array:
                variable.value.array.mentions += 1
            if "volatile" in variable.type and not variable.points:
                return Value(taint=variable.value.taint | {Taint.VOLATILE_READ})
            return vendor_test(name) if variable.value is UNKNOWN else variable.value
        if name.startswith("hip") and (built_in := _BUILT_IN.fullmatch(name)):
            return self._built_in(built_in)
        value = self.constants.lookup(
            name, frame.place, frame.class_scope, lambda: frame.site(node).spelled
        )
        return self._used_at(value, node)

    def _used_at(self, value: Value, node: Node) -> Value:
        """A lane or warp that a macro or a constructor defines belongs to the code that uses it."""
        if value.split is None or value.role is Role.COUNT:
            return value
        site = self.frame.site(node)._replace(macro_body=value.split.site.spelled)
        split = replace(value.split, site=site)
        self.trace.splits[split] = None
        return value._replace(split=split, taint=value.taint - {value.split} | {split})

    def _name(self, node: Node) -> Value:
        return self.named_value(self.frame.text(node), node)

    def _qualified(self, node: Node) -> Value:
        self.template_arguments(node)
        frame = self.frame
        name = last_name(frame.text(node))
        value = self.constants.lookup(name, frame.place, None, lambda: frame.site(node).spelled)
        # `Traits<T>::size` may be any class's member, so only a namespace's constant is trusted.
        of_a_class = "<" in frame.text(node) and value.role is not Role.KERNEL
        return derived_from([value]) if of_a_class else value

    def _number(self, node: Node) -> Value:
        number = integers.literal(self.frame.text(node))
        return Value(*number) if number else UNKNOWN

    def last(self, node: Node) -> Value:
        value = UNKNOWN
        for part in node.named_children:
            value = self.value(part)
        return value

    def _built_in(self, match: re.Match[str]) -> Value:
        name, axis = match[1].lower(), match[2]
        if name != "threadidx":
            return _BLOCK if name == "blockidx" else BLOCK_SIZE
        value = self.thread_x if axis == "x" else self.thread_y if axis == "y" else UNKNOWN
        if value.split:
            self.trace.splits[value.split] = None
        return value

    def _field(self, node: Node) -> Value:
        if built_in := _BUILT_IN.fullmatch(self.frame.text(node)):
            return self._built_in(built_in)
        owner_node = child(node, "argument")
        owner, name = self.value(owner_node), self.frame.text(child(node, "field"))
        if name == "warpSize":
            return self.constants.hardware_width(self.frame.site(node).spelled)
        if name == "major" and self._is_device_properties(owner_node):
            return Value(role=Role.CAPABILITY, scale=1)
        if (member := self.member(self.frame.text(owner_node), name)).role:
            return self._used_at(member, node)
        if owner.parts and name in ("x", "y", "z"):
            return (*owner.parts, Value(1), Value(1))["xyz".index(name)]
        return Value(taint=owner.taint) if owner.taint else UNKNOWN

    def _is_device_properties(self, node: Node) -> bool:
        text = self.frame.text(node)
        variable = self.frame.variable(text)
        declared = variable.type if variable and "auto" not in variable.type else text
        return bool(_DEVICE_PROPERTIES.search(declared))

    def _binary(self, node: Node) -> Value:
        parts = node.children
        if len(parts) != 3:
            return self.other(node)
        symbol = parts[1].type
        if symbol in ("&&", "||", "and", "or"):
            return self._logical(symbol, parts[0], parts[2])
        left, right = self.value(parts[0]), self.value(parts[2])
        if symbol in _OPPOSITE:
            if left.number is not None and right.number is None:
                return self._compare(_MIRRORED[symbol], right, left, parts[2], node)
            return self._compare(symbol, left, right, parts[0], node)
        if symbol == "<<" and right.is_a(Role.LANE, WIDE_WAVE) and left.number is not None:
            return self._lane_bit(left, right, parts[0], node)
        if symbol == "&" and Role.MASK in (left.role, right.role):
            self._note_narrow_selection(left, right, parts[2])
            self._note_narrow_selection(right, left, parts[0])
        return lanes.combine(symbol, left, right, lambda: self.frame.site(node), self.trace)

    def _note_narrow_selection(self, mask: Value, selection: Value, node: Node) -> None:
        """`ballot & ((1u << lane) - 1)` with a lane of 32 always looks at the lower half."""
        by_narrow_lane = selection.bits == 32 and selection.splits(Role.LANE, LOGICAL_WARP)
        if mask.role is Role.MASK and mask.bits == 64 and mask.marked(Vote) and by_narrow_lane:
            site = self.frame.site(node)
            self.trace.narrowings.append(
                Narrowing("stored", site.spelled.code[:60], site, mask, self.frame.guards, None)
            )

    def _lane_bit(self, bit: Value, lane: Value, bit_node: Node, node: Node) -> Value:
        mask = Value(bits=bit.bits, role=Role.MASK, taint=lane.taint)
        if bit.bits == 32:
            site, text = self.frame.site(bit_node), self.frame.text(bit_node)
            editable = site.is_plain and text.lower() in ("1", "1u")
            edit = site.span.replaced_by("1ull") if editable else None
            self.trace.narrowings.append(
                Narrowing("shifted", text, self.frame.site(node), mask, self.frame.guards, edit)
            )
        return mask

    def _logical(self, symbol: str, left_node: Node, right_node: Node) -> Value:
        both = symbol in ("&&", "and")
        left = self.condition(left_node)
        outer = self.frame.guards
        self.frame.guards += left.if_true if both else left.if_false
        right = self.condition(right_node)
        self.frame.guards = outer
        # For `a || b`, either test may be the one that holds; the weak "?" keeps it on record.
        sure = left.if_true + right.if_true if both else left.if_false + right.if_false
        unsure = tuple(
            test._replace(symbol="?" + test.symbol) for test in left.if_true + right.if_true
        )
        return Value(
            integers.compute(symbol, left.number, right.number),
            taint=left.taint | right.taint,
            if_true=sure if both else unsure,
            if_false=() if both else sure,
        )

    def _compare(self, symbol: str, left: Value, right: Value, subject: Node, node: Node) -> Value:
        test = Test(symbol, left, right, self.frame.text(subject), self.frame.site(node))
        if left.role is not None or right.role is not None:
            self.trace.comparisons.append(test)
            if Role.MASK in (left.role, right.role) and right.number != 0:
                self.trace.masks_escape = True
            if left.is_a(Role.LANE, WIDE_WAVE) and right.number in (31, LOGICAL_WARP):
                self.trace.handles_halves |= symbol not in ("==", "!=") or right.number != 31
        return Value(
            integers.compute(symbol, left.number, right.number),
            taint=left.taint | right.taint,
            if_true=(test,),
            if_false=(test._replace(symbol=_OPPOSITE[symbol]),),
        )

    def _unary(self, node: Node) -> Value:
        symbol = node.children[0].type
        if symbol in ("!", "not"):
            truth = self.condition(child(node, "argument"))
            number = integers.compute_unary(symbol, truth.number)
            return Value(number, taint=truth.taint, if_true=truth.if_false, if_false=truth.if_true)
        operand = self.value(child(node, "argument"))
        role = Role.MASK if operand.role is Role.MASK else None
        # The complement of a ballot has bits for lanes that a 32-lane wave lacks.
        self.trace.masks_escape |= role is Role.MASK and bool(operand.marked(Vote))
        return Value(
            integers.compute_unary(symbol, operand.number), operand.bits, role, operand.taint
        )

    def _choice(self, node: Node) -> Value:
        test = self.condition(child(node, "condition"))
        outer, arms = self.frame.guards, []
        for field, taken, guards in (
            ("consequence", True, test.if_true),
            ("alternative", False, test.if_false),
        ):
            if test.number is None or bool(test.number) == taken:
                self.frame.guards = outer + guards
                arms.append(self.value(child(node, field)))
        self.frame.guards = outer
        result = arms[0].or_else(arms[-1])
        if test.number is not None:
            return result._replace(taint=result.taint | test.taint)
        clamps = [arm.number for arm in arms for t in test.if_true if arm.number == t.right.number]
        return result._replace(most=clamps[0]) if clamps else result

    def _cast(self, node: Node) -> Value:
        operand = child(node, "value")
        type_text = self.frame.text(child(node, "type"))
        if operand.type == "initializer_list":
            return self.construct(type_text, list(map(self.value, operand.named_children)), node)
        return self.convert(self.value(operand), type_text, node)

    def construct(self, type_text: str, arguments: list[Value], node: Node) -> Value:
        if type_text.endswith("dim3") and not (len(arguments) == 1 and arguments[0].parts):
            origin = self.frame.site(node).span
            return derived_from(arguments)._replace(parts=tuple(arguments), origin=origin)
        if len(arguments) == 1:
            return self.convert(arguments[0], type_text, node)
        return derived_from(arguments)

    def convert(self, value: Value, type_text: str, node: Node) -> Value:
        if "*" in type_text or "&" in type_text:  # a cast that makes the array's shape meaningless
            return derived_from([value])
        bits = typesizes.integer_bits(type_text, self.alias)
        return self.narrow(value, bits, type_text.strip(), self.frame.site(node), None)

    def narrow(
        self, value: Value, bits: int | None, name: str, site: Site, type_site: Site | None
    ) -> Value:
        """`value` as an integer of `bits`; None for any other type."""
        if value.role is Role.MASK and bits is not None and bits <= 32:
            edit: Edit | None = None
            if type_site and type_site.is_plain:
                edit = type_site.span.replaced_by(_WIDE_MASK_TYPE)
            self.trace.narrowings.append(
                Narrowing("stored", name, site, value, self.frame.guards, edit)
            )
        if value is UNKNOWN and bits is None:
            return value
        number = value.number
        if bits == 64 and value.bits == 32 and number is not None and number < 0:
            number = None  # `~0u` and `-1` widen differently, and we do not track the sign
        return value._replace(bits=bits, number=number)

    def _sizeof(self, node: Node) -> Value:
        text = self.frame.text(node.named_children[-1]).strip("() ") if node.named_children else ""
        variable = self.frame.variable(text)
        size = None if variable else typesizes.size_of(text, self.alias)
        return Value(size, 64) if size else UNKNOWN
