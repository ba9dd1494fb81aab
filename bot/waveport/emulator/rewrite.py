"""Turns what is not C++ in a preprocessed CUDA or HIP source into calls to the runtime."""

import re
from collections.abc import Iterator
from dataclasses import replace

from waveport.cpp.assembly import AsmStatement, asm_statements
from waveport.cpp.brackets import split_arguments
from waveport.cpp.declarations import Statement
from waveport.cpp.functions import Function
from waveport.cpp.text import Span
from waveport.emulator.launches import launches
from waveport.emulator.text import Splice, Text, flattened
from waveport.vendors import ptx

# A comment in the assembly, by which passes.py knows a kernel.
KERNEL_MARK = "/* waveport kernel */"
BLOCKS = "waveport_blocks"  # the section that lists the basic blocks

_WIDE_VECTOR = re.compile(
    r"\b(?:u?(?:int|long|longlong)4|float4|(?:u?long|u?longlong|double)2|double4|__u?int128\w*)\b"
    r"|\b(?:alignas|aligned|__aligned__|vector_size|ext_vector_type)\s*\((?!\s*[1248]\s*\))"
)
_SYMBOL_NAME = re.compile(r"[\w.$]+")
_STORAGE = re.compile(r"\b(?:static|extern|__waveport_shared)\b")
_ALIGNMENT = re.compile(r"\b(?:alignas|__attribute__)\s*\(")
_CLANG_VECTOR = re.compile(r"__attribute__\s*\(\(\s*_*ext_vector_type_*\s*\(([^()]*)\)\s*\)\)")
_INLINE = r"\b(?:inline|__inline|__inline__)\b"
_REPEATED_INLINE = re.compile(rf"{_INLINE}(?=[\w\s]*{_INLINE})")
_VECTOR_CALL = re.compile(
    r"\b(?:u?(?:char|short|int|long|longlong)|float|double)([234])\b\s*(?:(?!operator)(\w+)\s*)?\("
)
_TO_16_BITS = re.compile(r"(?<=\.operator )(?:__half|__\w+_bfloat16)(?=\s*\()")
_NEXT_DECLARATOR = re.compile(r"\s*,\s*\w+\s*\(")
_BODY_FOLLOWS = re.compile(r"\s*[{\w]")
_NUMBER = re.compile(r"\s*-?\.?\d[\w.+-]*\s*")
_TYPE_DEFINITION = re.compile(r"\s*((?:struct|union|class)\s+\w+)\s*\{.*\}", re.DOTALL)
_ALIAS = re.compile(
    r"typedef\s(?P<before>.+)\s(?P<typedef>\w+)\s*|using\s+(?P<using>\w+)\s*=(?P<after>.+)"
)


def rewrite(text: Text) -> Text:
    steps = (
        _kernels,
        _launch_bounds,
        _shared_variables,
        launches,
        _assembly,
        _clang_extensions,
        _vector_constructors,
        _conversions_of_torch,
    )
    return text.edited(edit for step in steps for edit in step(text))


def _body_after(text: Text, offset: int) -> int | None:
    function = text.function_at(offset)
    return function.body.start + 1 if function else None


def _kernels(text: Text) -> Iterator[Splice]:
    # In the order of the runtime's `kernel_traits`.
    traits = (
        not text.notes("without_assertions"),
        text.has_warp_barrier,
        bool(_WIDE_VECTOR.search(text.code)),
    )
    bits = sum(holds << place for place, holds in enumerate(traits))
    enter = f"::waveport_enter_kernel(__func__, {bits}, __start_{BLOCKS}, __stop_{BLOCKS});"
    for mark in re.finditer(r"\b__waveport_kernel\b", text.code):
        yield Splice(*mark.span(), " " * len("__global__"))
        if body := _body_after(text, mark.start()):
            yield Splice(body, body, f'asm("{KERNEL_MARK}");{enter}')


def _launch_bounds(text: Text) -> Iterator[Splice]:
    for mark in re.finditer(r"\b__waveport_bounds\(", text.code):
        end = text.partner(mark.end() - 1) + 1
        yield Splice(mark.start(), end, "")
        if body := _body_after(text, mark.start()):
            yield Splice(body, body, f"::waveport::require_bounds({text.flat(mark.end(), end)};")


