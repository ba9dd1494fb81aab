"""Lowers a syntax tree to the IR."""

from collections import Counter
from collections.abc import Callable, Iterable

from tree_sitter import Node

from waveport.analysis import ir
from waveport.analysis.ir import Expression, Local
from waveport.analysis.values import literal
from waveport.cpp.nodes import child, last_name
from waveport.cpp.syntax import Fragment

_CASTS = frozenset({"static_cast", "reinterpret_cast", "const_cast"})
_SPELLED_OUT = {"and": "&&", "or": "||", "not": "!", "bitand": "&", "bitor": "|", "xor": "^"}
_BLOCKS = frozenset(
    {"compound_statement", "else_clause", "attributed_statement", "translation_unit"}
    | {"labeled_statement", "try_statement"}
)
_LOOPS = ("for_statement", "while_statement", "do_statement", "for_range_loop")
_CONSTANTS = ("number_literal", "true", "false", "string_literal", "char_literal", "null")
_CLASSES = ("struct_specifier", "class_specifier")
_IGNORED = (*_CLASSES, "concatenated_string")

Statements = list[Expression]


def lower(
    fragment: Fragment,
    parameters: Iterable[tuple[str, str]] = (),
    is_field: Callable[[str], bool] | None = None,
    is_idle: Callable[[str], bool] | None = None,
) -> ir.Body:
    """`parameters` are names with their types. Idle statements are left out."""
    lowering = _Lowering(fragment.source, is_field, is_idle)
    listed = [lowering.add(Local(name, type_text)) for name, type_text in parameters]
    return ir.Body(lowering.block(fragment.root), listed, lowering.this, lowering.locals)


