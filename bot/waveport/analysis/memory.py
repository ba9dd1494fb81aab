"""Interprets variables, objects and pointers: declarations, loads and assignments."""

import re
from dataclasses import replace
from functools import partial, reduce
from math import prod
from typing import TYPE_CHECKING, Literal

from tree_sitter import Node

from waveport.analysis import intrinsics, ir
from waveport.analysis.events import Access, Allocation
from waveport.analysis.terms import Symbol, Term, formula
from waveport.analysis.values import (
    ONE,
    UNKNOWN,
    UNSET,
    Memory,
    Role,
    RunTimeWidth,
    Taint,
    Unset,
    Value,
    derived_from,
    join,
)
from waveport.cpp import layout
from waveport.cpp.scopes import Class, Variable
from waveport.cpp.types import UNKNOWN_TYPE, Type, builtin
from waveport.vendors.vocabulary import COLLECTIVES

if TYPE_CHECKING:
    from waveport.analysis.interpreter import Interpreter

_DEVICE_PROPERTIES = re.compile("prop", re.IGNORECASE)


def using(run: "Interpreter", node: ir.Using) -> Value:
    if node.name:
        run.frame.scope.bind(node.name, run.type(node.meaning))
    else:
        run.frame.scope.using(node.meaning)
    run.frame.types.clear()
    run.frame.values.clear()
    return UNKNOWN


def declare(run: "Interpreter", node: ir.Declare) -> Value:
    local, frame = node.local, run.frame
    of_type = run.type(local.type)
    if node.extents or "__shared__" in local.type:
        run.environment[local] = _allocate(run, node, of_type)
    elif node.initial:
        run.environment[local] = _initialised(run, node, node.initial, of_type)
    elif of_type.name == "dim3":
        run.environment[local] = dim3(run, [], node.node)
    elif of_type.is_arithmetic or of_type.pointers or local.type.isidentifier():
        is_blank = run.on_device and _has_no_constructor(run, of_type)
        unset = Unset(frame.site(node.node).span) if is_blank else None
        run.environment[local] = Value(type=of_type, term=UNSET, unset=unset)
    else:
        run.environment[local] = Value(type=of_type)
    return UNKNOWN


def _has_no_constructor(run: "Interpreter", of_type: Type) -> bool:
    """A template's unknown type is taken for a number, which is all that a shuffle takes."""
    if of_type.pointers or of_type.is_arithmetic or not of_type.is_known:
        return True
    inside = run.frame.scope.class_of(of_type)
    if not isinstance(inside, Class) or inside.constructors.found:
        return False
    return all(
        each.type.is_arithmetic and not each.declaration.value
        for each in layout.fields(inside, of_type)
    )


def _initialised(run: "Interpreter", node: ir.Declare, initial: ir.Expression, to: Type) -> Value:
    local, frame = node.local, run.frame
    is_direct = isinstance(initial, ir.Construct) and initial.type == local.type
    if is_direct and isinstance(initial, ir.Construct) and len(initial.operands) == 1:
        initial = initial if to.definition else initial.operands[0]
    value = run.value(initial)
    is_constant = "const" in local.type
    if not is_constant and "static" in local.type.split():  # an earlier call may have changed it
        value = value.widened()
    if "constexpr" in local.type or (is_constant and frame.function is None):
        run.needs_constant("a `constexpr` value", value, initial.node)
        value = value.without(RunTimeWidth)
    if "auto" in local.type and value.closure and isinstance(value.closure[0], ir.Name):
        value = value._replace(role=Role.KERNEL)
    value = run.convert(value, to, "variable", local.name, node.node, local)
    if value.number is not None and value.origin is None:
        value = run.program.named(local.name, value, frame.site(node.node).span)
    if is_constant and not value.type.is_indirect:  # it may be a template's argument
        has_tests = value.if_true or value.if_false
        frame.scope.bind(
            local.name, value._replace(if_true=(), if_false=()) if has_tests else value
        )
    return value


def _allocate(run: "Interpreter", node: ir.Declare, element: Type) -> Value:
    """A pointer to a new array, or to a shared variable."""
    local, frame = node.local, run.frame
    sizes = [run.value(extent) if extent else UNKNOWN for extent in node.extents]
    for size, extent in zip(sizes, node.extents, strict=True):
        run.needs_constant("an array bound", size, (extent or node).node)
    whole = replace(element, extents=(*(size.number for size in sizes), *element.extents))
    if "__shared__" in local.type:
        last = frame.site(node.extents[-1].node) if node.extents and node.extents[-1] else None
        shared = Memory(local.name, "shared", whole, frame.site(node.node), last)
        run.events.append(
            Allocation(
                run.now(node.node), shared, layout.size_of(frame.scope, whole), (*sizes, UNKNOWN)[0]
            )
        )
        pointer = whole if node.extents else whole.pointer_to()
        return Value(None, pointer, frozenset({Taint.FROM_SHARED}), 0, memory=shared)
    content = run.value(node.initial) if node.initial else UNKNOWN
    if "const" in local.type and content.fields:
        return content._replace(type=whole)
    cell = ir.Local(local.name, "")
    listed = tuple(item.number for _, item in content.fields if item.number is not None)
    run.environment[cell] = derived_from([content])._replace(examples=listed)
    return Value(type=whole, term=0, memory=Memory(local.name, "private", whole, cell=cell))