def _shared_variables(text: Text) -> Iterator[Splice]:
    """Each becomes a static reference to memory that the runtime poisons for every block."""
    dynamic: set[tuple[int, str]] = set()
    for number, mark in enumerate(re.finditer(r"\b__waveport_shared\b", text.code)):
        start, end = _statement_around(text, mark.start())
        in_function = text.function_at(start) is not None
        declared = _STORAGE.sub("", text.flat(start, end))
        statement = Statement(text.view, Span(text.view.file, start, end), None)
        names = [each.name for each in statement.declarations if each.name and not each.enumeration]
        holder = f"__waveport_shared_{number}"
        if not names:  # as of an anonymous union
            yield Splice(start, end, f"static {declared}")
        elif re.search(r"\bextern\b", text.code[start:end]):
            # An extern declaration may be repeated in its scope, and a reference may not.
            scope = text.scope_of(start)
            fresh = [name for name in names if (scope, name) not in dynamic]
            dynamic |= {(scope, name) for name in names}
            yield Splice(
                start, end, _dynamic_references(text, start, end, fresh, holder) if fresh else ""
            )
        else:
            references = [_static_reference(holder, name, in_function) for name in names]
            types = ""
            if defined := _TYPE_DEFINITION.match(declared):  # the scope may use its name again
                types, declared = f"{defined[0]}; ", defined[1] + declared[defined.end() :]
            held = f"struct {holder} {{ {declared}; }}"
            yield Splice(start, end, f"{types}{held}; {'; '.join(references)}")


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
        declared = re.sub(rf"\b{name}(?=\s*(?:[\[,)]|$))", f"{holder}_{name}", declared)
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


def has_foreign_assembly(text: Text, function: Function) -> bool:
    """Whether it holds an instruction that the emulator cannot run."""
    statements = asm_statements(text.content, text.code, *function.body[1:])
    return any(_in_cpp(statement) is None for statement in statements)


def _in_cpp(statement: AsmStatement) -> str | None:
    if statement.template is None:
        return None
    if not statement.template.strip():
        return ""
    operands = [replace(each, expression=flattened(each.expression)) for each in statement.operands]
    return ptx.translate(statement.template, operands, lane="__lane_id()")


def _assembly(text: Text) -> Iterator[Splice]:
    for statement in asm_statements(text.content, text.code):
        start, end = statement.start, statement.end
        if not statement.operands and not text.function_at(start):
            if not _SYMBOL_NAME.fullmatch(statement.template or ""):
                yield Splice(start, end, "")
        elif (code := _in_cpp(statement)) is not None:
            yield Splice(start, end, code)
        else:
            shown = " ".join((statement.template or "").split())[:60]
            what = f"inline assembly, such as PTX, cannot be emulated: {shown}".rstrip(": ")
            yield Splice(start, end, text.refusal(start, what))


def _clang_extensions(text: Text) -> Iterator[Splice]:
    for repeated in _REPEATED_INLINE.finditer(text.code):
        yield Splice(*repeated.span(), "")
    for vector in _CLANG_VECTOR.finditer(text.code):
        start, end = _statement_around(text, vector.start())
        alias = _ALIAS.fullmatch(text.flat(start, vector.start()) + text.flat(vector.end(), end))
        # g++ would ignore the attribute and take the vector for one number. An error is safer.
        element = (alias["before"] or alias["after"]) if alias else "__ext_vector_type"
        size = f"sizeof({element}) * ({vector[1]})"
        if alias:
            name = alias["typedef"] or alias["using"]
            yield Splice(
                start, end, f"typedef {element} {name} __attribute__((vector_size({size})))"
            )
        else:
            yield Splice(*vector.span(), f"__attribute__((vector_size({size})))")


def _vector_constructors(text: Text) -> Iterator[Splice]:
    """HIP's `float2 v(1, 2)` and `float2(0)`. The types stay aggregates, as CUDA's are."""
    for first in _VECTOR_CALL.finditer(text.code):
        function = text.function_at(first.start())
        in_function = function and function.body.start < first.start()
        call: re.Match[str] | None = first
        while call:
            end, width = text.partner(call.end() - 1), int(first[1])
            if _NUMBER.fullmatch(text.code, call.end(), end):
                # From ROCm 7 on, one number sets only the first element.
                times = 1 if text.notes("since_rocm_7") else width
                repeated = f"{text.flat(call.end(), end)}," * times
                yield Splice(call.end() - 1, end + 1, f"{{{repeated}}}")
            elif (
                in_function
                and len(split_arguments(text.code, call.end(), end)) == width
                and not _BODY_FOLLOWS.match(text.code, end + 1)
            ):
                yield from (Splice(call.end() - 1, call.end(), "{"), Splice(end, end + 1, "}"))
            call = _NEXT_DECLARATOR.match(text.code, end + 1) if first[2] else None


def _conversions_of_torch(text: Text) -> Iterator[Splice]:
    """at::Half has `operator __half` only for a GPU's compiler, and a float holds it exactly."""
    return (Splice(*call.span(), "float") for call in _TO_16_BITS.finditer(text.code))
