"""The statements and expressions of setup.py, and of the project's modules that it imports."""

import ast
import posixpath
import re
import warnings
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial

from waveport.project.buildfiles.artifacts import Place
from waveport.project.buildfiles.disk import ROOT, Disk, absolute, in_tree
from waveport.project.buildfiles.machine import Exit, Machine
from waveport.project.buildfiles.python import extensions, operators
from waveport.project.buildfiles.python.library import Library, Named
from waveport.project.buildfiles.python.objects import (
    NOTHING,
    Dictionary,
    Either,
    Extension,
    Function,
    Imported,
    List,
    Method,
    Scope,
    Unknown,
    Value,
    alternatives,
    either,
    for_each,
    from_truth,
    is_known,
    items_of,
    text_of,
    texts_in,
    truth_of,
)
from waveport.project.buildfiles.switches import (
    Configuration,
    Vendor,
    vendor_of_switch,
    vendor_of_word,
)
from waveport.project.buildfiles.values import ALWAYS, NEVER, Item, Truth, Usual

_MOST_MODULES = 30
_RESULT = "return"  # no variable has this name
_OF_AMD = re.compile(r"(?<![a-z])(hip|rocm)")
_AMD_WORD = re.compile(rb"""(?i)["'](hip|rocm|amd)["']""")


@lru_cache(maxsize=32)
def _parsed(content: bytes) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(content)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


class _RaisedError(Exception):
    """A call inside an expression cannot return."""


