"""Turns what is not C++ in a preprocessed CUDA or HIP source into calls to the runtime."""

import re
from collections.abc import Iterator

from waveport.runner.emulator.text import Edit, Text

# A comment in the assembly, by which passes.py knows a kernel.
KERNEL_MARK = "/* waveport kernel */"

_LAUNCH = re.compile(r"(?<!operator)<<\s*<")
_LAUNCH_END = re.compile(r"[(\[{]|>\s*>\s*>\s*(?=\()|;")
# Copying one of these would lose the conversion that the kernel's parameter asks for.
_UNTYPED_ARGUMENT = re.compile(r"[(,]\s*(?:(?:0|__null)\s*[,)]|\{)")
_ASSEMBLY = re.compile(
    r"\b(?:asm|__asm|__asm__)\b(?:\s|volatile|__volatile__|__volatile|inline)*\("
)
_TOKEN = re.compile(r"\w+|\S")
_SYMBOL_NAME = re.compile(r'\s*"[\w.$]+"\s*')
_NO_INSTRUCTION = re.compile(r'\s*(?:""\s*)+(?::|$)')
_STORAGE = re.compile(r"\b(?:static|extern|__waveport_shared)\b")
_ALIGNMENT = re.compile(r"\b(?:alignas|__attribute__)\s*\(")
_CLANG_VECTOR = re.compile(r"__attribute__\s*\(\(\s*_*ext_vector_type_*\s*\(([^()]*)\)\s*\)\)")
_ALIAS = re.compile(
    r"typedef\s(?P<before>.+)\s(?P<typedef>\w+)\s*|using\s+(?P<using>\w+)\s*=(?P<after>.+)"
)


def rewrite(text: Text) -> Text:
    steps = (_kernels, _launch_bounds, _shared_variables, _launches, _assembly, _clang_extensions)
    return text.edited(edit for step in steps for edit in step(text))


def _body_after(text: Text, offset: int) -> int | None:
    declaration = text.declaration_at(offset)
    return declaration.body + 1 if declaration and declaration.body else None


def _kernels(text: Text) -> Iterator[Edit]:
    for mark in re.finditer(r"\b__waveport_kernel\b", text.code):
        yield Edit(*mark.span(), " " * len("__global__"))
        if body := _body_after(text, mark.start()):
            yield Edit(body, body, f'asm("{KERNEL_MARK}");')


def _launch_bounds(text: Text) -> Iterator[Edit]:
    for mark in re.finditer(r"\b__waveport_bounds\(", text.code):
        end = text.partner(mark.end() - 1) + 1
        yield Edit(mark.start(), end, "")
        if body := _body_after(text, mark.start()):
            yield Edit(body, body, f"::waveport::require_bounds({text.flat(mark.end(), end)};")


def _shared_variables(text: Text) -> Iterator[Edit]:
    """Each becomes a static reference to memory that the runtime poisons for every block."""
    dynamic: set[tuple[int, str]] = set()
    for number, mark in enumerate(re.finditer(r"\b__waveport_shared\b", text.code)):
        start, end = _statement_around(text, mark.start())
        declaration = text.declaration_at(mark.start())
        in_function = bool(declaration and declaration.body)
        declared = _STORAGE.sub("", text.flat(start, end))
        names = _declared_names(text, start, end)
        holder = f"__waveport_shared_{number}"
        if not names:
            yield Edit(start, end, f"static {declared}")
        elif re.search(r"\bextern\b", text.code[start:end]):
            # An extern declaration may be repeated in its scope, and a reference may not.
            scope = text.scope_of(start)
            fresh = [name for name in names if (scope, name) not in dynamic]
            dynamic |= {(scope, name) for name in names}
            yield Edit(
                start, end, _dynamic_references(text, start, end, fresh, holder) if fresh else ""
            )
        else:
            references = [_static_reference(holder, name, in_function) for name in names]
            yield Edit(start, end, f"struct {holder} {{ {declared}; }}; {'; '.join(references)}")


def _static_reference(holder: str, name: str, in_function: bool) -> str:
    memory = (
        f"::waveport::static_shared(sizeof({holder}::{name}), alignof({holder}), "
        f'"{name}", {int(in_function)})'
    )
    reference = f"static auto& {name} = *(decltype({holder}::{name})*){memory}"
    claim = f"; ::waveport::claim_shared(__builtin_addressof({name}))"
    return reference + claim if in_function else reference


def _dynamic_references(text: Text, start: int, end: int, names: list[str], holder: str) -> str:
    # A typedef takes no alignment, and the runtime's memory has all that is ever asked for.
    declared, at = "", start
    while alignment := _ALIGNMENT.search(text.code, at, end):
        declared += text.flat(at, alignment.start())
        at = text.partner(alignment.end() - 1) + 1
    declared = _STORAGE.sub("", declared + text.flat(at, end))
    references = ""
    for name in names:
        declared = re.sub(rf"\b{name}(?=\s*(?:[\[,]|$))", f"{holder}_{name}", declared)
        references += f"; static auto& {name} = *({holder}_{name}*)::waveport::dynamic_shared()"
    return f"typedef {declared}{references}"