def dim3(run: "Interpreter", sizes: list[Value], node: Node) -> Value:
    fields = tuple(zip("xyz", [*sizes, ONE, ONE, ONE], strict=False))
    origin = run.frame.site(node).span
    return derived_from(sizes, builtin("dim3"))._replace(fields=fields, origin=origin)


def member(run: "Interpreter", node: ir.Member) -> Value:
    owner = run.value(node.owner)
    name, program, scope = node.member.name, run.program, run.frame.scope
    for known, value in owner.fields:
        if known == name:
            return value._replace(unset=owner.unset) if owner.unset else value
    if name in intrinsics.PROPERTIES and not owner.type.definition:
        called = owner.type.name or ir.name_of(node.owner)
        if name != "major" or _DEVICE_PROPERTIES.search(called):
            return intrinsics.PROPERTIES[name](run, run.frame.site(node.node).spelled)
    meaning, of_type = program.member(scope, owner.type, name)
    if isinstance(meaning, Variable) and meaning.declaration.is_static:
        return program.of_variable(meaning)
    inside = scope.class_of(owner.type) if of_type.integer_bits else None
    if isinstance(meaning, Variable) and isinstance(inside, Class):
        value = program.of_field(inside, meaning)
        if value is not UNKNOWN:
            return run.used_here(value._replace(type=of_type), node.node)
    term: Term | None = formula("." + name, owner.term)
    if isinstance(owner.term, Symbol):
        name = f"{owner.term.name}.{name}"
        term = Symbol(name, owner.term.identity)
    if of_type.pointers or (owner.memory and not of_type.is_arithmetic):
        space: Literal["global", "unknown"] = "global" if owner.memory else "unknown"
        offset = 0 if of_type.is_indirect else term
        return Value(None, of_type, owner.taint, offset, memory=Memory(name, space, of_type))
    return Value(None, of_type, owner.taint, term)


def moved(run: "Interpreter", pointer: Value, symbol: str, index: Value) -> Value:
    """`pointer + index`"""
    memory, element = pointer.memory, pointer.type.element
    offset = index.term
    if element.extents:
        count = prod(extent or 0 for extent in element.extents)
        offset = formula("*", offset, count or None)
    if memory and element.name != memory.type.name:  # it has been cast
        size_of = partial(layout.size_of, run.frame.scope)
        own = size_of(replace(memory.type, pointers=0, extents=()))
        offset = formula("/", formula("*", offset, size_of(replace(element, extents=()))), own)
    start = pointer.term if pointer.type.is_indirect else 0
    term = offset if start == 0 and symbol == "+" else formula(symbol, start, offset)
    return Value(None, pointer.type, pointer.taint | index.taint, term, memory=memory)


def _locate(run: "Interpreter", node: ir.Load) -> tuple[Value, tuple[Value, ...], Value]:
    """The base, the indexes, and a pointer to the element."""
    base = run.value(node.base)
    if Taint.FROM_SHARED in base.taint and isinstance(node.base, ir.Member) and not base.memory:
        space: Literal["unknown", "shared"] = "unknown" if base.type.pointers else "shared"
        base = base._replace(memory=Memory(node.base.member.name, space, base.type), term=0)
    address = base
    indexes = tuple(map(run.value, node.indexes))
    for position, index in enumerate(indexes):
        if position:
            row = address.type.element
            address = address._replace(type=row, memory=address.memory if row.extents else None)
        address = moved(run, address, "+", index)
    return base, indexes, address


def _record(
    run: "Interpreter",
    kind: Literal["read", "write", "address"],
    node: ir.Load,
    place: tuple[Value, tuple[Value, ...], Value],
    value: Value | None = None,
    at: Node | None = None,
) -> None:
    run.events.append(Access(run.now(at or node.node), kind, ir.name_of(node), *place, value))


def _cell(run: "Interpreter", base: Value, node: ir.Load) -> ir.Local | None:
    """The variable that holds the element, where no other thread sees it."""
    if base.memory:
        return base.memory.cell if base.memory.cell in run.environment else None
    return None if base.type.pointers else ir.variable_of(node.base)[0]


def _is_whole(run: "Interpreter", cell: ir.Local, address: Value) -> bool:
    is_variable = bool(cell.type) and address.memory is not None and address.term == 0
    return is_variable and address.type.name == run.environment[cell].type.name


