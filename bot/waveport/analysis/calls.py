"""Reads calls: lane intrinsics, atomics, launches, and the project's helpers, which it enters."""

import re
from abc import abstractmethod

from tree_sitter import Node

from waveport.analysis import lanes
from waveport.analysis.constants import vendor_test
from waveport.analysis.facts import Argument, Call, ConstantUse, Launch, Narrowing
from waveport.analysis.memory import MemoryReader
from waveport.analysis.scope import Variable
from waveport.analysis.values import (
    THREAD,
    UNKNOWN,
    Exchange,
    Role,
    Split,
    Taint,
    Test,
    Value,
    Vote,
    derived_from,
    only_low_lanes,
)
from waveport.cpp import typesizes
from waveport.cpp.nodes import child, last_name, root_name
from waveport.cpp.outline import Function
from waveport.vendors import vocabulary as words

_CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast"})
_WIDE_FORMS = {"__popc": "__popcll", "__ffs": "__ffsll", "__clz": None, "__brev": None}
_ASSERTION = re.compile(r"assert|ASSERT|CHECK|ENFORCE")
_ALLOCATION = re.compile(r"(cuda|hip)(Host)?Malloc\w*")
_TILE_METHODS = frozenset(name[2:] for name in words.COLLECTIVES) | {"sync", "size", "thread_rank"}
_TILE = re.compile(r"(?:thread_block_tile|tiled_partition)\s*<\s*(\w{1,80})\s*[,>]")
_TILE_INDEXES = {"thread_rank": "%", "meta_group_rank": "/"}
_DEEPEST_CALL = 5


