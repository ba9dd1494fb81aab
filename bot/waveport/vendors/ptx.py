"""The common scalar PTX instructions, as C++ that clang builds for AMD and the emulator runs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

WARP_LANE = "(__lane_id() & 31)"


@dataclass(frozen=True)
class Operand:
    """Of an `asm` statement, outputs first: `"=r"(x)` has the constraint `=r`."""

    constraint: str
    expression: str


def translate(template: str, operands: Sequence[Operand], lane: str = WARP_LANE) -> str | None:
    """One statement without its last semicolon, or None if any instruction is not in the table.

    `template` is the text of the string literals, with their escapes undone. The 16-bit
    floating-point types need their usual headers.
    """
    try:
        return _Translation(lane).of(template, operands)
    except (KeyError, IndexError, ValueError):
        return None


_TYPES = {
    "pred": "bool",
    **{f"{kind}8": "unsigned char" for kind in "bu"},
    **{f"{kind}16": "unsigned short" for kind in "bu"},
    **{f"{kind}32": "unsigned" for kind in "bu"},
    **{f"{kind}64": "unsigned long long" for kind in "bu"},
    "s8": "signed char",
    "s16": "short",
    "s32": "int",
    "s64": "long long",
    "f32": "float",
    "f64": "double",
    "f16": "unsigned short",
    "bf16": "unsigned short",
    "f16x2": "unsigned",
    "bf16x2": "unsigned",
}
_CONSTRAINTS = {"h": "b16", "r": "b32", "l": "b64", "f": "f32", "d": "f64", "n": "s64"}
# From bits to float, and back.
_HALVES = {
    "f16": ("__half2float(__ushort_as_half({}))", "__half_as_ushort(__float2half_rn({}))"),
    "bf16": ("__uint_as_float((unsigned){} << 16)", "__bfloat16_as_ushort(__float2bfloat16({}))"),
}

# In these a, b and c are the sources, and U the unsigned type of their width.
_OF_FLOATS = {
    "add": "{a} + {b}",
    "sub": "{a} - {b}",
    "mul": "{a} * {b}",
    "div": "{a} / {b}",
    "fma": "fma{f}({a}, {b}, {c})",
    "mad": "fma{f}({a}, {b}, {c})",
    "neg": "-{a}",
    "abs": "fabs{f}({a})",
    "min": "fmin{f}({a}, {b})",
    "max": "fmax{f}({a}, {b})",
    "rcp": "1 / {a}",
    "sqrt": "sqrt{f}({a})",
    "rsqrt": "rsqrt{f}({a})",
    "ex2": "exp2{f}({a})",
    "lg2": "log2{f}({a})",
    "sin": "sin{f}({a})",
    "cos": "cos{f}({a})",
    "tanh": "tanh{f}({a})",
    "copysign": "copysign{f}({b}, {a})",
}
_OF_INTEGERS = {
    "add": "({U}){a} + ({U}){b}",
    "sub": "({U}){a} - ({U}){b}",
    "mul.lo": "1u * ({U}){a} * ({U}){b}",
    "mad.lo": "1u * ({U}){a} * ({U}){b} + ({U}){c}",
    "mul.hi": "({W}){a} * {b} >> {bits}",
    "mad.hi": "(({W}){a} * {b} >> {bits}) + {c}",
    "div": "{a} / {b}",
    "rem": "{a} % {b}",
    "neg": "0 - ({U}){a}",
    "abs": "{a} < 0 ? 0 - ({U}){a} : {a}",
    "min": "{a} < {b} ? {a} : {b}",
    "max": "{a} < {b} ? {b} : {a}",
    "sad": "({U}){c} + ({a} < {b} ? ({U}){b} - {a} : ({U}){a} - {b})",
    "and": "{a} & {b}",
    "or": "{a} | {b}",
    "xor": "{a} ^ {b}",
    "not": "~{a}",
    "cnot": "!{a}",
    "brev": "__brevll({a}) >> (64 - {bits})",
}
_COMPARISONS = {
    "eq": "{a} == {b}",
    "ne": "{a} < {b} || {b} < {a}",
    **dict.fromkeys(("lt", "lo"), "{a} < {b}"),
    **dict.fromkeys(("le", "ls"), "{a} <= {b}"),
    **dict.fromkeys(("gt", "hi"), "{a} > {b}"),
    **dict.fromkeys(("ge", "hs"), "{a} >= {b}"),
}
_ROUNDINGS = {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}
_ATOMICS = {"add": "Add", "min": "Min", "max": "Max", "and": "And", "or": "Or", "xor": "Xor"}
_ATOMICS |= {"exch": "Exch", "inc": "Inc", "dec": "Dec", "cas": "CAS"}
_INDEXES = {"tid": "threadIdx", "ntid": "blockDim", "ctaid": "blockIdx", "nctaid": "gridDim"}
_LANE_MASKS = {
    "eq": "(1u << {})",
    "lt": "((1u << {}) - 1)",
    "le": "((2u << {}) - 1)",
    "gt": "(0 - (2u << {}))",
    "ge": "(0 - (1u << {}))",
}
_FENCES = {"cta": "__threadfence_block", "sys": "__threadfence_system"}
_FENCES |= dict.fromkeys(("gl", "gpu"), "__threadfence")
_HINTS = ("prefetch", "prefetchu", "nanosleep", "griddepcontrol")
_INEXACT = {"rn", "approx", "full", "ftz"}  # AMD's own rounding is at least as good
_OF_MEMORY = re.compile(
    r"global|weak|volatile|relaxed|acquire|release|acq_rel|cta|gpu|sys|v[248]|nc|c[agsv]|lu|w[bt]"
    r"|L[12]::(?!cache_hint)\w+"
)

_COMMENT = re.compile(r"//.*|/\*[\s\S]*?\*/")
_INSTRUCTION = re.compile(r"[\s{}]*(?:@(!?)(\S+)\s+)?(\.?[a-z][\w.:]*)\s*(.*?)\s*", re.DOTALL)
_ARGUMENT = re.compile(r"\{[^{}]*\}|[^,{\s][^,]*")
_ADDRESS = re.compile(r"\[\s*(%?\w+)\s*(?:\+\s*(-?\s*%?\w+)\s*)?\]")
_INTEGER = re.compile(r"(-?(?:0[xX][\da-fA-F]+|\d+))U?")
_SIMPLE = re.compile(r"\w+")


def _bits(kind: str) -> int:
    return 32 if kind.endswith("x2") else 1 if kind == "pred" else int(kind.lstrip("bfsu"))


def _is_float(kind: str) -> bool:
    return kind in ("f32", "f64")


def _recast(value: str, have: str, want: str) -> str:
    """The same bits as another type. An integer is cut or extended."""
    if _is_float(have) != _is_float(want):
        through = _TYPES[f"b{_bits(have if _is_float(have) else want)}"]
        if _is_float(want):
            return f"__builtin_bit_cast({_TYPES[want]}, ({through})({value}))"
        return f"({_TYPES[want]})__builtin_bit_cast({through}, ({_TYPES[have]})({value}))"
    return f"({_TYPES[want]}){value if _SIMPLE.fullmatch(value) else f'({value})'}"


@dataclass(frozen=True)
class _Register:
    name: str  # in C++
    kind: str
    is_typed: bool = True  # else it is the user's own variable, perhaps a pointer


@dataclass
class _Translation:
    lane: str
    registers: dict[str, _Register] = field(default_factory=dict)
    statements: list[str] = field(default_factory=list)
    has_carry: bool = False

    def of(self, template: str, operands: Sequence[Operand]) -> str:
        parts = _COMMENT.sub("", template.replace("%%", "%")).split(";")
        instructions = [_INSTRUCTION.fullmatch(part) for part in parts if part.strip("{} \t\r\n")]
        is_plain = len(instructions) == 1 and "{" not in template
        results = [self._bind(number, each, is_plain) for number, each in enumerate(operands)]
        for instruction in instructions:
            if instruction is None:
                raise ValueError(template)
            negated, guard, opcode, arguments = instruction.groups()
            start = len(self.statements)
            self._instruction(opcode, [each.strip() for each in _ARGUMENT.findall(arguments)])
            if guard:
                body = " ".join(f"{each};" for each in self.statements[start:])
                self.statements[start:] = [f"if ({negated}{self.read(guard, 'pred')}) {{ {body} }}"]
        statements = ["bool ptx_carry = false"] * self.has_carry + self.statements
        statements += filter(None, results)
        if len(statements) == 1 and not statements[0].endswith("}"):
            return statements[0]
        return f"do {{ {' '.join(f'{each};' for each in statements)} }} while (0)"

    def _bind(self, number: int, operand: Operand, is_plain: bool) -> str:
        """Returns what stores the result, if anything must."""
        kind, expression = _CONSTRAINTS[operand.constraint.lstrip("=+&")], operand.expression
        expression, mode = expression.strip(), operand.constraint[0]
        if is_plain and (mode == "=" or _SIMPLE.fullmatch(expression)):
            own = expression if _SIMPLE.fullmatch(expression) else f"({expression})"
            self.registers[f"%{number}"] = _Register(own, kind, is_typed=False)
            return ""
        name = f"ptx_{number}"
        value = "0" if mode == "=" else _recast(expression, kind, kind)
        self.statements.append(f"{_TYPES[kind]} {name} = {value}")
        self.registers[f"%{number}"] = _Register(name, kind)
        return _assignment(f"({expression})", kind, name) if mode in "=+" else ""

    def read(self, argument: str, kind: str) -> str:
        if register := self.registers.get(argument):
            if register.is_typed and _TYPES[register.kind] == _TYPES[kind]:
                return register.name
            is_wider = not register.is_typed and _bits(kind) > _bits(register.kind)
            own = (
                _recast(register.name, register.kind, register.kind) if is_wider else register.name
            )
            return _recast(own, register.kind, kind)
        if integer := _INTEGER.fullmatch(argument):
            return f"({_TYPES[kind]}){integer[1]}"
        if exact := re.fullmatch(r"0[fFdD]([\da-fA-F]{8}|[\da-fA-F]{16})", argument):
            return _recast(f"0x{exact[1]}", f"b{4 * len(exact[1])}", kind)
        if _is_float(kind) and argument[-1].isdigit():
            return f"({_TYPES[kind]}){float(argument)}"
        return _recast(self._special(argument), "u32", kind)

    def _special(self, name: str) -> str:
        if name == "%laneid":
            return self.lane
        if name.startswith("%lanemask_"):
            return _LANE_MASKS[name.removeprefix("%lanemask_")].format(WARP_LANE)
        index, axis = name.removeprefix("%").split(".")
        return f"{_INDEXES[index]}.{'xyz'['xyz'.index(axis)]}"

    def write(self, argument: str, kind: str, value: str) -> None:
        if argument == "_":
            return
        register = self.registers[argument]
        if _TYPES[kind] != _TYPES[register.kind]:
            value = _recast(_recast(value, kind, kind), kind, register.kind)
        if register.is_typed:
            self.statements.append(f"{register.name} = {value}")
        else:
            self.statements.append(_assignment(register.name, register.kind, value))

    def _instruction(self, opcode: str, arguments: list[str]) -> None:
        if opcode.startswith(".reg"):
            words = " ".join([opcode.removeprefix(".reg"), *arguments]).split()
            return self._declare(words[0].removeprefix("."), words[1:])
        name, *modifiers = opcode.split(".")
        if name in _HINTS:
            return None
        kinds = [each for each in modifiers if each in _TYPES]
        modifiers = [each for each in modifiers if each not in _TYPES]
        if "cc" in modifiers or name in ("addc", "subc", "madc"):
            return _with_carry(self, name, modifiers, kinds, arguments)
        return _IRREGULAR.get(name, _arithmetic)(self, name, modifiers, kinds, arguments)

    def _declare(self, kind: str, names: list[str]) -> None:
        for name in names:
            several = re.fullmatch(r"(%?\w+)<(\d\d?)>", name)
            for each in (f"{several[1]}{n}" for n in range(int(several[2]))) if several else [name]:
                register = _Register(f"ptx_{len(self.statements)}_{each.lstrip('%')}", kind)
                if not register.name.isidentifier():
                    raise ValueError(name)
                self.registers[each] = register
                self.statements.append(f"{_TYPES[kind]} {register.name} = 0")

    def address(self, argument: str, kind: str, qualifier: str = "") -> str:
        """Only a pointer has 64 bits: an address in shared memory has 32, and no meaning in C++."""
        parts = _ADDRESS.fullmatch(argument)
        if not parts or _bits(self.registers[parts[1]].kind) != 64:
            raise ValueError(argument)
        offset = f" + {self.read(parts[2].replace(' ', ''), 's64')}" if parts[2] else ""
        return f"(({qualifier}{_TYPES[kind]}*)({self.read(parts[1], 'b64')}{offset}))"


def _assignment(variable: str, kind: str, value: str) -> str:
    if kind != "b64":
        return f"{variable} = ({_TYPES[kind]})({value})"
    return f"{variable} = (__typeof__({variable}))({value})"  # it may be a pointer


def _only(modifiers: list[str], *allowed: str) -> None:
    if set(modifiers) - set(allowed):
        raise ValueError(modifiers)


def _elements(argument: str) -> list[str]:
    return [each.strip() for each in argument.strip("{}").split(",")]


def _integer_names(t: _Translation, kind: str, sources: list[str]) -> dict[str, str]:
    bits, is_signed = _bits(kind), kind[0] == "s"
    wide = ("unsigned ", "")[is_signed] + ("__int128" if bits == 64 else "long long")
    names = dict(zip("abc", (t.read(each, kind) for each in sources), strict=False))
    return names | {"U": _TYPES[f"u{max(bits, 8)}"], "W": wide, "bits": str(bits)}


def _arithmetic(
    t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]
) -> None:
    (kind,), (target, *sources) = kinds, args
    if "f" in kind:
        _only(mods, *_INEXACT, "sat")
        formula = (
            f"fmin{{f}}(fmax{{f}}({_OF_FLOATS[name]}, 0), 1)" if "sat" in mods else _OF_FLOATS[name]
        )
        return t.write(target, kind, _on_floats(formula, kind, [t.read(s, kind) for s in sources]))
    if mods == ["wide"] and name in ("mul", "mad"):
        wide = f"{kind[0]}{2 * _bits(kind)}"
        product = f"({_TYPES[wide]}){t.read(sources[0], kind)} * {t.read(sources[1], kind)}"
        return t.write(target, wide, " + ".join([product, *(t.read(s, wide) for s in sources[2:])]))
    formula = _OF_INTEGERS["cnot" if (name, kind) == ("not", "pred") else ".".join([name, *mods])]
    return t.write(target, kind, formula.format(**_integer_names(t, kind, sources)))


def _on_floats(formula: str, kind: str, values: list[str]) -> str:
    if kind.endswith("x2"):
        low = _on_floats(formula, kind[:-2], [f"(unsigned short)({each})" for each in values])
        high = _on_floats(formula, kind[:-2], [f"({each} >> 16)" for each in values])
        return f"{low} | (unsigned){high} << 16"
    if kind == "f16" and formula == _OF_FLOATS["fma"]:  # it rounds once
        return f"__half_as_ushort(__hfma({', '.join(f'__ushort_as_half({v})' for v in values)}))"
    widen, narrow = _HALVES.get(kind, ("{}", "{}"))
    names = dict(zip("abc", map(widen.format, values), strict=False))
    return narrow.format(formula.format(**names, f="" if kind == "f64" else "f"))


def _with_carry(
    t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]
) -> None:
    """The flag lasts only within one statement."""
    (kind,), takes_carry = kinds, name.endswith("c")
    if takes_carry and not t.has_carry:
        raise ValueError(name)
    names = _integer_names(t, kind, args[1:])
    if name.startswith("mad"):
        half = next((each for each in mods if each != "cc"), "")
        names["a"], names["b"] = f"({_OF_INTEGERS[f'mul.{half}'].format(**names)})", names["c"]
    sign = "-" if name.startswith("sub") else "+"
    exact = "(unsigned __int128)({U}){a} {sign} ({U}){b}".format(**names, sign=sign)
    total = f"ptx_sum{len(t.statements)}"
    t.statements.append(f"const auto {total} = {exact}{f' {sign} ptx_carry' * takes_carry}")
    t.write(args[0], kind, total)
    if "cc" in mods:
        t.statements.append(f"ptx_carry = {total} >> {_bits(kind)}")
        t.has_carry = True


def _move(t: _Translation, _: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    _only(mods, "to", "global")  # a global address is a generic one
    (kind,), (target, source) = kinds, args
    parts = _elements(target if target.startswith("{") else source)
    width = _bits(kind) // len(parts)
    if target.startswith("{"):
        for number, part in enumerate(parts):
            t.write(part, f"b{width}", f"{t.read(source, kind)} >> {number * width}")
    elif source.startswith("{"):
        placed = (
            f"({_TYPES[kind]}){t.read(p, f'b{width}')} << {n * width}" for n, p in enumerate(parts)
        )
        t.write(target, kind, " | ".join(placed))
    else:
        t.write(target, kind, t.read(source, kind))


def _shift(t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    (kind,), count = kinds, t.read(args[-1], "u32")
    value, bits = t.read(args[1], kind), _bits(kind)
    if name == "shf":
        side, mode = mods
        count = {"wrap": f"({count} & 31)", "clamp": f"({count} < 32 ? {count} : 32)"}[mode]
        pair = f"((unsigned long long){t.read(args[2], kind)} << 32 | {value})"
        shifted = {"l": f"{pair} << {count} >> 32", "r": f"{pair} >> {count}"}[side]
    else:
        beyond = f"{value} >> {bits - 1}" if kind[0] == "s" else "0"
        sign = "<<" if name == "shl" else ">>"
        shifted = f"{count} < {bits} ? {value} {sign} ({count} & {bits - 1}) : {beyond}"
    t.write(args[0], kind, shifted)


def _lookup(t: _Translation, _: str, mods: list[str], __: list[str], args: list[str]) -> None:
    _only(mods)
    target, a, b, c, table = args
    sources = [t.read(each, "b32") for each in (a, b, c)]
    known = _INTEGER.fullmatch(table)
    terms = []
    for row in range(8):
        term = " & ".join(("~", "")[row >> (2 - n) & 1] + each for n, each in enumerate(sources))
        if not known:
            terms.append(f"({t.read(table, 'b32')} & {1 << row} ? {term} : 0)")
        elif int(known[1], 0) >> row & 1:
            terms.append(f"({term})")
    t.write(target, "b32", " | ".join(terms) or "0")


def _permute(t: _Translation, _: str, mods: list[str], __: list[str], args: list[str]) -> None:
    """A selector's top bit spreads the sign of its byte, which __byte_perm leaves out."""
    _only(mods)
    low, high, selectors = (t.read(each, "b32") for each in args[1:])
    picked = f"__byte_perm({low}, {high}, {selectors} & 0x7777)"
    known = _INTEGER.fullmatch(args[3])
    if not known or int(known[1], 0) & 0x8888:
        spread = f"__byte_perm(0xff00, 0, {selectors} >> 3 & 0x1111)"
        picked = f"({picked} & ~{spread}) | (({picked} >> 7 & 0x01010101) * 0xff & {spread})"
    t.write(args[0], "b32", picked)


