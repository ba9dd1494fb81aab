"""Interprets calls: which function is meant, what it does, and launches."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from tree_sitter import Node

from waveport.analysis import control, entering, intrinsics, ir, lanes, memory
from waveport.analysis.events import Call, Frame, Instantiation, Launch, Operand
from waveport.analysis.terms import Symbol
from waveport.analysis.values import (
    UNKNOWN,
    Memory,
    RunTimeWidth,
    Taint,
    Value,
    derived_from,
    join,
)
from waveport.cpp import layout
from waveport.cpp.overloads import Callee, resolve
from waveport.cpp.syntax import Fragment
from waveport.cpp.types import Type, builtin
from waveport.vendors.vocabulary import (
    ATOMICS,
    COLLECTIVES,
    CONFIGURED_LAUNCHES,
    LAUNCH_CALLS,
    Topic,
    names_thread,
)

if TYPE_CHECKING:
    from waveport.analysis.interpreter import Interpreter
    from waveport.analysis.program import Program

_MOST_OVERLOADS_ENTERED = 4
_ATOMICS = frozenset(f"{prefix}{name}" for prefix in ("atomic", "gpuAtomic") for name in ATOMICS)
_LONGEST_TABLE = 16


def frame_of(program: "Program", callee: Callee, fragment: Fragment, body: ir.Body) -> Frame:
    function, scope = callee.function, callee.scope.inner(at=callee.function.body)
    result = function.name, function.return_type
    omissions = [] if scope.symbols.kind(function) == "host" else program.omissions.of(function)
    return Frame(fragment, scope, function.span, function, (), body, result, omissions)


def start(
    run: "Interpreter", arguments: Sequence[Value | None] = (), this: Value = UNKNOWN
) -> Value:
    """Runs the function that `run` was made for. Returns its object."""
    frame = run.frame
    body, function = frame.body, frame.function
    assert body and function
    is_kernel = run.program.symbols.kind(function) == "kernel"
    for index, local in enumerate(body.parameters):
        of_type = run.type(local.type)
        value = Value(type=of_type, term=Symbol(local.name))
        if of_type.pointers or (is_kernel and not of_type.is_arithmetic):
            pointed = Memory(local.name, "global" if is_kernel else "unknown", of_type)
            value = value._replace(memory=pointed, term=0 if of_type.pointers else value.term)
        elif of_type.integer_bits and not is_kernel and names_thread(local.name):
            value = value.tainted(Taint.PER_THREAD)
        given = arguments[index] if index < len(arguments) else None
        run.environment[local] = given or intrinsics.vendor_test(local.name) or value
    for each in function.template_parameters:
        if each.default and not each.is_type and not each.default.code.isdigit():
            default = run.program.evaluate(function.view.code, each.default, frame.scope)
            lowered = run.program.piece(function.view.code, each.default)
            run.frame = replace(frame, fragment=lowered[0])
            run.needs_constant("a template argument", default, lowered[0].root)
            run.frame = frame
    inside = frame.scope.enclosing_class
    run.environment[body.this] = Value(type=inside.own_type) if inside and this is UNKNOWN else this
    _run_body(run)
    return run.environment.get(body.this, UNKNOWN)


def _run_body(run: "Interpreter") -> Value:
    frame = run.frame
    body, function = frame.body, frame.function
    assert body and function
    for name, span in function.initialisers if frame.scope.enclosing_class else ():
        names = [local.name for local in body.parameters]
        fragment, initialiser = run.program.piece(function.view.code, span, names)
        run.frame = replace(frame, fragment=fragment)
        for own, parameter in zip(initialiser.parameters, body.parameters, strict=False):
            run.environment[own] = run.environment[parameter]
        for value in initialiser.statements[:1]:
            node = value.node
            target = ir.Member(node, ir.Read(node, body.this), ir.Name(node, name, name, []))
            memory.assign(run, target, run.value(value), node)
    run.frame = frame
    return control.returned(run, body.statements, frame.fragment.root)


def call(run: "Interpreter", node: ir.Call) -> Value:
    run.program.deadline.tick()
    callee, owner, on = node.callee, UNKNOWN, None
    if node.configuration is not None:
        return _launch(run, run.operand(callee), node.configuration, node.arguments, node.node)
    if isinstance(callee, ir.Lambda) and not callee.parameters:
        return _run_in_place(run, callee)
    if isinstance(callee, ir.Name):
        name = callee
    elif isinstance(callee, ir.Member):
        name, owner = callee.member, run.value(callee.owner)
        on = owner.type
    else:
        name, owner = ir.Name(callee.node, "operator()", "operator()", []), run.value(callee)
        on = owner.type
    for instance in name.instances:
        run.instantiate(instance)
    if name.name in LAUNCH_CALLS and len(node.arguments) >= 5:
        return _launch_by_call(run, node, name)
    if name.name in CONFIGURED_LAUNCHES and len(node.arguments) >= 2:
        return _launch_by_configuration(run, node, name)
    operands = tuple(map(run.operand, node.arguments))
    if owner.closure and isinstance(owner.closure[0], ir.Lambda) and name is not callee:
        return _call_lambda(run, owner.closure[0], owner.closure[1], operands, node.node)
    if on is None and (of_type := _type_named(run, name)):
        return _constructed(run, of_type, name.spelling, operands, node.node)
    return _call_function(run, node, name, operands, None if on is None else owner)


def _call_function(
    run: "Interpreter",
    node: ir.Call,
    name: ir.Name,
    operands: tuple[Operand, ...],
    on: Value | None,
) -> Value:
    symbols, values = run.program.symbols, [each.value for each in operands]
    namesakes = symbols.functions(name.name)
    callees = []
    # A project's own overloads of an atomic hide none of the vendor's, and mean the same.
    if name.name in _ATOMICS:
        namesakes = []
    if namesakes and entering.bears(run, name.name, namesakes, values):
        types = [value.type for value in values]
        found = resolve(run.frame.scope, name.spelling, types, on and on.type, run.on_device)
        callees = [c for c in found if c.function.has_body and not _is_own_intrinsic(run, c)]
    if callees and (result := _enter_any(run, callees, operands, node, on)) is not None:
        if operands or result.number is None:
            return result
        result = run.program.named(name.name, result, callees[0].function.name_span)
        return run.program.beside_device(name, result, run.frame.place, called=True)
    event = Call(run.now(node.node), name.name, operands, node.callee, on)
    run.events.append(event)
    unseen = (Taint.UNSEEN_SHUFFLES,) * bool(callees and symbols.topics_of(name.name) & Topic.WAVE)
    for value in values:
        if value.memory:
            memory.forget(run, value, *unseen)
    for argument in memory.changed_arguments(run, name.name, node.arguments):
        if local := ir.variable_of(argument)[0]:
            run.environment[local] = run.environment[local].widened().tainted(*unseen)
    result = intrinsics.result_of(run, event, name)
    return result.tainted(*unseen) if unseen else result


def _is_own_intrinsic(run: "Interpreter", callee: Callee) -> bool:
    """A project's `__shfl` calls the vendor's."""
    return callee.function is run.frame.function and callee.function.name in COLLECTIVES


def _enter_any(
    run: "Interpreter",
    callees: list[Callee],
    operands: tuple[Operand, ...],
    node: ir.Call,
    on: Value | None,
) -> Value | None:
    """Where a call is ambiguous, it is known only as far as all its meanings agree."""
    if len(callees) > _MOST_OVERLOADS_ENTERED:
        return None
    if not all(entering.is_affordable(run, callee, operands) for callee in callees):
        return None
    target = node.callee.owner if isinstance(node.callee, ir.Member) else None
    if len(callees) == 1:
        return _enter(run, callees[0], operands, node.node, on, target)
    before, time = run.environment, len(run.events)
    results, environments, meanings = [], [], set()
    for callee in callees:
        run.environment, first = dict(before), len(run.events)
        results.append(result := _enter(run, callee, operands, node.node, on, target))
        environments.append(run.environment)
        called = frozenset(e.name for e in run.events[first:] if isinstance(e, Call)) & COLLECTIVES
        meanings.add((result.role, result.number, lanes.reach(result), called))
    if len(meanings) > 1:
        run.environment = before
        del run.events[time:]
        return None
    run.environment = control.joined(environments)
    return reduce(join, results)


def _enter(
    run: "Interpreter",
    callee: Callee,
    operands: Sequence[Operand],
    node: Node,
    on: Value | None,
    target: ir.Expression | None,
) -> Value:
    function, caller, program = callee.function, run.frame, run.program
    fragment, body = program.body(function, whole=run.whole)
    frame = frame_of(program, callee, fragment, body)
    frame.may_be_on_device = caller.may_be_on_device
    frame.calls = (caller.site(node).span, *caller.calls)
    run.expanded_macros |= fragment.expanded
    inside = frame.scope.enclosing_class
    if on is None and inside and caller.body and caller.scope.enclosing_class is inside:
        target = ir.Read(node, caller.body.this)
        on = run.value(target)
    given = {
        body.this: on if on and on.type.name else Value(type=inside.own_type) if inside else UNKNOWN
    }
    for local, parameter in list(zip(body.parameters, callee.parameters, strict=False))[
        len(operands) :
    ]:
        default = parameter.default
        value = program.evaluate(default.file.masked, default, frame.scope) if default else UNKNOWN
        given[local] = run.convert(value, run.type(local.type, frame), "cast", local.name, node)
    result, final = _activate(run, frame, body, given, operands)
    if target and isinstance(target, ir.Read) and final[body.this] is not given[body.this]:
        run.environment[target.local] = final[body.this]
    if inside and function.name == inside.definition.name:
        return final[body.this]
    asks_the_runtime = "warpSize" in function.words and "constexpr" not in function.specifier_words
    if asks_the_runtime and result.follows_hardware and program.symbols.kind(function) == "host":
        queried = RunTimeWidth(f"{function.name}()", function.name_span)
        return program.hardware_width(function.name_span).tainted(queried)
    return result


def _activate(
    run: "Interpreter",
    frame: Frame,
    body: ir.Body | ir.Lambda,
    given: control.Environment,
    operands: Sequence[Operand],
) -> tuple[Value, control.Environment]:
    """Passes the arguments, runs the body, and copies back what it has changed by reference."""
    caller, passed = run.frame, list(zip(body.parameters, operands, strict=False))
    for local, (value, _, argument) in passed:
        to = run.type(local.type, frame)
        given[local] = run.convert(value, to, "parameter", local.name, argument.node, local)
    own = body.locals if isinstance(body, ir.Body) else body.parameters
    outer = {local: run.environment[local] for local in own if local in run.environment}
    run.environment.update(given)
    run.frame = frame
    run.calls += 1
    if isinstance(body, ir.Body):
        result = _run_body(run)
    else:
        result = control.returned(run, body.statements, body.node)
    run.calls -= 1
    run.frame = caller
    final = {local: run.environment.pop(local, UNKNOWN) for local in own}
    run.environment.update(outer)
    for local, (_, _, argument) in passed:
        by_reference = "&" in local.type and "const" not in local.type
        if by_reference and final[local] is not given[local]:
            memory.assign(run, argument, final[local], argument.node)
    return result, final


def define_lambda(run: "Interpreter", node: ir.Lambda) -> Value:
    """It is read here with unknown arguments, since a library may call it, and at each call."""
    before, frame = run.environment, run.frame
    run.environment = before | {
        local: Value(type=run.type(local.type)) for local in node.parameters
    }
    run.frame = replace(frame, result=(node.returns, node.returns))
    run.frame.may_be_on_device |= node.may_be_on_device
    run.branches += 1
    control.returned(run, node.statements, node.node)
    run.branches -= 1
    run.frame = frame
    run.environment = {
        local: value if value is (after := run.environment.get(local, value)) else after.widened()
        for local, value in before.items()
    }
    return Value(closure=(node, frame))


def _run_in_place(run: "Interpreter", code: ir.Lambda) -> Value:
    """`[&] { … }()`, as dispatch macros write it."""
    frame, run.frame = run.frame, replace(run.frame, result=(code.returns, code.returns))
    result = control.returned(run, code.statements, code.node)
    run.frame = frame
    return result


def _call_lambda(
    run: "Interpreter", code: ir.Lambda, home: Frame, operands: tuple[Operand, ...], node: Node
) -> Value:
    if not entering.is_lambda_affordable(run, code):
        return derived_from([each.value for each in operands]).tainted(Taint.UNSEEN_SHUFFLES)
    frame = replace(home, result=(code.returns, code.returns), omissions=[])
    frame.may_be_on_device = run.frame.may_be_on_device
    return _activate(run, frame, code, {}, operands)[0]


def _type_named(run: "Interpreter", name: ir.Name) -> Type | None:
    if builtin(name.name).is_builtin:
        return builtin(name.name)
    if name.name.startswith("__") and name.name not in run.program.symbols.names:
        return None
    namesakes = run.program.symbols.functions(name.name)
    if namesakes and (namesakes[0].region is None or namesakes[0].region.name != name.name):
        return None
    meaning = run.frame.scope.lookup(name.spelling)
    return meaning if isinstance(meaning, Type) else None


def construct(run: "Interpreter", node: ir.Construct) -> Value:
    operands = tuple(map(run.operand, node.operands))
    if node.type:
        return _constructed(run, run.type(node.type), node.type, operands, node.node)
    values = [each.value for each in operands]
    run.events.append(Call(run.now(node.node), "", operands, node))
    listed = tuple((str(index), value) for index, value in enumerate(values))
    return derived_from(values)._replace(fields=listed if len(values) <= _LONGEST_TABLE else ())


def _constructed(
    run: "Interpreter", of_type: Type, spelling: str, operands: tuple[Operand, ...], node: Node
) -> Value:
    values, scope = [each.value for each in operands], run.frame.scope
    is_copy = len(values) == 1 and values[0].type.name == of_type.name
    if of_type.name == "dim3" and not of_type.pointers and not is_copy:
        return memory.dim3(run, values, node)
    is_object = of_type.definition and not of_type.is_indirect and not is_copy
    if len(values) == 1 and not (is_object and layout.fields(scope, of_type)):
        return run.convert(values[0], of_type, "cast", spelling.strip(), node)
    result = derived_from(values, of_type)
    if is_object and (run.whole or any(value.role for value in values)):
        if run.program.symbols.functions(of_type.name):
            found = resolve(scope, spelling, [value.type for value in values], None, run.on_device)
            if (
                len(found) == 1
                and found[0].function.has_body
                and entering.is_affordable(run, found[0], ())
            ):
                return _enter(run, found[0], operands, node, result, None)
        else:
            for member, value in zip(layout.fields(scope, of_type), values, strict=False):
                name = member.declaration.name
                converted = run.convert(value, member.type, "field", name, node)
                result = memory.with_field(result, name, converted)
            return result
    run.events.append(Call(run.now(node), of_type.name, operands, ir.Opaque(node, [])))
    return result


def _launch_by_call(run: "Interpreter", node: ir.Call, name: ir.Name) -> Value:
    kernel, (_, grid, block, *rest) = run.operand(node.arguments[0]), node.arguments
    run.events.append(Call(run.now(node.node), name.name, (kernel,), name))
    if name.name.endswith("GGL"):
        return _launch(run, kernel, [grid, block, rest[0]], rest[2:], node.node)
    return _launch(run, kernel, [grid, block, rest[1]], None, node.node)


def _launch_by_configuration(run: "Interpreter", node: ir.Call, name: ir.Name) -> Value:
    pointer, kernel = node.arguments[0], run.operand(node.arguments[1])
    run.events.append(Call(run.now(node.node), name.name, (kernel,), name))
    at = pointer.node
    settings = pointer.operand if isinstance(pointer, ir.Address) else ir.Load(at, pointer, [])
    fields = ("gridDim", "blockDim", "dynamicSmemBytes")
    sizes: list[ir.Expression] = [ir.Member(at, settings, ir.Name(at, f, f, [])) for f in fields]
    return _launch(run, kernel, sizes, node.arguments[2:], node.node)


def _launch(
    run: "Interpreter",
    kernel: Operand,
    configuration: list[ir.Expression],
    arguments: list[ir.Expression] | None,
    node: Node,
) -> Value:
    """`arguments` is None where they are packed in an array."""
    sizes = [run.operand(each) for each in configuration[:3]]
    operands = tuple(map(run.operand, arguments or ()))
    name, home = kernel.value.closure or (kernel.expression, run.frame)
    if len(sizes) < 2:
        return UNKNOWN
    callees, templates = [], tuple[Value, ...]()
    if isinstance(name, ir.Name):
        namesakes = run.program.symbols.functions(name.name)
        types = [each.value.type for each in operands]
        if arguments is None and namesakes:
            types = [UNKNOWN.type] * len(namesakes[0].parameters)
        is_plain = (
            len(namesakes) == 1 and not run.program.topics(namesakes[0].words) & ~Topic.THREAD
        )
        if run.whole or not is_plain:
            callees = resolve(home.scope, name.spelling, types)
            callees = callees or resolve(home.scope, name.spelling, [UNKNOWN.type] * len(types))
        instances = (each for each in reversed(run.events) if isinstance(each, Instantiation))
        if name.instances:
            templates = next((each.arguments for each in instances if each.name == name.name), ())
    grid, block, shared = (*sizes, None)[:3]
    assert grid and block
    at = run.now(node)
    run.events.append(
        Launch(at, ir.name_of(name), callees, grid, block, shared, templates, operands)
    )
    return UNKNOWN