class _Lowering:
    def __init__(
        self,
        source: str,
        is_field: Callable[[str], bool] | None,
        is_idle: Callable[[str], bool] | None,
    ) -> None:
        self.this = Local("this", "auto")
        self.locals = [self.this]
        self._source, self._is_field, self._is_idle = source, is_field, is_idle
        self._visible: dict[str, Local] = {}
        self._in_memory: set[Local] = set()  # references and shared scalars, kept as pointers
        self._writes: list[ir.Assign | ir.Address] = []

    def text(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte]

    def add(self, local: Local) -> Local:
        self._visible[local.name] = local
        self.locals.append(local)
        return local

    # Statements

    def block(self, node: Node | None) -> Statements:
        statements: Statements = []
        if node is not None:
            self._scoped(self._statement, node, statements)
        return statements

    def _scoped(
        self, lower: Callable[[Node, Statements], None], node: Node, out: Statements
    ) -> None:
        outer, self._visible = self._visible, dict(self._visible)
        lower(node, out)
        self._visible = outer

    def _sequence(self, node: Node, out: Statements) -> None:
        for part in node.named_children:
            self._statement(part, out)

    def _statement(self, node: Node, out: Statements) -> None:
        kind = node.type
        if kind == "expression_statement":
            if not (self._is_idle and self._is_idle(self.text(node))):
                out += map(self.expression, node.named_children)
        elif kind == "declaration":
            self._declaration(node, out)
        elif kind in _BLOCKS:
            self._scoped(self._sequence, node, out)
        elif kind == "if_statement":
            self._scoped(self._if, node, out)
        elif kind in _LOOPS:
            self._scoped(self._loop, node, out)
        elif kind == "switch_statement":
            self._scoped(self._switch, node, out)
        elif kind in ("return_statement", "throw_statement"):
            value = next(map(self.expression, node.named_children), None)
            out.append(ir.Exit(node, "return" if kind[0] == "r" else "throw", value))
        elif kind in ("break_statement", "continue_statement"):
            out.append(ir.Exit(node, "break" if kind[0] == "b" else "continue", None))
        elif kind in ("alias_declaration", "type_definition"):
            name = self.text(child(node, "name" if kind[0] == "a" else "declarator"))
            meaning = self.text(child(node, "type")) + "*" * name.count("*")
            out += *self._instances(child(node, "type")), ir.Using(node, last_name(name), meaning)
        elif kind == "namespace_alias_definition":
            name, *_, meaning = map(self.text, node.named_children)
            out.append(ir.Using(node, name, meaning))
        elif kind == "enum_specifier":
            self._enumerators(node, out)
        elif kind in _CLASSES and node.child_by_field_name("body"):  # it hides a namesake
            out.append(ir.Using(node, self.text(child(node, "name")), "auto"))
        elif kind == "using_declaration":
            out.append(ir.Using(node, "", self.text(node).removeprefix("using").strip("; \t\r\n")))
        elif kind == "static_assert_declaration":
            callee = ir.Name(node, "static_assert", "static_assert", [])
            out.append(ir.Call(node, callee, [self.expression(child(node, "condition"))]))
        else:
            out.append(self.expression(node))

    def _enumerators(self, node: Node, out: Statements) -> None:
        if node.children[1].type in ("class", "struct"):
            return
        following: Expression = _constant(node, "0")
        for each in child(node, "body").named_children:
            if each.type == "enumerator":
                stated = each.child_by_field_name("value")
                value = self.expression(stated) if stated else following
                local = self.add(Local(self.text(child(each, "name")), "constexpr auto"))
                out.append(ir.Declare(each, local, [], value))
                following = ir.Binary(each, "+", ir.Read(each, local), _constant(each, "1"))

    def _condition(self, node: Node, out: Statements) -> Expression:
        """What `if (int x = f(); x)` declares goes to `out`."""
        if node.type != "condition_clause":
            return self.expression(node)
        if first := node.child_by_field_name("initializer"):
            self._sequence(first, out)
        return self.expression(child(node, "value"))

    def _changes_since(self, first: int) -> list[Expression]:
        return [w.target if isinstance(w, ir.Assign) else w.operand for w in self._writes[first:]]

    def _if(self, node: Node, out: Statements) -> None:
        condition, first = self._condition(child(node, "condition"), out), len(self._writes)
        arms = child(node, "consequence"), node.child_by_field_name("alternative")
        then, otherwise = map(self.block, arms)
        fixed = node.children[1].type == "constexpr"
        out.append(ir.If(node, condition, then, otherwise, arms, fixed, self._changes_since(first)))

    def _switch(self, node: Node, out: Statements) -> None:
        subject = self._condition(child(node, "condition"), out)
        cases: Statements = []
        reached: Expression | None = None  # by falling through
        for case in child(node, "body").named_children:
            label, body = case.child_by_field_name("value"), Statements()
            test: Expression = ir.Opaque(case, [])
            if label:
                test = ir.Binary(label, "==", subject, self.expression(label))
            test = ir.Binary(case, "||", reached, test) if reached else test
            for part in case.named_children if case.type == "case_statement" else [case]:
                if part != label:
                    self._statement(part, body)
            reached = None if body and isinstance(body[-1], ir.Exit) else test
            cases += [ir.If(case, test, body, [])] if body else []
        out.append(ir.Loop(node, _constant(node, "false"), cases, tests_first=False))

    def _loop(self, node: Node, out: Statements) -> None:
        field = node.child_by_field_name
        if start := field("initializer"):
            self._statement(start, out)
        first = len(self._writes)
        loop = ir.Loop(node, None, [], start=start, tests_first=node.type != "do_statement")
        if start and out and isinstance(out[-1], ir.Declare):
            loop.first_value = out[-1].initial
        if items := field("right"):
            element = ir.Load(items, self.expression(items), [ir.Opaque(items, [])])
            name = last_name(self.text(child(node, "declarator")))
            item = self.add(Local(name, self.text(child(node, "type"))))
            loop.condition, loop.body = ir.Opaque(node, []), [ir.Declare(items, item, [], element)]
        elif condition := field("condition"):
            loop.condition = self._condition(condition, out)
        loop.body += self.block(child(node, "body"))
        if update := field("update"):
            loop.update = _comma_separated(self.expression(update))
        loop.changes = self._changes_since(first)
        _find_steps(loop, [write for write in self._writes[first:] if isinstance(write, ir.Assign)])
        out.append(loop)

    def _declaration(self, node: Node, out: Statements) -> None:
        declarators = node.children_by_field_name("declarator")
        if not declarators:
            return
        type_node = child(node, "type")
        type_text = self._source[node.start_byte : declarators[0].start_byte].strip()
        out += self._instances(type_node) if "<" in type_text else ()
        for declarator in declarators:
            local, extents = self._declarator(declarator, type_text)
            local.type_node = type_node if len(declarators) == 1 else None
            initial = self._initial(declarator, "" if extents else local.type)
            if local.type.endswith("&") and isinstance(initial, ir.Read):
                self._visible[local.name], initial.local.is_exposed = initial.local, True
                continue
            if local.type.endswith("&") and initial and isinstance(ir.whole_of(initial), ir.Load):
                local.type, initial = (
                    local.type.rstrip("&") + "*",
                    ir.Address(initial.node, initial),
                )
                self._in_memory.add(local)
            elif "__shared__" in type_text and not extents:
                self._in_memory.add(local)
            out.append(ir.Declare(declarator, self.add(local), extents, initial))

    def _declarator(self, node: Node, type_text: str) -> tuple[Local, list[Expression | None]]:
        extents: list[Expression | None] = []
        while (kind := node.type) != "identifier" and node.named_child_count:
            if kind == "array_declarator":
                size = node.child_by_field_name("size")
                extents.insert(0, self.expression(size) if size else None)
            elif kind in ("pointer_declarator", "reference_declarator"):
                type_text += "*" if kind[0] == "p" else "&"
            node = node.child_by_field_name("declarator") or node.named_children[-1]
        return Local(self.text(node), type_text), extents

    def _initial(self, declarator: Node, type_text: str) -> Expression | None:
        source = declarator.child_by_field_name("value")
        if declarator.type == "function_declarator":  # `dim3 block(N)` reads as a prototype
            source = child(declarator, "parameters")
        elif source is None or source.type not in ("argument_list", "initializer_list"):
            return self.expression(source) if source else None
        return ir.Construct(declarator, type_text, list(map(self._operand, source.named_children)))

    # Expressions

    def expression(self, node: Node) -> Expression:
        return _EXPRESSIONS.get(node.type, _Lowering._other)(self, node)

    def _other(self, node: Node) -> Expression:
        """Statements that a `catch`, a macro or a syntax error left here may or may not run."""
        if node.type.endswith(("statement", "declaration", "definition", "clause", "ERROR")):
            parts: Statements = []
            self._sequence(node, parts)
            return ir.If(node, ir.Opaque(node, []), parts, [])
        return ir.Opaque(node, list(map(self.expression, node.named_children)))

    def _identifier(self, node: Node) -> Expression:
        name = self._source[node.start_byte : node.end_byte]
        if local := self._visible.get(name):
            read = ir.Read(node, local)
            return ir.Load(node, read, []) if local in self._in_memory else read
        if self._is_field and self._is_field(name):
            return ir.Member(node, ir.Read(node, self.this), ir.Name(node, name, name, []))
        return ir.Name(node, name, name, [])

    def _name(self, node: Node) -> ir.Name:
        text = self.text(node)
        return ir.Name(node, text, last_name(text), self._instances(node) if "<" in text else [])

    def _instances(self, node: Node) -> list[ir.Instance]:
        found: list[ir.Instance] = []
        for part in node.named_children:
            if part.type != "template_argument_list":
                found += self._instances(part) if "<" in self.text(part) else ()
            # With a space before it, the `<` may be a comparison that the grammar misread.
            elif self._source[part.start_byte - 1] != " " or node.type == "template_type":
                arguments = list(map(self._operand, part.named_children))
                found.append(ir.Instance(node, last_name(self.text(node)), arguments))
        return found

    def _operand(self, node: Node) -> Expression:
        """Where a type may stand, the grammar takes a bare name, and `ns::f()`, for one."""
        if node.type not in ("type_descriptor", "parameter_declaration"):
            return self.expression(node)
        text = self.text(node)
        if text.endswith("()"):
            return ir.Call(node, self._name(child(node, "type")), [])
        return self._identifier(node) if text.isidentifier() else self._name(node)

    def _member(self, node: Node) -> Expression:
        owner_node, member = child(node, "argument"), self._name(child(node, "field"))
        owner_text = self.text(owner_node)
        if owner_text in ir.INDEX_VARIABLES and owner_text not in self._visible:
            spelling = f"{owner_text}.{member.name}"
            return ir.Name(node, spelling, spelling, [])
        if owner_text == "this":
            return ir.Member(node, ir.Read(owner_node, self.this), member)
        owner = self.expression(owner_node)
        points = node.children[1].type == "->"
        return ir.Member(node, ir.Load(owner_node, owner, []) if points else owner, member)

    def _subscript(self, node: Node) -> Expression:
        base = self.expression(child(node, "argument"))
        listed = child(node, "indices").named_children
        index = self.expression(listed[-1]) if listed else ir.Opaque(node, [])
        if isinstance(base, ir.Load) and base.indexes:
            return ir.Load(node, base.base, [*base.indexes, index])
        return ir.Load(node, base, [index])

    def _unary(self, node: Node) -> Expression:
        symbol, operand = node.children[0].type, self.expression(child(node, "argument"))
        if symbol == "&":
            self._writes.append(address := ir.Address(node, operand))
            return address
        if symbol == "*":
            return ir.Load(node, operand, [])
        return ir.Unary(node, _SPELLED_OUT.get(symbol, symbol), operand)

    def _binary(self, node: Node) -> Expression:
        parts = node.children
        if len(parts) != 3:
            return self._other(node)
        symbol = _SPELLED_OUT.get(parts[1].type, parts[1].type)
        return ir.Binary(node, symbol, self.expression(parts[0]), self.expression(parts[2]))

    def _assignment(self, node: Node) -> Expression:
        value = self.expression(child(node, "right"))
        return self._write(node, child(node, "left"), child(node, "operator").type[:-1], value)

    def _update(self, node: Node) -> Expression:
        operator, one = child(node, "operator"), _constant(node, "1")
        write = self._write(node, child(node, "argument"), operator.type[0], one)
        is_statement = node.parent is None or node.parent.type.endswith("statement")
        if is_statement or operator.start_byte == node.start_byte:
            return write
        return ir.Binary(node, "-" if operator.type == "++" else "+", write, one)  # the old value

    def _write(self, node: Node, left: Node, symbol: str, value: Expression) -> Expression:
        first, target = len(self._writes), self.expression(left)
        old = target if len(self._writes) == first else ir.Opaque(left, [])  # its effects run once
        write = ir.Assign(node, target, ir.Binary(node, symbol, old, value) if symbol else value)
        self._writes.append(write)
        return write

    def _assembly(self, node: Node) -> Expression:
        """As a call of `asm` with its inputs, whose result goes to each output."""
        inputs, outputs = (
            [child(operand, "value") for operand in listed.named_children] if listed else []
            for listed in map(node.child_by_field_name, ("input_operands", "output_operands"))
        )
        call = ir.Call(node, ir.Name(node, "asm", "asm", []), list(map(self.expression, inputs)))
        unknown = ir.Opaque(node, [])
        return ir.Opaque(node, [call, *(self._write(node, each, "", unknown) for each in outputs)])

    def _choice(self, node: Node) -> Expression:
        fields = ("condition", "consequence", "alternative")
        return ir.Choice(node, *(self.expression(child(node, field)) for field in fields))

    def _cast(self, node: Node) -> Expression:
        operand = child(node, "value")
        listed = operand.named_children if operand.type == "initializer_list" else [operand]
        return _cast(node, self.text(child(node, "type")), [*map(self.expression, listed)])

    def _list(self, node: Node) -> Expression:
        return ir.Construct(node, "", list(map(self.expression, node.named_children)))

    def _sizeof(self, node: Node) -> Expression:
        text = self.text(node.named_children[-1]).strip("() ") if node.named_child_count else ""
        if text in self._visible:
            self._visible[text].is_exposed = True
        return ir.SizeOf(
            node, ir.Read(node, self._visible[text]) if text in self._visible else text
        )

    def _argument(self, node: Node) -> Expression:
        argument = self.expression(node)
        argument.node = node  # with its brackets, as an edit may add an argument after it
        return argument

    def _call(self, node: Node) -> Expression:
        parts = node.children
        callee = self.expression(parts[0])
        arguments = list(map(self._argument, child(node, "arguments").named_children))
        if len(parts) > 2 and parts[1].type == "kernel_call_syntax":
            return ir.Call(
                node, callee, arguments, [*map(self.expression, parts[1].named_children)]
            )
        if isinstance(callee, ir.Name) and arguments:
            text = callee.spelling
            if callee.name in _CASTS:
                return _cast(node, text[text.find("<") + 1 : text.rfind(">")], arguments)
            if callee.name == "HIP_KERNEL_NAME":
                return arguments[0]
        return ir.Call(node, callee, arguments)

    def _lambda(self, node: Node) -> Expression:
        outer, self._visible = self._visible, dict(self._visible)
        head = node.child_by_field_name("declarator")
        listed = head.child_by_field_name("parameters") if head else None
        parameters = []
        for parameter in listed.named_children if listed else ():
            declarator = parameter.child_by_field_name("declarator") or parameter
            type_text = self._source[parameter.start_byte : declarator.start_byte]
            parameters.append(self.add(self._declarator(declarator, type_text)[0]))
        returns = self.text(head).partition("->")[2].strip() if head else ""
        body = self.block(child(node, "body"))
        self._visible = outer
        by_reference = self.text(node).lstrip("[ \t\r\n").startswith("&")
        is_marked = "__device__" in self._source[node.start_byte : child(node, "body").start_byte]
        return ir.Lambda(node, parameters, returns or "auto", body, is_marked or not by_reference)

    def _parenthesised(self, node: Node) -> Expression:
        parts = node.named_children
        return self.expression(parts[0]) if len(parts) == 1 else self._other(node)