class CallReader(MemoryReader):
    @abstractmethod
    def enter(
        self, function: Function, templates: list[Value], arguments: list[Node], node: Node
    ) -> Value:
        """`templates` are those of a static method's class, if it has none of its own."""

    @abstractmethod
    def call_lambda(self, variable: Variable, arguments: list[Node]) -> Value: ...

    def call(self, node: Node) -> Value:
        self.constants.deadline.tick()
        callee, listed = child(node, "function"), child(node, "arguments")
        text = self.frame.text(callee)
        name, nodes = last_name(text), listed.named_children
        if node.child_count > 2 and node.children[1].type == "kernel_call_syntax":
            self._launch(callee, self._arguments(node.children[1].named_children), node)
            return UNKNOWN
        if name in _CASTS and nodes:
            type_text = text[text.find("<") + 1 : text.rfind(">")]
            return self.convert(self.value(nodes[0]), type_text, node)
        if name == "HIP_KERNEL_NAME" and nodes:
            return self.value(nodes[0])
        is_member = callee.type == "field_expression"
        templates = self.template_arguments(callee) if "<" in text else []
        if (local := self.frame.variable(text)) and local.lambda_node:
            return self.call_lambda(local, nodes)
        if method := self._static_method(callee, name):
            return self.enter(*method, nodes, node)
        helper = self._helper(name, len(nodes), recursive=_any_known(templates))
        if helper and (not is_member or self._is_only_method(helper)):
            return self.enter(helper, templates, nodes, node)
        if is_member and name in _TILE_INDEXES and (index := self._tile_index(text, name, node)):
            return index
        if is_member or callee.type == "call_expression":
            owner = self.value(callee)
            return derived_from([owner, *map(self.value, nodes)])
        if intrinsic := words.FRAMEWORK_WRAPPERS.get(name):
            operands = nodes[: 3 if intrinsic in words.SHUFFLES else 1]
            return self._collective(self._record(intrinsic, callee, operands, node))
        if name in words.COLLECTIVES:
            return self._collective(self._record(name, callee, nodes, node))
        if name in words.LAUNCH_CALLS or name in words.TAKE_VOID_KERNEL or _ALLOCATION.match(name):
            arguments = list(self._record(name, callee, nodes, node).arguments)
            if name in words.LAUNCH_CALLS and len(nodes) >= 5:
                shared = arguments[3 if name.endswith("GGL") else 4]
                self._launch(nodes[0], [*arguments[1:3], shared], node)
            return UNKNOWN
        return self._library_call(name, text, callee, nodes, node)

    def template_arguments(self, node: Node) -> list[Value]:
        """Those of the last name in `a<…>::b<…>`; the others are read too."""
        values: list[Value] = []
        for part in node.named_children:
            if part.type == "template_argument_list":
                values = [self._template_argument(item, part) for item in part.named_children]
                name = last_name(self.frame.text(node))
                if name in words.WARP_PRIMITIVES and len(values) == 1:
                    self.trace.wave_wide_types.append((name, self.frame.site(node)))
            elif "<" in self.frame.text(part) and part.type != "argument_list":
                values = self.template_arguments(part)
        return values

    def _template_argument(self, node: Node, listed: Node) -> Value:
        text = self.frame.text(node)
        if node.type != "type_descriptor":
            value = self.value(node)
        elif "<" in text:
            self.template_arguments(node)
            return UNKNOWN
        else:  # the grammar takes a bare name, and `ns::f()`, for a type
            name = last_name(text)
            helper = self._helper(name, 0) if text.endswith(")") else None
            value = self.enter(helper, [], [], node) if helper else self.named_value(name, node)
        # With a space before it, the `<` may be a comparison that the grammar misread.
        if self.frame.fragment.source[listed.start_byte - 1] != " ":
            self.needs_constant("a template argument", value, node)
        return value

    def asserts(self, tests: tuple[Test, ...]) -> None:
        always = not self.frame.branch_depth and not self.frame.calls
        self.trace.assertions.update({test.site: (test, always) for test in tests})

    def needs_constant(self, context: str, value: Value, node: Node) -> None:
        if value.taint:
            self.trace.constant_uses.append(ConstantUse(context, self.frame.site(node), value))

    def _helper(self, name: str, count: int, *, recursive: bool = False) -> Function | None:
        """A template with known arguments may call itself: ladders are written that way."""
        frame = self.frame
        if name not in self.constants.symbols.names or frame.variable(name):
            return None
        helper = self.helpers.behind(name, count)
        if helper is frame.function:
            return helper if recursive else None
        return helper if len(set(frame.calls)) < _DEEPEST_CALL else None

    def _static_method(self, callee: Node, name: str) -> tuple[Function, list[Value]] | None:
        owner = callee.child_by_field_name("scope")
        if owner is None or owner.type != "template_type":
            return None
        arguments = self.template_arguments(owner)
        method = self.helpers.of_class(last_name(self.frame.text(owner)), arguments, name)
        return (method, arguments) if method else None

    def _tile_index(self, text: str, name: str, node: Node) -> Value | None:
        variable = self.frame.variable(root_name(text))
        tile = _TILE.search(variable.type) if variable else None
        if tile is None:
            return None
        width = Value(int(tile[1])) if tile[1].isdigit() else self.named_value(tile[1], node)
        site = self.frame.site(node)
        return lanes.combine(_TILE_INDEXES[name], THREAD, width, lambda: site, self.trace)

    def _is_only_method(self, helper: Function) -> bool:
        """We do not follow an object's type, so a method's name must leave no doubt."""
        namesakes = self.constants.symbols.functions(helper.name)
        return helper.scope is not None and len(namesakes) == 1 and helper.name not in _TILE_METHODS

    def _arguments(self, nodes: list[Node]) -> list[Argument]:
        return [Argument(self.value(node), self.frame.site(node)) for node in nodes]

    def _record(self, name: str, callee: Node, nodes: list[Node], node: Node) -> Call:
        frame = self.frame
        arguments = tuple(self._arguments(nodes))
        call = Call(name, frame.site(node), frame.site(callee), arguments, frame.guards)
        self.trace.calls.append(call)
        return call

    def _launch(self, callee: Node, configuration: list[Argument], node: Node) -> None:
        if len(configuration) < 2:
            return
        text = self.frame.text(callee)
        variable = self.frame.variable(text)
        kernel = variable.value.origin.code if variable and variable.value.origin else text
        grid, block, shared = (*configuration, None)[:3]
        assert grid and block
        templates = tuple(self.template_arguments(callee))
        self.trace.launches.append(
            Launch(last_name(kernel), self.frame.site(node), grid, block, shared, templates)
        )

    def _collective(self, call: Call) -> Value:
        operands = [argument.value for argument in call.operands]
        if call.name in words.SHUFFLES and len(operands) >= 2:
            return self._shuffled(call, operands[0], operands[1], (*operands, None)[2])
        if call.name not in words.VOTES:
            return UNKNOWN
        tests = call.guards + (operands[0].if_true if operands else ())
        taint = derived_from(operands).taint | {Vote(call.name, call.site, only_low_lanes(tests))}
        if call.name in words.BALLOTS:
            return Value(bits=64, role=Role.MASK, taint=taint, origin=call.site.span)
        return Value(taint=taint)

    def _shuffled(self, call: Call, data: Value, by: Value, width: Value | None) -> Value:
        limit = width.number if width else self.constants.target.wavefront
        known = by.options or (() if by.number is None else (by.number,))
        relative = call.name.removesuffix("_sync") != "__shfl"
        if not relative and by.number is not None and by.number < 32:
            return Value(taint=data.taint)  # a broadcast adds no lane to what was combined
        distances = (
            frozenset(d for d in known if d < limit) if relative and known and limit else None
        )
        start = by.origin if by.options else None
        exchange = Exchange(call.site, distances, Taint.FROM_SHARED in data.taint, start)
        return Value(taint=data.taint | {exchange})

    def _library_call(
        self, name: str, text: str, callee: Node, nodes: list[Node], node: Node
    ) -> Value:
        frame, trace = self.frame, self.trace
        values = [self.value(argument) for argument in nodes]
        if name in words.LANE_ID:
            lane = Split(Role.LANE, self.constants.target.wavefront, True, frame.site(node))
            trace.splits[lane] = None
            return Value(None, 32, Role.LANE, frozenset({lane, Taint.PER_THREAD}), lane)
        if name in words.WIDTH_QUERIES and not values and (name != text or name[0] == "_"):
            return self.constants.hardware_width(frame.site(node).spelled)
        if name in _WIDE_FORMS and values and values[0].role is Role.MASK:
            site, wide = frame.site(callee), _WIDE_FORMS[name]
            edit = site.span.replaced_by(wide) if wide and site.is_plain else None
            trace.narrowings.append(Narrowing("passed", name, site, values[0], frame.guards, edit))
        elif name not in ("__popcll", "__ffsll") and any(v.role is Role.MASK for v in values):
            trace.masks_escape = True
            self._pass_masks(name, nodes, values)
        if name.startswith(("atomic", "unsafeAtomic")) and len(values) >= 2:
            self._record_atomic(name, callee, nodes, values, node)
            return Value(taint=values[0].taint | {Taint.VOLATILE_READ})
        if name in words.BARRIERS:
            self.barriers += 1
        elif name in ("min", "max", "MIN", "MAX"):
            return _extreme(name.lower(), text, values)
        elif name.endswith("DeviceGetAttribute") and len(nodes) >= 2:
            self._query(frame.text(nodes[1]), nodes[0], node)
        elif _ASSERTION.search(name) and values:
            self.asserts(values[0].if_true)
        elif name == "dim3" or (len(values) == 1 and typesizes.integer_bits(text, self.alias)):
            return self.construct(text, values, node)
        self._forget_outputs(nodes, name)
        vendor = vendor_test(name)
        return derived_from(values) if vendor is UNKNOWN else vendor

    def _pass_masks(self, name: str, nodes: list[Node], values: list[Value]) -> None:
        """To a function of the project's that was not worth entering."""
        fitting = [f for f in self.constants.symbols.functions(name) if f.takes(len(nodes))]
        if len(fitting) == 1 and not fitting[0].template:
            for parameter, value, node in zip(fitting[0].parameters, values, nodes, strict=False):
                if fitting[0].uses(parameter.name):
                    bits = typesizes.integer_bits(parameter.type, self.alias)
                    self.narrow(value, bits, parameter.name, self.frame.site(node), None)

    def _record_atomic(
        self, name: str, callee: Node, nodes: list[Node], values: list[Value], node: Node
    ) -> None:
        frame = self.frame
        arguments = tuple(Argument(v, frame.site(n)) for v, n in zip(values, nodes, strict=True))
        self.trace.calls.append(
            Call(name, frame.site(node), frame.site(callee), arguments, frame.guards)
        )
        target = frame.text(nodes[0])
        self.store(
            root_name(target[target.rfind("*)") + 2 :] if "*)" in target else target),
            values[0],
            values[-1],
            node,
        )

    def _query(self, attribute: str, output: Node, node: Node) -> None:
        variable = self.frame.variable(root_name(self.frame.text(output)))
        if variable is None:
            return
        if attribute.endswith("WarpSize"):
            variable.value = self.constants.hardware_width(self.frame.site(node).spelled)
        elif attribute.endswith("ComputeCapabilityMajor"):
            variable.value = Value(role=Role.CAPABILITY, scale=1)
        else:
            variable.value = Value(2**31 - 1, 32) if attribute.endswith("MaxGridDimX") else UNKNOWN

    def _forget_outputs(self, nodes: list[Node], name: str) -> None:
        """A function that is given a variable's address may change it."""
        for node in () if name.endswith("DeviceGetAttribute") else nodes:
            text = self.frame.text(node)
            if text[:1] == "&" and (variable := self.frame.variable(text[1:].strip())):
                variable.value = variable.value.varying()


def _any_known(values: list[Value]) -> bool:
    return any(value.number is not None for value in values)


def _extreme(name: str, text: str, values: list[Value]) -> Value:
    if not values and name == "max" and re.search(r"numeric_limits<\s*(int|int32_t)\s*>", text):
        return Value(2**31 - 1, 32)
    result = derived_from(values)
    numbers = [value.number for value in values if value.number is not None]
    if numbers and len(numbers) == len(values):
        return result._replace(number=min(numbers) if name == "min" else max(numbers))
    limits = numbers + [value.most for value in values if value.most is not None]
    return result._replace(most=min(limits)) if limits and name == "min" else result
