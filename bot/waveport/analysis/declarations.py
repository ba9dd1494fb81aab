"""Reads local declarations: variables, arrays and their first values."""

from tree_sitter import Node

from waveport.analysis.calls import CallReader
from waveport.analysis.scope import Variable
from waveport.analysis.values import (
    UNKNOWN,
    UNSET_DIM3,
    Role,
    RunTimeWidth,
    SharedArray,
    Taint,
    Value,
    derived_from,
)
from waveport.cpp import typesizes
from waveport.cpp.nodes import child, last_name


class DeclarationReader(CallReader):
    def declaration(self, node: Node) -> None:
        frame = self.frame
        type_node = child(node, "type")
        declarators = node.children_by_field_name("declarator")
        if not declarators:
            return
        type_text = frame.fragment.source[node.start_byte : declarators[0].start_byte].strip()
        if "<" in type_text:
            self.template_arguments(type_node)
        for declarator in declarators:
            name, variable = self._declare(declarator, type_text)
            if len(declarators) == 1 and variable.bits:
                variable.type_site = frame.site(type_node)
            initial = self._initial(declarator, name, variable)
            if initial is not None:
                variable.value = initial
            frame.blocks[-1][name] = variable

    def _declare(self, declarator: Node, type_text: str) -> tuple[str, Variable]:
        frame = self.frame
        points, extents, last_extent = False, list[int | None](), None
        inner = declarator
        while inner.type != "identifier" and inner.named_child_count:
            if inner.type == "array_declarator":
                size_node = inner.child_by_field_name("size")
                size = self.value(size_node) if size_node else UNKNOWN
                if size_node:
                    self.needs_constant("an array bound", size, size_node)
                    last_extent = last_extent if extents else frame.site(size_node)
                extents.insert(0, size.number)
            points |= inner.type in ("pointer_declarator", "reference_declarator")
            inner = inner.child_by_field_name("declarator") or inner.named_children[-1]
        name = frame.text(inner)
        variable = Variable(UNKNOWN, type_text, frame.branch_depth, points=points)
        if "__shared__" in type_text:
            element = None if points else typesizes.size_of(type_text, self.alias)
            array = SharedArray(name, frame.site(declarator), element, tuple(extents), last_extent)
            self.trace.arrays.append(array)
            variable.value = Value(taint=frozenset({Taint.FROM_SHARED}), array=array)
            variable.points = bool(extents)
        elif not points and not extents:
            variable.bits = typesizes.integer_bits(type_text, self.alias)
            if variable.bits:
                variable.value = Value(bits=variable.bits)
        return name, variable

    def _initial(self, declarator: Node, name: str, variable: Variable) -> Value | None:
        frame = self.frame
        source = declarator.child_by_field_name("value")
        if declarator.type == "function_declarator":  # `dim3 block(N)` reads as a prototype
            listed = child(declarator, "parameters").named_children
            values = [self.named_value(last_name(frame.text(part)), part) for part in listed]
        elif source is None:
            return UNSET_DIM3 if variable.type.endswith("dim3") else None
        elif source.type in ("argument_list", "initializer_list"):
            values = [self.value(part) for part in source.named_children]
        else:
            values = [self.value(source)]
        if variable.type.endswith("dim3"):
            return self.construct("dim3", values, declarator)
        value = values[0] if len(values) == 1 else derived_from(values)
        if "constexpr" in variable.type or (frame.function is None and "const" in variable.type):
            self.needs_constant("a `constexpr` value", value, source or declarator)
            value = value._replace(taint=value.taint.difference(value.marked(RunTimeWidth)))
        if "auto" in variable.type:
            if source and "DeviceProp" in frame.text(source) and value is UNKNOWN:
                variable.type = "cudaDeviceProp"
            if source and source.type == "lambda_expression":
                variable.lambda_node = source
            elif source and source.type == "call_expression":
                made_by = frame.text(child(source, "function"))
                variable.type += f" {made_by}" if "tiled_partition" in made_by else ""
            variable.points |= value.array is not None or "*" in frame.text(declarator)
            names_function = source is not None and frame.text(source).rstrip().endswith(">")
            if source and (value.role is Role.KERNEL or names_function):
                return Value(role=Role.KERNEL, origin=frame.site(source).spelled)
        elif value.role is Role.KERNEL and variable.points:
            return UNKNOWN
        elif value.role is Role.MASK or value.bits != variable.bits:
            site = frame.site(declarator)
            value = self.narrow(value, variable.bits, name, site, variable.type_site)
        self.remember_name(name, value)
        if value.number is not None and value.origin is None:
            return self.constants.named(name, value, frame.site(declarator).span)
        return value