def _cast(node: Node, type_text: str, operands: list[Expression]) -> Expression:
    """A cast to a reference is one of the address."""
    if len(operands) != 1 or not type_text.rstrip().endswith("&") or type_text.endswith("&&"):
        return ir.Construct(node, type_text, operands)
    pointer = ir.Construct(node, type_text.rstrip("& ") + "*", [ir.Address(node, operands[0])])
    return ir.Load(node, pointer, [])


def _constant(node: Node, text: str) -> ir.Constant:
    return ir.Constant(node, text, literal(text).number)


_EXPRESSIONS: dict[str, Callable[[_Lowering, Node], Expression]] = {
    "identifier": _Lowering._identifier,
    "field_expression": _Lowering._member,
    "subscript_expression": _Lowering._subscript,
    "assignment_expression": _Lowering._assignment,
    "update_expression": _Lowering._update,
    "gnu_asm_expression": _Lowering._assembly,
    "conditional_expression": _Lowering._choice,
    "initializer_list": _Lowering._list,
    "sizeof_expression": _Lowering._sizeof,
    "call_expression": _Lowering._call,
    "lambda_expression": _Lowering._lambda,
    "parenthesized_expression": _Lowering._parenthesised,
    **dict.fromkeys(
        ("qualified_identifier", "template_function", "primitive_type"), _Lowering._name
    ),
    **dict.fromkeys(("unary_expression", "pointer_expression"), _Lowering._unary),
    **dict.fromkeys(("binary_expression", "comma_expression"), _Lowering._binary),
    **dict.fromkeys(("cast_expression", "compound_literal_expression"), _Lowering._cast),
    **dict.fromkeys(_CONSTANTS, lambda lowering, node: _constant(node, lowering.text(node))),
    **dict.fromkeys(_IGNORED, lambda _, node: ir.Opaque(node, [])),
}