def _statement_around(text: Text, offset: int) -> tuple[int, int]:
    start = offset
    while start and text.code[start - 1] not in ";{}":
        if text.code[start - 1] == ":" and "::" not in text.code[start - 2 : start + 1]:
            break
        start -= 1
    start = offset - len(text.code[start:offset].lstrip())
    end = offset
    while end < len(text.code) and text.code[end] != ";":
        end = text.partner(end) + 1 if text.code[end] in "([{" else end + 1
    return start, end


def _declared_names(text: Text, start: int, end: int) -> list[str]:
    """None at all for a form that names nothing plainly, such as an anonymous union."""
    names, last, angles, at = [], "", 0, start
    while token := _TOKEN.search(text.code, at, end):
        word, at = token[0], token.end()
        if _ALIGNMENT.match(text.code, token.start()):
            at = text.partner(text.code.index("(", at)) + 1
        elif word in "([{":
            at = text.partner(token.start()) + 1
            last = last if word == "[" else ""
        elif word in "<>":
            angles += 1 if word == "<" else -1
        elif word == "," and not angles:
            names.append(last)
        elif word.isidentifier() and word != "__waveport_shared":
            last = word
    names.append(last)
    return names if all(names) else []


def _launches(text: Text) -> Iterator[Edit]:
    for opening in _LAUNCH.finditer(text.code):
        closing = _LAUNCH_END.search(text.code, opening.end())
        while closing and closing[0] in "([{":
            closing = _LAUNCH_END.search(text.code, text.partner(closing.start()))
        if not closing or closing[0] == ";":
            continue
        start = _callee_start(text, opening.start())
        kernel = text.flat(start, opening.start())
        end = text.partner(closing.end()) + 1
        if _UNTYPED_ARGUMENT.search(text.code, closing.end(), end):
            yield Edit(start, opening.end(), "(::waveport::Launch(")
            yield Edit(*closing.span(), f")([&]() {{ {kernel}")
            yield Edit(end, end, "; }))")
        else:
            # The arguments are worked out once, by the host.
            yield Edit(start, opening.end(), "([&](auto... __arguments) { ::waveport::Launch(")
            yield Edit(*closing.span(), f")([&]() {{ {kernel}(__arguments...); }}); }}")
            yield Edit(end, end, ")")


def _callee_start(text: Text, end: int) -> int:
    """Walks back over `scope::name<arguments>`, `(expression)` or `table[index]`."""
    code = text.code

    def skip_space(at: int) -> int:
        while at and code[at - 1].isspace():
            at -= 1
        return at

    at = skip_space(end)
    while at:
        if code[at - 1] == ")":
            return min(text.partner(at - 1), at - 1)
        if code[at - 1] == "]":
            at = skip_space(min(text.partner(at - 1), at - 1))
            continue
        if code[at - 1] == ">":
            at = skip_space(_template_start(text, at))
        while at and (code[at - 1].isalnum() or code[at - 1] == "_"):
            at -= 1
        before = skip_space(at)
        joint = next((j for j in ("::", "->", ".") if code.endswith(j, 0, before)), None)
        if not joint:
            return at
        at = before - len(joint)
        if joint == "::" and not (code[at - 1].isalnum() or code[at - 1] in "_>"):
            return at
    return at


def _template_start(text: Text, at: int) -> int:
    depth = 0
    while at:
        at -= 1
        if text.code[at] == ")":
            at = min(text.partner(at), at)
        depth += (text.code[at] == ">") - (text.code[at] == "<")
        if not depth:
            break
    return at


def _assembly(text: Text) -> Iterator[Edit]:
    for statement in _ASSEMBLY.finditer(text.code):
        end = text.partner(statement.end() - 1)
        inside = text.flat(statement.end(), end)
        declaration = text.declaration_at(statement.start())
        if not (declaration and declaration.body) and _SYMBOL_NAME.fullmatch(inside):
            continue
        if not (declaration and declaration.body) or _NO_INSTRUCTION.match(inside):
            yield Edit(statement.start(), end + 1, "")
        else:
            what = "inline assembly, such as PTX, cannot be emulated"
            yield Edit(statement.start(), end + 1, text.refusal(statement.start(), what))


def _clang_extensions(text: Text) -> Iterator[Edit]:
    for repeated in re.finditer(r"\binline(?=\s+(?:(?:static|constexpr)\s+)*inline\b)", text.code):
        yield Edit(*repeated.span(), "")
    for vector in _CLANG_VECTOR.finditer(text.code):
        start, end = _statement_around(text, vector.start())
        alias = _ALIAS.fullmatch(text.flat(start, vector.start()) + text.flat(vector.end(), end))
        # g++ would ignore the attribute and take the vector for one number. An error is safer.
        element = (alias["before"] or alias["after"]) if alias else "__ext_vector_type"
        size = f"sizeof({element}) * ({vector[1]})"
        if alias:
            name = alias["typedef"] or alias["using"]
            yield Edit(start, end, f"typedef {element} {name} __attribute__((vector_size({size})))")
        else:
            yield Edit(*vector.span(), f"__attribute__((vector_size({size})))")
