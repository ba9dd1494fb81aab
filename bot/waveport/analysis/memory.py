"""Reads loads, stores and assignments."""

from collections.abc import Callable

from tree_sitter import Node

from waveport.analysis import lanes
from waveport.analysis.expressions import ExpressionReader
from waveport.analysis.facts import Access, Store
from waveport.analysis.scope import Variable
from waveport.analysis.values import UNKNOWN, UNSET_DIM3, Role, Split, Taint, Value, derived_from
from waveport.cpp import typesizes
from waveport.cpp.nodes import child, root_name


def _axis_set(variable: Variable, target: str) -> int | None:
    """Which part of a `dim3` whose other parts we know is `target`."""
    is_known = variable.value.parts or variable.value is UNSET_DIM3
    return "xyz".index(target[-1]) if is_known and target.endswith((".x", ".y", ".z")) else None


class MemoryReader(ExpressionReader):
    def pointer(self, node: Node) -> Value:
        operand = child(node, "argument")
        if node.children[0].type == "*":
            return self._loaded(self.value(operand), root_name(self.frame.text(operand)))
        if operand.type == "subscript_expression":
            return derived_from([self._address(operand, writes=False, taken=True)])
        value = self.value(operand)
        return value if value.role is Role.KERNEL else derived_from([value])

    def load(self, node: Node) -> Value:
        text = self.frame.text(node)
        if text.replace(" ", "").endswith("maxGridSize[0]"):
            return Value(2**31 - 1, 32)
        return self._loaded(self._address(node, writes=False), root_name(text))

    def _loaded(self, address: Value, name: str) -> Value:
        variable = self.frame.variable(name)
        if variable and "volatile" in variable.type:
            return Value(taint=address.taint | {Taint.VOLATILE_READ})
        return Value(taint=address.taint) if address.taint else UNKNOWN

    def _address(self, node: Node, *, writes: bool, taken: bool = False) -> Value:
        """Reads `a[i][j]` as a whole and records the access to a shared array."""
        base, indexes = node, list[Value]()
        while base.type == "subscript_expression":
            indexes.insert(0, self.last(child(base, "indices")))
            base = child(base, "argument")
        pointer = self.value(base)
        if pointer.array:
            site, guards = self.frame.site(node), self.frame.guards
            self.trace.accesses.append(
                Access(pointer.array, site, tuple(indexes), guards, writes, taken)
            )
        return derived_from([pointer, *indexes])._replace(array=pointer.array)

    def update(self, node: Node) -> Value:
        return self._assign(child(node, "argument"), node, Value.varying)

    def assignment(self, node: Node) -> Value:
        target, symbol = child(node, "left"), child(node, "operator").type
        value = self.value(child(node, "right"))

        def result(old: Value) -> Value:
            if symbol == "=":
                return value
            return lanes.combine(symbol[:-1], old, value, lambda: self.frame.site(node), self.trace)

        return self._assign(target, node, result)

    def _assign(self, target: Node, node: Node, result: Callable[[Value], Value]) -> Value:
        frame = self.frame
        text = frame.text(target)
        name = root_name(text)
        variable = frame.variable(name)
        shared = variable is not None and "__shared__" in variable.type
        if variable and text == name and not shared:
            value = result(variable.value)
            self._set(variable, name, value, node)
        elif variable and (axis := _axis_set(variable, text)) is not None:
            parts = [*variable.value.parts, Value(1), Value(1), Value(1)][:3]
            value = result(parts[axis])
            same_path = variable.branch_depth == frame.branch_depth
            parts[axis] = value if same_path else parts[axis].or_else(value)
            variable.value = self.construct("dim3", parts, node)
        elif variable and not (variable.points or shared):  # part of a local array or struct
            value = result(derived_from([variable.value]))
            self.trace.masks_escape |= value.role is Role.MASK
            variable.value = derived_from([variable.value, value])
        else:
            is_element = target.type == "subscript_expression"
            address = self._address(target, writes=True) if is_element else self.value(target)
            value = result(self._loaded(address, name))
            if variable and value.role is Role.MASK and target.type != "field_expression":
                element = typesizes.integer_bits(variable.type.replace("*", " "), self.alias)
                self.narrow(value, element, name, frame.site(node), None)
            self.store(name, address, value, node)
        return value

    def _set(self, variable: Variable, name: str, value: Value, node: Node) -> None:
        if value.role is Role.MASK or variable.bits:
            value = self.narrow(
                value, variable.bits, name, self.frame.site(node), variable.type_site
            )
        self.remember_name(name, value)
        same_path = variable.branch_depth == self.frame.branch_depth
        variable.value = value if same_path else variable.value.or_else(value)
        # `if (n > cap) n = cap;`
        if value.number and any(
            test.subject == name and test.symbol[0] == ">" and test.right.number == value.number
            for test in self.frame.guards[-1:]
        ):
            variable.value = variable.value._replace(most=value.number)

    def remember_name(self, name: str, value: Value) -> None:
        if isinstance(value.split, Split) and value.role is value.split.role:
            self.trace.split_names.setdefault(value.split, name)

    def store(self, name: str, address: Value, value: Value, node: Node) -> None:
        self.trace.masks_escape |= value.role is Role.MASK
        self.trace.stores.append(
            Store(name, self.frame.site(node), address, value, self.frame.guards, self.barriers)
        )
