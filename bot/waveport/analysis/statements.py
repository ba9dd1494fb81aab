"""Reads statements in order: blocks, branches and loops."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import chain, repeat

from tree_sitter import Node

from waveport.analysis import loops
from waveport.analysis.declarations import DeclarationReader
from waveport.analysis.facts import Call, Guards, Spin, Stride
from waveport.analysis.scope import Variable
from waveport.analysis.values import (
    LOGICAL_WARP,
    UNKNOWN,
    Role,
    Split,
    Taint,
    Value,
    derived_from,
    unread_result,
)
from waveport.cpp import typesizes
from waveport.cpp.nodes import child, last_name
from waveport.cpp.text import words_of
from waveport.vendors.naming import names_amd

_ACCUMULATES = re.compile(r"[-+*|^]=|\+\+|atomic|(?<![\w\]])(\w+)\s*=[^=;][^;]*\b\1\b")
_GIVES_UP = re.compile(
    r"\b(throw|abort|exit|__trap|assert)\b|return\s+(false|-1|\w*(Err|ERR|FAIL))"
)
_EXITS = ("return_statement", "break_statement", "continue_statement", "throw_statement")
_MATTERS_ON_HOST = re.compile(r"[^=!<>]=[^=]|[<>]{2}|\+\+|--|[(,\s]&\w|\{|Malloc|major|\b32\b")
_MOST_LAMBDA_CALLS = 8
_BLOCKS = ("compound_statement", "else_clause", "attributed_statement", "translation_unit")
_LOOPS = ("for_statement", "while_statement", "do_statement")
_SKIPPED = ("gnu_asm_expression", "struct_specifier", "class_specifier", "using_declaration")


class StatementReader(DeclarationReader):
    _lambda_calls = 0

    def other(self, node: Node) -> Value:
        if node.type == "lambda_expression":
            self._lambda(node, [])
        elif node.type.endswith(("statement", "declaration", "definition")):
            self.run(node)
        elif node.type not in _SKIPPED:
            return derived_from([self.value(part) for part in node.named_children])
        return UNKNOWN

    def run(self, node: Node) -> bool:
        """Reads a statement. True if control never reaches the one after it."""
        self.constants.deadline.tick()
        kind = node.type
        if kind == "expression_statement":
            for part in () if self._is_idle_on_host(node) else node.named_children:
                self.value(part)
        elif kind == "declaration":
            self.declaration(node)
        elif kind in _BLOCKS:
            with self._block():
                return any(self.run(part) for part in node.named_children)
        elif kind == "if_statement":
            return self._if(node)
        elif kind in _LOOPS:
            with self._block():
                self._loop(node)
        elif kind in _EXITS:
            for part in node.named_children:
                value = self.value(part)
                self.frame.returns.append((value, self.frame.site(node)))
            return True
        else:
            self._rare_statement(node)
        return False

    def _is_idle_on_host(self, node: Node) -> bool:
        """Most host statements are checks and library calls, which change no variable of ours."""
        if self.helpers is not self.constants.host_callees:
            return False
        text = self.frame.text(node)
        return not _MATTERS_ON_HOST.search(text) and not self.constants.symbols.topics(
            words_of(text)
        )

    def _rare_statement(self, node: Node) -> None:
        frame, kind = self.frame, node.type
        if kind in ("alias_declaration", "type_definition"):
            name = child(node, "name" if kind == "alias_declaration" else "declarator")
            frame.aliases[frame.text(name)] = frame.text(child(node, "type"))
            self.template_arguments(child(node, "type"))
        elif kind == "static_assert_declaration":
            value = self.value(child(node, "condition"))
            self.needs_constant("a `static_assert`", value, child(node, "condition"))
            self.asserts(value.if_true)
        elif kind.endswith(("statement", "declaration", "definition", "loop", "ERROR")):
            with self._branch(()):
                for part in node.named_children:
                    self.run(part)
        else:
            self.value(node)

    @contextmanager
    def _block(self) -> Iterator[None]:
        frame = self.frame
        guards = frame.guards
        frame.blocks.append({})
        yield
        frame.blocks.pop()
        frame.guards = guards

    @contextmanager
    def _branch(self, guards: Guards) -> Iterator[None]:
        with self._block():
            self.frame.guards += guards
            self.frame.branch_depth += 1
            yield
            self.frame.branch_depth -= 1

    def call_lambda(self, variable: Variable, arguments: list[Node]) -> Value:
        values = [self.value(argument) for argument in arguments]
        node, self._lambda_calls = variable.lambda_node, self._lambda_calls + 1
        if node is None or self._lambda_calls > _MOST_LAMBDA_CALLS:
            return unread_result(values)
        result = self._lambda(node, values)
        for argument in arguments if "&" in self.frame.text(node).partition("{")[0] else ():
            if local := self.frame.variable(self.frame.text(argument)):  # perhaps by reference
                taint = local.value.taint | {Taint.UNSEEN_SHUFFLES}
                local.value = local.value._replace(taint=taint)
        return result

    def _lambda(self, node: Node, arguments: list[Value]) -> Value:
        """It is read where it is defined, with unknown arguments, and again at each call."""
        frame = self.frame
        returns, frame.returns = frame.returns, []
        head = node.child_by_field_name("declarator")
        listed, _, returned = frame.text(head).partition("->") if head else ("", "", "")
        with self._branch(()):
            for part, value in zip(
                listed.split(","), chain(arguments, repeat(UNKNOWN)), strict=False
            ):
                variable = Variable(value, part, frame.branch_depth, points="*" in part)
                frame.blocks[-1][last_name(part)] = variable
            self.run(child(node, "body"))
        result = self.returned(typesizes.integer_bits(returned, self.alias), returned.strip())
        frame.returns = returns
        return result

    def returned(self, bits: int | None, name: str) -> Value:
        """What the `return` statements that were read give, as an integer of `bits`."""
        results = [
            self.narrow(value, bits, name, site, None) if bits else value
            for value, site in self.frame.returns
        ]
        return reduce(Value.or_else, results) if results else UNKNOWN

    def _if(self, node: Node) -> bool:
        frame = self.frame
        condition = child(node, "condition")
        test = self.condition(condition)
        if is_constexpr := node.children[1].type == "constexpr":
            self.needs_constant("an `if constexpr`", test, condition)
        then, otherwise = child(node, "consequence"), node.child_by_field_name("alternative")
        if test.number is not None:
            live, dead = (then, otherwise) if test.number else (otherwise, then)
            if dead and not frame.calls:
                self.trace.dead.append(frame.site(dead).span)
            if test.number and test.follows_hardware and "32" in words_of(frame.text(condition)):
                self._note_rejection(test, then)
            exits = live is not None and self.run(live)
            if exits and not frame.calls and node.parent:
                rest = frame.site(node.parent).span
                self.trace.dead.append(rest._replace(start=frame.site(node).span.end))
            return exits
        if is_constexpr and any(map(names_amd, words_of(frame.text(condition)))):
            self.trace.dead.append(frame.site(node).span)  # a vendor's choice that we cannot follow
        with self._branch(test.if_true):
            then_exits = self.run(then)
        with self._branch(test.if_false):
            otherwise_exits = otherwise is not None and self.run(otherwise)
        if then_exits != otherwise_exits:
            frame.guards += test.if_false if then_exits else test.if_true
        return then_exits and otherwise_exits

    def _note_rejection(self, test: Value, body: Node) -> None:
        """`if (warpSize != 32) abort();` asserts the opposite of its test."""
        if _GIVES_UP.search(self.frame.text(body)):
            self.asserts(test.if_false)

    def _loop(self, node: Node) -> None:
        frame, trace = self.frame, self.trace
        field: Callable[[str], Node | None] = node.child_by_field_name
        initializer, condition, update = field("initializer"), field("condition"), field("update")
        body = child(node, "body")
        if initializer:
            self.run(initializer)
        repeated = frame.fragment.source[(initializer or node).start_byte : node.end_byte]
        changing = loops.assigned_in(repeated[len(frame.text(initializer)) if initializer else 0 :])
        starts = {name: variable.value for name in changing if (variable := frame.variable(name))}
        if update:
            self._note_stride(update, frame.text(body), starts)
        elif last := _last_expression(body):
            self._note_stride(
                last, frame.fragment.source[body.start_byte : last.start_byte], starts
            )
        for name, start in starts.items():
            variable = frame.variable(name)
            assert variable
            variable.value = start.varying()._replace(origin=frame.site(node).span)
        calls_before, barriers, guards = len(trace.calls), self.barriers, frame.guards
        test = self.condition(condition) if condition else UNKNOWN
        steps = loops.constant_steps(frame.text(update or body))
        counters = [
            t for t in test.if_true if t.subject in starts and (update or t.subject in steps)
        ]
        for limit in counters:
            counter = frame.variable(limit.subject)
            assert counter
            step = steps.get(limit.subject)
            options = loops.values_taken(starts[limit.subject].number, step, limit) if step else ()
            counter.value = counter.value._replace(
                options=options,
                taint=counter.value.taint | limit.right.taint,
                origin=frame.site(initializer or condition or node).span,
            )
            if step and step.halves:
                trace.halvings.append(limit)
        with self._branch(() if node.type == "do_statement" else test.if_true):
            self.run(body)
        tested = frame.text(condition) if condition else ""
        if not update and not {*steps, *loops.constant_steps(tested)} & words_of(tested):
            self._note_spin(node, test, trace.calls[calls_before:], changing, (guards, barriers))

    def _note_stride(self, update: Node, body: str, starts: dict[str, Value]) -> None:
        frame = self.frame
        if update.type == "assignment_expression" and child(update, "operator").type == "+=":
            name = frame.text(child(update, "left"))
            start = starts.get(name, UNKNOWN)
            if start is self.thread_x and not start.split:
                starts[name] = self._as_lane(start, self.value(child(update, "right")), update)
            elif start.split:
                step = self.value(child(update, "right"))
                accumulates = bool(_ACCUMULATES.search(body))
                self.trace.strides.append(Stride(frame.site(update), start, step, accumulates))

    def _as_lane(self, thread: Value, step: Value, update: Node) -> Value:
        """`for (i = threadIdx.x; …; i += width)` shows that rows are one warp wide."""
        if not step.is_hardware_width and step.number != LOGICAL_WARP:
            return thread
        assert step.number
        site = self.frame.site(update)
        lane = Split(Role.LANE, step.number, step.follows_hardware, site, step.origin)
        self.trace.splits[lane] = None
        return thread._replace(taint=thread.taint | {lane})

    def _note_spin(
        self, node: Node, test: Value, calls: list[Call], changing: set[str], at: tuple[Guards, int]
    ) -> None:
        frame = self.frame
        guards, barriers = at
        condition = node.child_by_field_name("condition")
        site = frame.site(condition or node.children[0])
        lock = next((call for call in calls if _acquires(call, changing)), None)
        if lock:
            self.trace.spins.append(Spin(site, lock.name, frozenset(), lock.guards, barriers))
        elif condition and Taint.VOLATILE_READ in test.taint and self.barriers == barriers:
            flags = words_of(frame.text(condition))
            self.trace.spins.append(Spin(site, None, flags, guards, barriers))


def _last_expression(body: Node) -> Node | None:
    """Where a `while` loop usually takes its step."""
    statements = body.named_children if body.type == "compound_statement" else []
    is_expression = statements and statements[-1].type == "expression_statement"
    return next(iter(statements[-1].named_children), None) if is_expression else None


def _acquires(call: Call, changing: set[str]) -> bool:
    """A lock swaps a fixed "free" for "taken" at one address; a lock-free retry varies either."""
    address, *operands = call.arguments or (None,)
    if address is None or changing & words_of(address.site.spelled.code):
        return False
    numbers = [operand.value.number for operand in operands]
    if call.name == "atomicCAS" and len(numbers) == 2:
        return numbers[0] is not None and numbers[0] != numbers[1]
    return call.name == "atomicExch" and bool(numbers and numbers[0])