class Interpreter(Machine):
    def __init__(self, disk: Disk, configuration: Configuration, script: str) -> None:
        super().__init__(disk, configuration, script)
        self.folder = posixpath.dirname(absolute(script))
        self.extensions = extensions.Extensions(self)
        self._script = script
        self._library = Library(self)
        self._modules: dict[str, Scope] = {}
        self._running: list[Function] = []

    def run(self) -> Exit | None:
        return self._read(self._script, "__main__")

    def collect(self) -> None:
        self.result.artifacts += self.extensions.artifacts()

    def join(self, first: object, second: object, usual: Usual) -> object:
        return either(first, second, usual)

    def has_amd_twin(self, name: str) -> bool:
        """Whether a switch such as WITH_CUDA has a WITH_HIP beside it."""
        content = self.disk.content(absolute(self.at.path)) or b""
        return any(name.replace("CUDA", word).encode() in content for word in ("HIP", "ROCM"))

    # Modules

    def _read(self, path: str, name: str) -> Exit | None:
        scope = self._modules[path] = Scope(path)
        scope.table.update(__name__=name, __file__=absolute(path))
        self.result.scripts.add(path)
        module = _parsed(self.disk.content(absolute(path)) or b"")
        return self._block(module.body, scope) if module else Exit.FATAL

    def _module(self, name: str, level: int, scope: Scope) -> Value:
        home = absolute("../" * level, absolute(scope.path)) if level else self.folder
        place = absolute(name.replace(".", "/"), home)
        for path in (f"{place}.py", f"{place}/__init__.py"):
            if self.disk.is_file(path):
                return Imported(path.removeprefix(f"{ROOT}/"))
        if in_tree(place) and self.disk.glob(f"{place}/*.py"):
            return Imported(f"{place}/__init__.py".removeprefix(f"{ROOT}/"))
        return Unknown("" if level else name)

    def _imported(self, path: str, name: str) -> Value:
        if path.endswith("__init__.py"):
            inner = self._module(name, 1, Scope(path))
            if isinstance(inner, Imported):
                return inner
        if path not in self._modules and len(self._modules) < _MOST_MODULES:
            with self.called(), self.for_good():
                self.until(Exit.RETURN, partial(self._read, path, path))
        scope = self._modules.get(path)
        return self._name(name, scope) if scope and name in scope.table else Unknown()

    def _import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.Import):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                self._bind(alias.asname or name, self._module(name, 0, scope), scope)
                continue
            module = self._module(node.module or "", node.level, scope)
            if alias.name == "*" and isinstance(module, Imported):
                self._imported(module.path, "__name__")
                names = self._modules[module.path].table if module.path in self._modules else ()
                for name in [each for each in names if not each.startswith("_")]:
                    self._bind(name, Imported(module.path, name), scope)
            elif isinstance(module, Imported):
                self._bind(alias.asname or alias.name, Imported(module.path, alias.name), scope)
            else:
                value = Unknown(module.name and f"{module.name}.{alias.name}")
                self._bind(alias.asname or alias.name, value, scope)

    # Statements

    def _block(self, statements: Sequence[ast.stmt], scope: Scope) -> Exit | None:
        for node in statements:
            self.spend()
            last = node.test if isinstance(node, ast.If) else node
            self.at = Place(scope.path, node.lineno, last.end_lineno or node.lineno)
            try:
                if ended := self._statement(node, scope):
                    return ended
            except _RaisedError:
                return Exit.FATAL
        return None

    def _statement(self, node: ast.stmt, scope: Scope) -> Exit | None:
        match node:
            case ast.If(test, body, otherwise):
                arms = (partial(self._block, each, scope) for each in (body, otherwise))
                truth = self._test(test, scope)
                is_ruled_out = truth.usual is False and self._has_an_arm_for_amd(node)
                return self.branch(NEVER if is_ruled_out else truth, *arms)
            case ast.For() | ast.While() | ast.Try() | ast.With():
                return self._compound(node, scope)
            case ast.Return(value):
                self._bind(_RESULT, self._value(value, scope), scope)
                return Exit.RETURN
            case ast.Raise():
                return Exit.FATAL
            case ast.Assert(test):
                return Exit.FATAL if self._test(test, scope) == NEVER else None
            case ast.Break() | ast.Continue():
                return Exit.BREAK if isinstance(node, ast.Break) else Exit.CONTINUE
        self._simple(node, scope)
        return None

    def _has_an_arm_for_amd(self, node: ast.If) -> bool:
        """In `if cuda or FORCE_CUDA: … elif hip: …`, nobody forces the first arm for AMD."""
        match node.orelse:
            case [ast.If(other)] if self.configuration is not Configuration.NVIDIA:
                first, second = (ast.unparse(each).lower() for each in (node.test, other))
                return (
                    "cuda" in first and not _OF_AMD.search(first) and bool(_OF_AMD.search(second))
                )
        return False

    def _simple(self, node: ast.stmt, scope: Scope) -> None:
        match node:
            case ast.Expr(value):
                self._value(value, scope)
            case ast.Assign(targets, value):
                result = self._value(value, scope)
                for target in targets:
                    self._store(target, result, scope)
            case ast.AnnAssign(target, _, value) if value:
                self._store(target, self._value(value, scope), scope)
            case ast.AugAssign(target, symbol, value):
                old, more = self._value(target, scope), self._value(value, scope)
                if isinstance(symbol, ast.Add) and _are_lists(old):
                    self.call(self.attribute(old, "extend"), [more], {})
                else:
                    self._store(target, self._binary(symbol, old, more), scope)
            case ast.FunctionDef(name):
                self._bind(name, Function(node, scope), scope)
            case ast.ClassDef(name):
                self._bind(name, Unknown(f"class.{name}"), scope)
            case ast.Import() | ast.ImportFrom():
                self._import(node, scope)
            case ast.Global(names):
                scope.globals.update(names)
            case ast.Match(subject, cases):
                self._cases(self._value(subject, scope), cases, scope)

    def _cases(self, subject: Value, cases: Sequence[ast.match_case], scope: Scope) -> Exit | None:
        if not cases:
            return None
        pattern, truth = cases[0].pattern, Truth(None)
        if isinstance(pattern, ast.MatchValue) and not cases[0].guard:
            truth = self._compare(ast.Eq(), subject, self._value(pattern.value, scope))
        then = partial(self._block, cases[0].body, scope)
        return self.branch(truth, then, partial(self._cases, subject, cases[1:], scope))

    def _compound(
        self, node: ast.For | ast.While | ast.Try | ast.With, scope: Scope
    ) -> Exit | None:
        if isinstance(node, ast.With):
            for each in node.items:
                if each.optional_vars:
                    self._store(each.optional_vars, Unknown(), scope)
            return self._block(node.body, scope)
        if isinstance(node, ast.Try):
            handled = node.handlers[0].body if node.handlers else [ast.Raise(lineno=node.lineno)]
            arms = (partial(self._block, b, scope) for b in (node.body + node.orelse, handled))
            return self.branch(Truth(True), *arms) or self._block(node.finalbody, scope)

        def once(item: Item[Value]) -> Exit | None:
            if isinstance(node, ast.For):
                self._store(node.target, item.value, scope)
            return self._block(node.body, scope)

        values = self._value(node.iter, scope) if isinstance(node, ast.For) else Unknown()
        return self.loop(items_of(values, self.at), once)

    def _bind(self, name: str, value: Value, scope: Scope) -> None:
        home = self._modules[scope.path] if name in scope.globals else scope
        self.assign(home.table, name, value)

    def _store(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(name):
                self.handle(texts_in(value))
                self._bind(name, value, scope)
            case ast.Tuple(parts) | ast.List(parts):
                for index, part in enumerate(parts):
                    self._store(part, for_each(operators.subscript, value, index), scope)
            case ast.Subscript(whole, key):
                index = self._value(key, scope)
                for each in alternatives(self._value(whole, scope)):
                    if isinstance(each, Dictionary) and is_known(index):
                        self.assign(each.table, index, value)
                    elif isinstance(each, List):
                        self.call(Method(each, "append"), [value], {})
            case ast.Attribute(owner, name):
                for each in alternatives(self._value(owner, scope)):
                    if isinstance(each, Extension):
                        self.assign(each.table, name, value)

    # Conditions

    def _test(self, node: ast.expr, scope: Scope) -> Truth:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return ~self._test(operand, scope)
            case ast.BoolOp(symbol, operands):
                is_and = isinstance(symbol, ast.And)
                truth = ALWAYS
                for operand in operands:
                    # A mere name is read in any case, to learn whether the script knows ROCm.
                    if truth != NEVER or not any(isinstance(n, ast.Call) for n in _walk(operand)):
                        each = self._test(operand, scope)
                        truth &= each if is_and else ~each
                return truth if is_and else ~truth
        truth = truth_of(self._value(node, scope))
        named = node.func if isinstance(node, ast.Call) else node
        name = getattr(named, "id", None) or getattr(named, "attr", "")
        if not truth.fixed and vendor_of_switch(name) in (Vendor.AMD, Vendor.OTHER):
            return self.switch(name) or truth
        return truth

    def _compare(self, symbol: ast.cmpop, left: Value, right: Value) -> Truth:
        is_negated = isinstance(symbol, ast.NotEq | ast.NotIn)
        if right == Unknown("os.environ") or right == Unknown("sys.argv"):
            found = Truth(truth_of(self._library.environment(left)).usual)
            is_switch = isinstance(left, str) and vendor_of_switch(
                left.lstrip("-").replace("-", "_")
            )
            if is_switch is Vendor.AMD:
                found = self.switch(left.lstrip("-").replace("-", "_")) or found
            return ~found if is_negated else found
        truth = operators.compare(symbol, left, right)
        words = [*texts_in(right)]
        is_choice = isinstance(symbol, ast.Eq | ast.NotEq | ast.In | ast.NotIn)
        if truth.fixed or not is_choice or not words or not all(map(vendor_of_word, words)):
            return truth
        if not _AMD_WORD.search(self.disk.content(absolute(self.at.path)) or b""):
            return truth
        chosen = ALWAYS if ALWAYS in [self.chooses(word) for word in words] else NEVER
        return ~chosen if is_negated else chosen

    # Expressions

    def _name(self, name: str, scope: Scope) -> Value:
        home: Scope | None = scope
        while home and home.table.get(name) is None:
            home = home.outer
        return for_each(self._resolved, home.table[name]) if home else Unknown(name)

    def _resolved(self, value: Value) -> Value:
        if isinstance(value, Imported) and value.name:
            with self.called():
                return self._imported(value.path, value.name)
        return (
            self._library.value(value.name) if isinstance(value, Unknown) and value.name else value
        )

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Either):
            return for_each(lambda each: self.attribute(each, name), owner)
        if isinstance(owner, Imported):
            return self._imported(owner.path, name)
        if isinstance(owner, Extension):
            return owner.table.get(name) or Unknown()
        return self._library.attribute(owner, name)

    def _binary(self, symbol: ast.operator, left: Value, right: Value) -> Value:
        result = for_each(lambda a, b: operators.binary(symbol, a, b, self.at), left, right)
        self.spend(sum(len(items_of(r)) // 16 for r in alternatives(result) if isinstance(r, List)))
        return result

    def _value(self, node: ast.expr | None, scope: Scope) -> Value:
        self.spend()
        match node:
            case ast.Constant(value):
                is_plain = isinstance(value, str | int | float)
                return value if is_plain else NOTHING if value is None else Unknown()
            case ast.Name(name):
                return self._name(name, scope)
            case ast.Attribute(owner, name):
                return self.attribute(self._value(owner, scope), name)
            case ast.Call():
                return self._call(node, scope)
            case ast.BinOp(left, symbol, right):
                return self._binary(symbol, self._value(left, scope), self._value(right, scope))
            case ast.Lambda():
                return Function(node, scope)
            case ast.Subscript(whole, key):
                owner, index = self._value(whole, scope), self._value(key, scope)
                if owner == Unknown("os.environ"):
                    return self._library.environment(index, Unknown())
                return for_each(operators.subscript, owner, index)
            case ast.NamedExpr(target, value):
                self._store(target, result := self._value(value, scope), scope)
                return result
        return NOTHING if node is None else self._choice(node, scope)

    def _choice(self, node: ast.expr, scope: Scope) -> Value:
        match node:
            case ast.IfExp(test, first, second):
                return self._conditional(self._test(test, scope), first, second, scope)
            case ast.BoolOp(symbol, [first, *rest]):
                truth = self._test(first, scope)
                last = rest[0] if len(rest) == 1 else ast.BoolOp(symbol, rest)
                if isinstance(symbol, ast.And):
                    return self._conditional(truth, last, ast.Constant(False), scope)
                is_plain = truth_of(self._value(first, scope)) == truth and truth.fixed
                kept = first if is_plain or not truth.fixed else ast.Constant(True)
                return self._conditional(truth, kept, last, scope)
            case ast.UnaryOp(ast.Not()):
                return from_truth(self._test(node, scope))
            case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):
                return -number
            case ast.Compare(left, [symbol], [right]):
                sides = self._value(left, scope), self._value(right, scope)
                return from_truth(self._compare(symbol, *sides))
        return self._container(node, scope)

    def _conditional(self, truth: Truth, first: ast.expr, second: ast.expr, scope: Scope) -> Value:
        cell: dict[str, Value] = {}

        def arm(node: ast.expr) -> Exit | None:
            try:
                value = self._value(node, scope)
            except _RaisedError:
                return Exit.FATAL
            self.handle(texts_in(value))
            self.assign(cell, "", value)
            return None

        if self.branch(truth, partial(arm, first), partial(arm, second)):
            raise _RaisedError
        return cell[""]

    def _container(self, node: ast.expr, scope: Scope) -> Value:
        match node:
            case ast.List(parts) | ast.Set(parts):
                return List.of(self._items(parts, scope))
            case ast.Tuple(parts):
                items = self._items(parts, scope)
                is_flat = all(i.usual and not isinstance(i.value, tuple) for i in items)
                return tuple(item.value for item in items) if is_flat else List.of(items)
            case ast.Dict(keys, values):
                made = Dictionary()
                for key, each in zip(keys, values, strict=True):
                    value = self._value(each, scope)
                    if key is None and isinstance(value, Dictionary):
                        made.table.update(value.table)
                    elif key and is_known(name := self._value(key, scope)):
                        made.table[name] = value
                return made
            case ast.JoinedStr(parts):
                values = [
                    self._value(
                        getattr(p, "value", p) if isinstance(p, ast.FormattedValue) else p, scope
                    )
                    for p in parts
                ]
                return for_each(
                    lambda *each: operators.bounded("".join(map(text_of, each))), *values
                )
            case (
                ast.ListComp(part, loops) | ast.SetComp(part, loops) | ast.GeneratorExp(part, loops)
            ):
                return List.of(list(self._comprehension(part, loops, Scope(scope.path, scope))))
            case ast.DictComp(key, value, loops):
                pair = ast.copy_location(ast.Tuple([key, value]), node)
                pairs = (
                    i.value for i in self._comprehension(pair, loops, Scope(scope.path, scope))
                )
                known = [each for each in pairs if isinstance(each, tuple) and is_known(each[0])]
                return Dictionary(dict(known)) if known else Unknown()
            case ast.Slice(lower, upper, None):
                ends = [self._value(end, scope) if end else None for end in (lower, upper)]
                return slice(*ends) if all(isinstance(e, int | None) for e in ends) else Unknown()
        return Unknown()

    def _items(self, parts: Sequence[ast.expr], scope: Scope) -> list[Item[Value]]:
        items = []
        for part in parts:
            at = Place(scope.path, part.lineno, part.end_lineno or part.lineno)
            if isinstance(part, ast.Starred):
                items += items_of(self._value(part.value, scope), at)
                self.spend(len(items) // 16)
            else:
                items.append(Item(self._value(part, scope), at))
        return items

    def _comprehension(
        self, part: ast.expr, loops: Sequence[ast.comprehension], scope: Scope
    ) -> Iterator[Item[Value]]:
        if not loops:
            yield Item(self._value(part, scope), self.at)
            return
        for item in items_of(self._value(loops[0].iter, scope), self.at):
            self._store(loops[0].target, item.value, scope)
            truth = self._test(ast.BoolOp(ast.And(), loops[0].ifs), scope)
            if truth == NEVER:
                self.remove(texts_in(item.value))
                continue
            for each in self._comprehension(part, loops[1:], scope):
                yield each._replace(at=item.at).only_if(truth.usual).only_if(item.usual)

    # Calls

    def _call(self, node: ast.Call, scope: Scope) -> Value:
        function = self._value(node.func, scope)
        values = [item.value for item in self._items(node.args, scope)]
        named: Named = {}
        for keyword in node.keywords:
            value = self._value(keyword.value, scope)
            named |= {keyword.arg: value} if keyword.arg else _unpacked(value)
        statement = self.at
        self.at = Place(scope.path, node.lineno, node.end_lineno or node.lineno)
        result = self.call(function, values, named)
        self.at = statement
        return result

    def call(self, function: Value, values: list[Value], named: Named) -> Value:
        self.spend()
        if isinstance(function, Either):
            return for_each(lambda each: self.call(each, values, named), function)
        if isinstance(function, Method):
            return self._library.method(function.owner, function.name, values, named)
        is_own = isinstance(function, Function)
        name = getattr(function.node if is_own else function, "name", "")
        if "hipify" in name.lower():
            self.result.hipifies = self.at
            return self._library.unknown([*values, *named.values()])
        if is_own and self._running.count(function) < 4:
            return self._run(function, values, named)
        if name in ("exit", "sys.exit"):
            raise _RaisedError
        made = self.extensions.call(name, values, named)
        return made or self._library.call(name, values, named)

    def _run(self, function: Function, values: list[Value], named: Named) -> Value:
        node, scope = function.node, Scope(function.scope.path, function.scope)
        parameters = node.args
        names = [each.arg for each in (*parameters.posonlyargs, *parameters.args)]
        defaults = [
            *zip(reversed(names), reversed(parameters.defaults), strict=False),
            *zip((each.arg for each in parameters.kwonlyargs), parameters.kw_defaults, strict=True),
        ]
        scope.table |= dict.fromkeys(names, Unknown())
        scope.table |= {name: self._value(value, function.scope) for name, value in defaults}
        if parameters.kwarg:
            rest = {name: value for name, value in named.items() if name not in scope.table}
            scope.table[parameters.kwarg.arg] = Dictionary(rest)
        if parameters.vararg:
            scope.table[parameters.vararg.arg] = tuple(values[len(names) :])
        scope.table |= dict(zip(names, values, strict=False)) | named | {_RESULT: NOTHING}
        body = node.body if isinstance(node, ast.FunctionDef) else None
        self._running.append(function)
        with self.called(scope.table):
            if body is None:
                body = [ast.Return(node.body, lineno=node.lineno, end_lineno=node.end_lineno)]  # type: ignore[arg-type]
            ended = self.until(Exit.RETURN, partial(self._block, body, scope))
        self._running.pop()
        if ended:
            raise _RaisedError
        is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in _walk(node))
        return Unknown() if is_generator else scope.table[_RESULT]


@lru_cache(maxsize=256)
def _walk(node: ast.AST) -> tuple[ast.AST, ...]:
    return tuple(ast.walk(node))


def _are_lists(value: Value) -> bool:
    return all(isinstance(each, List) for each in alternatives(value))


def _unpacked(value: Value) -> Named:
    if isinstance(value, Either):
        first, second = _unpacked(value.first), _unpacked(value.second)
        return {key: either(first.get(key), second.get(key), value.usual) for key in first | second}
    table = value.table if isinstance(value, Dictionary) else {}
    return {key: each for key, each in table.items() if each is not None}