def _field(t: _Translation, name: str, _: list[str], kinds: list[str], args: list[str]) -> None:
    (kind,), bits = kinds, _bits(kinds[0])
    start, length = (f"({t.read(each, 'u32')} & 255)" for each in args[-2:])
    start, length = (f"({each} < {bits} ? {each} : {bits})" for each in (start, length))
    wide = ("unsigned ", "")[kind[0] == "s"] + ("__int128" if bits == 64 else "long long")
    value, ones = f"({wide}){t.read(args[1], kind)}", f"((({wide})1 << {length}) - 1)"
    if name == "bfi":
        formula = (
            f"({t.read(args[2], kind)} & ~({ones} << {start})) | ({value} & {ones}) << {start}"
        )
    elif kind[0] == "s":
        sign = f"((({wide})1 << {length}) >> 1)"
        formula = f"(({value} >> {start} & {ones}) ^ {sign}) - {sign}"
    else:
        formula = f"{value} >> {start} & {ones}"
    t.write(args[0], kind, formula)


def _count(t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    _only(mods)
    (kind,), value = kinds, t.read(args[1], kinds[0])
    if kind[0] == "s":
        value = f"({value} < 0 ? ~{value} : {value})"
    counted = {
        "popc": f"__popcll({value})",
        "clz": f"__clzll({value}) - {64 - _bits(kind)}",
        "bfind": f"63 - __clzll({value})",
    }
    t.write(args[0], "u32", counted[name])


def _dot(t: _Translation, _: str, __: list[str], kinds: list[str], args: list[str]) -> None:
    def byte(side: int, shift: int) -> str:
        return f"({_TYPES[kinds[side][0] + '8']})({t.read(args[side + 1], 'b32')} >> {shift})"

    products = (f"{byte(0, shift)} * {byte(1, shift)}" for shift in range(0, 32, 8))
    t.write(args[0], "b32", " + ".join([t.read(args[3], "b32"), *products]))


def _choose(t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    (kind,), a, b = kinds, t.read(args[1], kinds[0]), t.read(args[2], kinds[0])
    if name == "selp":
        return t.write(args[0], kind, f"{t.read(args[3], 'pred')} ? {a} : {b}")
    (comparison,) = (each for each in mods if each != "ftz")
    if "16" in kind and "f" in kind:
        raise ValueError(kind)
    return t.write(args[0], "pred", _COMPARISONS[comparison].format(a=a, b=b))


def _convert(t: _Translation, _: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    _only(mods, "rn", "ftz", "sat", *_ROUNDINGS)
    want, have = kinds
    if want.endswith("x2") and have == "f32" and "sat" not in mods:
        high, low = (_HALVES[want[:-2]][1].format(t.read(each, have)) for each in args[1:])
        return t.write(args[0], want, f"(unsigned){high} << 16 | {low}")
    if "x2" in want + have or (want in _HALVES and have == "f64"):
        raise ValueError(kinds)
    value = _HALVES.get(have, ("{}",))[0].format(t.read(args[1], have))
    for rounding in _ROUNDINGS.keys() & mods:
        value = f"{_ROUNDINGS[rounding]}((double){value})"
    if "f" in want:
        value = f"({'double' if want == 'f64' else 'float'}){value}"
        value = f"fmin(fmax((double){value}, 0.0), 1.0)" if "sat" in mods else value
        return t.write(args[0], want, _HALVES.get(want, ("", "{}"))[1].format(value))
    if "f" in have or "sat" in mods:
        bits, is_signed = _bits(want), want[0] == "s"
        least, most = -(2 ** (bits - 1)) * is_signed, 2 ** (bits - is_signed) - 1
        own = f"({_TYPES[want]})"
        clamped = (
            f"{value} >= {most}.0 ? {own}{most}ull : {value} <= {least}.0 ? {own}{least % 2**64}ull"
            f" : {own}{value}"
        )
        value = f"{value} != {value} ? 0 : {clamped}" if "f" in have else clamped
    return t.write(args[0], want, value)


def _access(t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    if not all(map(_OF_MEMORY.fullmatch, mods)):
        raise ValueError(mods)
    (kind,), (values, place) = kinds, args if name != "st" else args[::-1]
    is_volatile = not {"volatile", "relaxed", "acquire", "release", "cv"}.isdisjoint(mods)
    address, elements = t.address(place, kind, "volatile " * is_volatile), _elements(values)
    if "release" in mods:
        t.statements.append("__threadfence()")
    for number, element in enumerate(elements):
        if name == "st":
            t.statements.append(f"{address}[{number}] = {t.read(element, kind)}")
        else:
            t.write(element, kind, f"{address}[{number}]")
    if "acquire" in mods:
        t.statements.append("__threadfence()")


def _atomic(t: _Translation, name: str, mods: list[str], kinds: list[str], args: list[str]) -> None:
    (operation,) = (each for each in mods if not _OF_MEMORY.fullmatch(each))
    (kind,), (place, *values) = kinds, args[name == "atom" :]
    if _bits(kind) < 32 or "x2" in kind:
        raise ValueError(kind)
    if kind == "s64" and operation not in ("min", "max"):
        kind = "u64"
    operands = ", ".join([t.address(place, kind), *(t.read(each, kind) for each in values)])
    if {"release", "acq_rel"} & set(mods):
        t.statements.append("__threadfence()")
    call = f"atomic{_ATOMICS[operation]}({operands})"
    if name == "atom":
        t.write(args[0], kind, call)
    else:
        t.statements.append(call)
    if {"acquire", "acq_rel"} & set(mods):
        t.statements.append("__threadfence()")


def _control(t: _Translation, name: str, mods: list[str], _: list[str], args: list[str]) -> None:
    if name in ("membar", "fence"):
        _only(mods[:-1], "sc", "acq_rel")
        t.statements.append(f"{_FENCES[mods[-1]]}()")
    elif name == "trap":
        t.statements.append("__builtin_trap()")
    elif "sync" in mods and args == ["0"]:
        _only(mods, "sync", "cta", "aligned")
        t.statements.append("__syncthreads()")
    else:
        raise ValueError(name)


_IRREGULAR: dict[str, Callable[[_Translation, str, list[str], list[str], list[str]], None]] = {
    name: emit
    for names, emit in (
        ("mov cvta", _move),
        ("shl shr shf", _shift),
        ("lop3", _lookup),
        ("prmt", _permute),
        ("bfe bfi", _field),
        ("popc clz bfind", _count),
        ("dp4a", _dot),
        ("selp setp", _choose),
        ("cvt", _convert),
        ("ld ldu st", _access),
        ("atom red", _atomic),
        ("membar fence trap bar barrier", _control),
    )
    for name in names.split()
}