def load(run: "Interpreter", node: ir.Load) -> Value:
    place = base, indexes, address = _locate(run, node)
    element = address.type.element
    if base.type.name in ("vector", "array") and not base.type.is_indirect and len(indexes) == 1:
        element = next((each for each in base.type.arguments if isinstance(each, Type)), element)
    if base.fields and len(indexes) == 1 and not base.type.definition:  # a constant table
        items = dict(base.fields)
        return items.get(str(indexes[0].number)) or reduce(join, items.values())
    if cell := _cell(run, base, node):
        content = run.environment.get(cell, UNKNOWN)
        if _is_whole(run, cell, address):
            return content
        if not element.extents:
            examples = content.examples if indexes and indexes[0].number is None else ()
            return Value(None, element, content.taint | address.taint, examples=examples)
    if element.extents:
        return address._replace(type=element)
    if base.memory or base.type.pointers:
        _record(run, "read", node, place)
    taint = address.taint | {Taint.VOLATILE_READ} if element.is_volatile else address.taint
    term = formula("[]", Symbol(ir.name_of(node)), address.term)
    return Value(None, element, taint, term)


def address_of(run: "Interpreter", node: ir.Address) -> Value:
    operand = node.operand if ir.variable_of(node.operand)[0] else ir.whole_of(node.operand)
    if isinstance(operand, ir.Load):
        place = base, _, address = _locate(run, operand)
        if base.memory and not base.memory.cell:
            _record(run, "address", operand, place)
        to = address.type.element.pointer_to() if operand is node.operand else UNKNOWN_TYPE
        return address._replace(type=to)
    value = run.value(operand)
    cell, name = ir.variable_of(operand)
    if cell:
        cell.is_exposed = True
    if value.closure or (value.memory and value.type.extents):
        return value
    pointer = value.type.pointer_to()
    memory = Memory(ir.name_of(operand), "private" if cell else "global", pointer, cell=cell)
    return Value(None, pointer, value.taint, None if name else 0, memory=memory)


def assign(run: "Interpreter", target: ir.Expression, value: Value, node: Node) -> Value:
    if isinstance(target, ir.Read):
        local = target.local
        to = run.environment.get(local, UNKNOWN).type
        value = run.environment[local] = run.convert(value, to, "variable", local.name, node, local)
    elif isinstance(target, ir.Member) and ir.variable_of(target)[0]:
        owner, name = run.value(target.owner), target.member.name
        to = run.program.member(run.frame.scope, owner.type, name)[1]
        value = run.convert(value, to, "field", name, node)
        assign(run, target.owner, with_field(owner, name, value), node)
    else:
        _store(run, target, value, node)
    return value


def with_field(owner: Value, name: str, value: Value) -> Value:
    fields = tuple((dict(owner.fields) | {name: value}).items())
    term = None if owner.term is UNSET else owner.term
    return owner._replace(fields=fields, taint=owner.taint | value.taint, term=term, unset=None)


def _store(run: "Interpreter", target: ir.Expression, value: Value, node: Node) -> None:
    whole, is_whole = ir.whole_of(target), isinstance(target, ir.Load)
    if not isinstance(whole, ir.Load):  # a global variable, or what a call refers to
        whole = ir.Load(whole.node, whole, [])
    place = base, _, address = _locate(run, whole)
    element = address.type.element if is_whole else UNKNOWN_TYPE
    cell = _cell(run, base, whole)
    is_in_own_array = cell and base.memory and not cell.type
    run.convert(value, element, "element" if is_in_own_array else "field", ir.name_of(whole), node)
    if cell is None:
        _record(run, "write", whole, place, value, node)
    elif is_whole and _is_whole(run, cell, address):
        assign(run, ir.Read(node, cell), value, node)
    else:
        content = run.environment.get(cell, UNKNOWN)
        kept = content if base.memory is None and content.fields else content.widened()
        run.environment[cell] = kept._replace(taint=content.taint | value.taint)


def changed_arguments(
    run: "Interpreter", name: str, arguments: list[ir.Expression]
) -> list[ir.Expression]:
    """The variables that a function which we do not read may set, through a reference."""
    positions, changed = run.program.references_of(name), []
    for position, argument in enumerate(arguments):
        local = ir.variable_of(argument)[0]
        held = run.environment.get(local) if local else None
        # Whatever takes a variable that is not set may be a macro.
        if held and (position in positions or (held.unset and name not in COLLECTIVES)):
            changed.append(argument)
    return changed


def forget(run: "Interpreter", pointer: Value, *marks: Taint) -> None:
    """What a function that we did not read may have done with a variable's address."""
    if pointer.memory and (cell := pointer.memory.cell) in run.environment and cell:
        run.environment[cell] = run.environment[cell].widened().tainted(*marks)