def _comma_separated(expression: Expression) -> Statements:
    if not isinstance(expression, ir.Binary):
        return [expression]
    rest = _comma_separated(expression.right) if expression.symbol == "," else []
    return [*_comma_separated(expression.left), *rest]


def _find_steps(loop: ir.Loop, assignments: list[ir.Assign]) -> None:
    times = Counter(ir.variable_of(target)[0] for target in loop.changes)
    for local in filter(None, times):
        local.is_carried = True
    counters = loop.update or loop.body[-1:]
    for assignment in assignments:
        target, value = assignment.target, assignment.value
        loop.accumulates |= assignment not in counters and _builds_on(value, target)
        is_step = isinstance(value, ir.Binary) and _is_same(value.left, target)
        if is_step and isinstance(target, ir.Read) and times[target.local] == 1:
            assert isinstance(value, ir.Binary)
            loop.steps[target.local] = value


def _is_same(one: Expression, other: Expression) -> bool:
    if isinstance(one, ir.Read) and isinstance(other, ir.Read):
        return one.local is other.local
    return one is other


def _builds_on(value: Expression, target: Expression) -> bool:
    if isinstance(value, ir.Binary):
        return _builds_on(value.left, target) or _builds_on(value.right, target)
    if isinstance(value, ir.Call):
        return any(_builds_on(argument, target) for argument in value.arguments)
    return _is_same(value, target)
