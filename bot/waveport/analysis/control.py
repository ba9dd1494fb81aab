"""Interprets statements. Each path has its own environment, and they join where paths meet."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce
from itertools import compress, islice
from operator import is_not
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from waveport.analysis import ir, memory
from waveport.analysis.events import Assertion, Grouping, Guards, Loop, Omission, Stride, Test
from waveport.analysis.omissions import orderings_in
from waveport.analysis.terms import THREAD_X, Counter, Symbol, fresh
from waveport.analysis.values import (
    LOGICAL_WARP,
    MOST_OPTIONS,
    UNKNOWN,
    HostWidth,
    Role,
    Split,
    Value,
    constant,
    join,
)
from waveport.cpp import integers
from waveport.cpp.text import words_of
from waveport.vendors.naming import names_amd

if TYPE_CHECKING:
    from waveport.analysis.interpreter import Interpreter

_GIVES_UP = re.compile(
    r"\b(throw|abort|exit|__trap|assert)\b|return\s+(false|-1|\w*(Err|ERR|FAIL))"
)

_MAY_LEAVE = frozenset({ir.If, ir.Loop, ir.Exit})

Environment = dict[ir.Local, Value]


class Exit(NamedTuple):
    """A path that has left the statements of a loop or a function."""

    kind: str
    environment: Environment
    value: Value


def block(run: "Interpreter", statements: list[ir.Expression]) -> bool:
    """True if no path reaches their end."""
    run.program.deadline.tick(len(statements))
    for statement in statements:
        if run.frame.omissions:
            _pass_omissions(run, statement.node, run.frame.site(statement.node).span.start)
        if type(statement) not in _MAY_LEAVE:
            run.value(statement)
        elif execute(run, statement):
            if isinstance(statement, ir.If) and statement is not statements[-1] and not run.calls:
                first, last = (run.frame.site(s.node).span for s in (statement, statements[-1]))
                run.dead.append(last._replace(start=first.end))
            return True
    return False


def _pass_omissions(run: "Interpreter", node: Node, position: int) -> None:
    ahead = run.frame.omissions
    while ahead and ahead[0].position <= position:
        run.events.append(Omission(run.now(node), *ahead.pop(0)[1:]))


def leave(run: "Interpreter", node: Node | None, *, is_reached: bool = True) -> None:
    """Passes the omissions that stand after the last statement of `node`."""
    if run.frame.omissions and node:
        time = len(run.events)
        _pass_omissions(run, node, run.frame.site(node).span.end - 1)
        if not is_reached:
            del run.events[time:]


def execute(run: "Interpreter", statement: ir.Expression) -> bool:
    if isinstance(statement, ir.If):
        return _if(run, statement)
    if isinstance(statement, ir.Loop):
        return _loop(run, statement)
    assert isinstance(statement, ir.Exit)
    value = run.value(statement.value) if statement.value else UNKNOWN
    if statement.kind == "return" and statement.value:
        name, spelling = run.frame.result
        value = run.convert(value, run.type(spelling), "result", name, statement.node)
    run.exits.append(Exit(statement.kind, dict(run.environment), value))
    return True


def joined(environments: Iterable[Environment], *, uniform: bool = False) -> Environment:
    """Of the variables that all of them have."""
    result, *others = environments
    for other in others:
        ours, result = result, dict(result)
        for local in _differing(ours, other):
            if local in other:
                result[local] = join(ours[local], other[local], uniform=uniform)
            else:
                del result[local]
    return result


def _differing(one: Environment, other: Environment) -> Iterator[ir.Local]:
    """Those of `one` that have another value in `other`, or none. Most have the same."""
    return compress(one, map(is_not, one.values(), map(other.get, one)))


def branch(
    run: "Interpreter", statements: list[ir.Expression], guards: Guards, node: Node | None = None
) -> bool:
    outer = run.guards
    run.guards += guards
    run.branches += 1
    leaves = block(run, statements)
    leave(run, node, is_reached=not leaves)
    run.branches -= 1
    run.guards = outer
    return leaves


def asserts(run: "Interpreter", tests: Guards, *, static: bool = False) -> None:
    always = not run.branches and not run.calls
    run.events += [Assertion(test.at, test, always, static) for test in tests]


def _if(run: "Interpreter", node: ir.If) -> bool:
    test, frame = run.condition(node.condition), run.frame
    if node.is_constexpr:
        run.needs_constant("an `if constexpr`", test, node.condition.node)
    if test.number is not None:
        return _decided(run, node, test)
    words = words_of(frame.fragment.text(node.condition.node)) if node.is_constexpr else ()
    if any(map(names_amd, words)) and not run.calls:
        run.dead.append(frame.site(node.node).span)  # a vendor's choice that we cannot follow
    before, reaching = run.environment, []
    arms = zip((node.then, node.otherwise), (test.if_true, test.if_false), node.arms, strict=True)
    for statements, guards, arm in arms:
        run.environment = dict(before) if statements or arm is node.arms[0] else before
        _narrow(run.environment, guards)
        if not branch(run, statements, guards, arm):
            reaching.append((run.environment, guards))
    if len(reaching) == 2:
        (first, _), (second, _) = reaching
        for environment, guards in reaching if test.differs_by_thread else ():
            _note_unset(environment, node.changes, guards)
        run.environment = joined((first, second), uniform=not test.differs_by_thread)
        for limit in test.if_true[-1:]:  # `if (n > cap) n = cap;`
            local, cap = ir.variable_of(limit.subject)[0], limit.right.number
            if cap and limit.symbol[0] == ">" and local in second and first[local].number == cap:
                run.environment[local] = run.environment[local].clamped(limit.left, cap)
    elif reaching:
        run.environment = reaching[0][0]
        run.guards += reaching[0][1]
    return not reaching


def _narrow(environment: Environment, guards: Guards) -> None:
    """Drops the numbers that a variable cannot be where the tests hold."""
    for test in guards:
        if (test.left.options or test.left.examples) and isinstance(test.subject, ir.Read):
            value = environment.get(test.subject.local, UNKNOWN)
            options, examples = (
                tuple(n for n in some if integers.compute(test.symbol, n, test.right.number) != 0)
                for some in (value.options, value.examples)
            )
            if value is not UNKNOWN and not value.takes_all:
                environment[test.subject.local] = value._replace(options=options, examples=examples)


def _note_unset(environment: Environment, changes: list[ir.Expression], guards: Guards) -> None:
    for local in filter(None, {ir.variable_of(target)[0] for target in changes}):
        if (value := environment.get(local)) and value.unset:
            environment[local] = value._replace(unset=value.unset.under(guards))


def _decided(run: "Interpreter", node: ir.If, test: Value) -> bool:
    frame, (then, otherwise) = run.frame, node.arms
    if (dead := otherwise if test.number else then) and not run.calls:
        run.dead.append(frame.site(dead).span)
    if dead and any(map(names_amd, words_of(frame.fragment.text(node.condition.node)))):
        file, first, last = frame.site(dead).span
        at, choice = run.now(node.condition.node), frame.site(node.condition.node).span
        lost = (ordering for ordering, start, _ in orderings_in(file) if first <= start < last)
        run.events += [Omission(at, ordering, choice, None) for ordering in islice(lost, 1)]
    leave(run, None if test.number else then, is_reached=False)
    if (
        test.number
        and test.follows_hardware
        and then
        and _GIVES_UP.search(frame.fragment.text(then))
    ):
        asserts(run, test.if_false)  # `if (warpSize != 32) abort();`
    widths, outer = test.marked(HostWidth), run.guards
    run.guards += (test.if_true if test.number else test.if_false) if widths else ()
    leaves = block(run, node.then if test.number else node.otherwise)
    leave(run, then if test.number else otherwise, is_reached=not leaves)
    leave(run, otherwise, is_reached=False)
    for target in node.changes if widths else ():
        run.guards = outer
        if (local := ir.variable_of(target)[0]) in run.environment and local:
            decided = replace(widths[0], test=frame.site(node.condition.node).span)
            run.environment[local] = run.environment[local].tainted(decided)
    return leaves


def _loop(run: "Interpreter", node: ir.Loop) -> bool:
    at, entry = run.now((node.condition or node).node), dict(run.environment)
    first_exit = len(run.exits)
    if isinstance(node.condition, ir.Constant) and node.condition.number == 0:
        leaves = node.tests_first or block(run, node.body)
        paths = _taken(run, first_exit, "break", "continue")
        run.guards = at.guards if paths else run.guards
        paths += [] if leaves and not node.tests_first else [run.environment]
        run.environment = joined(paths, uniform=True) if paths else run.environment
        return not paths
    may_skip = not run.on_device and _may_be_skipped(run, node)
    counters = _widen(run, node)
    strides = [_stride(run, node, local, entry[local]) for local in node.steps if local in counters]
    head = dict(run.environment)
    test = run.condition(node.condition) if node.condition and node.tests_first else UNKNOWN
    leaves = branch(run, node.body, test.if_true, node.node)
    paths = _taken(run, first_exit, "continue") + ([] if leaves else [run.environment])
    if paths:
        run.environment = joined(paths)
        branch(run, node.update, test.if_true)
        test = run.condition(node.condition) if node.condition and not node.tests_first else test
    after = joined([head, run.environment, *_taken(run, first_exit, "break")])
    run.environment = dict(after)
    for local in _differing(after, entry):
        if local not in entry:
            del run.environment[local]
        elif not after[local].fields:
            run.environment[local] = after[local].widened(fresh(local.name))
    for local in counters & run.environment.keys() if may_skip else ():
        run.environment[local] = run.environment[local]._replace(examples=entry[local].candidates)
    run.events.append(Loop(at, node, test, strides, len(run.events)))
    return False


def _may_be_skipped(run: "Interpreter", node: ir.Loop) -> bool:
    return bool(node.condition and node.tests_first and not run.peek(node.condition).number)


def _taken(run: "Interpreter", first: int, *kinds: str) -> list[Environment]:
    recent = run.exits[first:]
    run.exits[first:] = [each for each in recent if each.kind not in kinds]
    return [each.environment for each in recent if each.kind in kinds]


def _widen(run: "Interpreter", node: ir.Loop) -> set[ir.Local]:
    """Makes what the loop changes stand for its value in any pass."""
    environment, counters = run.environment, set()
    for target in node.changes:
        local, name = ir.variable_of(target)
        if local is None or local in counters or (value := environment.get(local)) is None:
            continue
        if name:
            field = dict(value.fields).get(name, UNKNOWN)
            environment[local] = memory.with_field(value, name, field.widened())
        else:
            counters.add(local)
            counter = value.widened(Symbol(local.name, Counter(node, value.term)))
            if value.candidates or value.unset:
                counter = counter._replace(examples=value.candidates, unset=value.unset)
            environment[local] = counter
    return counters


def _stride(run: "Interpreter", node: ir.Loop, local: ir.Local, start: Value) -> Stride:
    """Works out the values of a counter."""
    update, counter = node.steps[local], run.environment[local]
    symbol, step, site = update.symbol, run.peek(update.right), run.frame.site(update.node)
    if symbol == "+" and step.term == counter.term:
        symbol, step = "*", constant(2)
    tests = run.peek(node.condition, as_condition=True).if_true if node.condition else ()
    limit = next((test for test in tests if test.left.term == counter.term), None)
    known = counter.term.identity if isinstance(counter.term, Symbol) else None
    assert isinstance(known, Counter)
    known.step = None if step.term is None else (symbol, step.term)
    if limit:
        known.limit = None if limit.right.term is None else (limit.symbol, limit.right.term)
        counter = counter._replace(
            options=_values_taken(start.number, symbol, step.number, limit),
            takes_all=True,
            taint=counter.taint | limit.right.taint,
            origin=run.frame.site(node.start or limit.at.node).span,
        )
    is_width = step.is_hardware_width or step.number == LOGICAL_WARP
    if start.term == THREAD_X and not start.split and symbol == "+" and is_width and step.number:
        # `for (i = threadIdx.x; …; i += width)` shows that rows are one warp wide.
        lane = Split(Role.LANE, step.number, step.follows_hardware, site, step.origin)
        run.events.append(Grouping(run.now(update.node), lane))
        counter = counter.tainted(lane)
    run.environment[local] = counter
    return Stride(symbol, start, step, site, limit)


def _values_taken(start: int | None, symbol: str, step: int | None, test: Test) -> tuple[int, ...]:
    """Every value of a counter, or none where there are many or the bounds are not known."""
    values: list[int] = []
    while holds := integers.compute(test.symbol, start, test.right.number):
        if len(values) == MOST_OPTIONS or start is None:
            return ()
        values.append(start)
        start = integers.compute(symbol, start, step)
    return () if holds is None else tuple(values)


def returned(run: "Interpreter", statements: list[ir.Expression], node: Node) -> Value:
    """Runs the body of a function or a lambda, and joins the paths that return."""
    first, guards = len(run.exits), run.guards
    leaves = block(run, statements)
    leave(run, node, is_reached=not leaves)
    returns = [each for each in run.exits[first:] if each.kind == "return"]
    del run.exits[first:]
    paths = [each.environment for each in returns] + ([] if leaves else [run.environment])
    run.environment, run.guards = joined(paths) if paths else run.environment, guards
    return reduce(join, [each.value for each in returns]) if returns else UNKNOWN
