"""Drafts a `[[check]]` from a kernel's signature and its launch site, and marks each guess."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from waveport.runner.kernels.dtypes import DTYPES
from waveport.source.outline import FunctionSpan, Outline, closing, split_arguments

_LENGTH, _EXTENT = 1024, 64  # of the only size, and of each of several
_WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
_QUALIFIERS = re.compile(r"\b(?:const|volatile|__restrict(?:__)?|__grid_constant__)\b|std::|&")
_DTYPE_OF = {spelling: name for name, dtype in DTYPES.items() for spelling in dtype.spellings} | {
    "half": "float16",
    "nv_bfloat16": "bfloat16",
    "short": "int16",
    "int": "int32",
    "long": "int64",
    "signed char": "int8",
    "unsigned char": "uint8",
    "unsigned short": "uint16",
    "unsigned": "uint32",
    "unsigned int": "uint32",
    "unsigned long": "uint64",
    "size_t": "uint64",
}


@dataclass(frozen=True)
class _Parameter:
    name: str
    type: str
    pointer: bool
    const: bool


@dataclass
class _Draft:
    code: str  # the whole file
    body: str
    parameters: list[_Parameter]
    types: list[str] = field(default_factory=list)  # the template's type parameters
    guesses: list[str] = field(default_factory=list)  # in the launch line

    @property
    def scalars(self) -> list[_Parameter]:
        return [each for each in self.parameters if not each.pointer]

    @property
    def sizes(self) -> list[str]:
        return [each.name for each in self.scalars if _is_whole(each.type)]


def kernels_in(outline: Outline) -> list[FunctionSpan]:
    return list({f.name: f for f in outline.functions if f.kind == "kernel"}.values())


def draft_check(outline: Outline, kernel: FunctionSpan, source: str, include: list[str]) -> str:
    """The table, as TOML."""
    text = "\n".join(outline.code.split("\n")[kernel.line - 1 : kernel.end_line])
    named = re.search(rf"\b{re.escape(kernel.name)}\s*(?:<[^()]*>\s*)?\(", text)
    opening = named.end() - 1 if named else text.find("(")
    end = closing(text, opening)
    declared = [part for part in _parts(text[opening + 1 : end - 1]) if part != "void"]
    draft = _Draft(outline.code, text[end:], [_parameter(*each) for each in enumerate(declared)])
    template = _template_arguments(draft, text[:opening])
    configuration = _configuration(draft, kernel.name)
    arguments = ", ".join(each.name for each in draft.parameters)
    launch = f"{kernel.name}{template}<<<{configuration}>>>({arguments})"

    size = _LENGTH if len(draft.sizes) <= 1 else _EXTENT
    case = ", ".join(
        f"{each.name} = {size if _is_whole(each.type) else 1 if each.type == 'bool' else 1.0}"
        for each in draft.scalars
    )
    lines = [
        "[[check]]",
        f"name = {_quoted(kernel.name)}",
        f"source = {_quoted(source)}",
        *[f"include = [{', '.join(map(_quoted, include))}]"] * bool(include),
        f"launch = {_quoted(launch)}{_guess(draft.guesses)}",
        "# With no reference, the kernel at wave 64 is compared with itself at wave 32.",
        f"# reference = {_quoted(f'reference.py:{kernel.name}')}",
        *[f"cases = [{{ {case} }}]{_guess(['the values'])}"] * bool(case),
        *_arguments(draft),
    ]
    return "\n".join(lines) + "\n"


def _parameter(position: int, declaration: str) -> _Parameter:
    declaration = declaration.partition("=")[0]
    words = _QUALIFIERS.sub(" ", re.sub(r"\[.*\]|\*", " ", declaration)).split()
    name = words.pop() if len(words) > 1 and words[-1].isidentifier() else f"unnamed{position}"
    const = re.search(r"\bconst\b", declaration.partition("*")[0])
    return _Parameter(name, " ".join(words), bool({"*", "["} & set(declaration)), bool(const))


def _template_arguments(draft: _Draft, head: str) -> str:
    template = re.search(r"\btemplate\s*<(.*)>[^<>]*__global__", head, re.DOTALL)
    values = []
    for part in _parts(template[1]) if template else ():
        declaration, _, default = part.partition("=")
        kind, *_, name = [*declaration.split(), ""][: max(2, len(declaration.split()))]
        if kind in ("typename", "class"):
            draft.types.append(name)
            values.append("float")
        else:
            values.append(default.strip() or ("false" if kind == "bool" else "256"))
    if values:
        draft.guesses.append("the template's arguments")
    return f"<{', '.join(values)}>" if values else ""


def _configuration(draft: _Draft, kernel: str) -> str:
    """Grid, block and shared memory of the launch site, in terms of the kernel's own parameters."""
    code = draft.code
    site = re.search(rf"\b{re.escape(kernel)}\b[^;{{}}()]*?<<<([^;]*?)>>>\s*\(", code)
    if site:
        given = _parts(code[site.end() : closing(code, site.end() - 1) - 1])
        renamed = {
            argument: each.name
            for argument, each in zip(given, draft.parameters, strict=False)
            if not each.pointer
        }
        parts = [_resolved(part, code[: site.start()], renamed) for part in _parts(site[1])[:3]]
        if all(parts):
            return ", ".join(filter(None, parts))
    draft.guesses.append("the grid and the block")
    if not draft.sizes:
        return "1, 256"
    by_thread = re.search(r"blockIdx\.x\s*\*\s*blockDim|blockDim\.x\s*\*\s*blockIdx", draft.body)
    grid = f"({draft.sizes[0]} + 255) / 256" if by_thread else draft.sizes[0]
    return f"{grid}, 256" + ", 16384" * ("extern __shared__" in draft.body)


def _resolved(expression: str, before: str, renamed: dict[str, str], depth: int = 0) -> str | None:
    """With the launcher's local variables written out. None if one of them has no known value."""
    scope = _open_block(before)
    pieces, position = [], 0
    for word in _WORD.finditer(expression):
        name, replacement = word[0], renamed.get(word[0])
        local = list(re.finditer(rf"(\w+)\s+{name}\s*(?:=([^;]+)|[({{]([^;]*)[)}}])\s*;", scope))
        if replacement is None and local:
            kind, assigned, constructed = local[-1].groups()
            inner = (assigned or constructed).strip()
            value = _resolved(inner, before, renamed, depth + 1) if depth < 5 else None
            if value is None:
                return None
            whole = value.isalnum() or expression == name
            replacement = value if whole else f"({value})"
            if kind == "dim3" and constructed:
                replacement = f"dim3({value})"
        elif replacement is None and re.search(rf"\w[\s*&]+{name}\s*[,);]", scope):
            return None  # a parameter of the launcher that the kernel does not get
        pieces += expression[position : word.start()], replacement or name
        position = word.end()
    return " ".join("".join([*pieces, expression[position:]]).split())


def _open_block(before: str) -> str:
    """The function that `before` ends in, from its head on."""
    return before[max(before.rfind("\n}"), 0) :][-20_000:]


def _arguments(draft: _Draft) -> Iterator[str]:
    pointers = [each for each in draft.parameters if each.pointer]
    writable = [each.name for each in pointers if not each.const]
    written = [name for name in writable if _is_written(name, draft.body)]
    outputs: Collection[str] = written or writable
    shape = ", ".join(map(_quoted, draft.sizes[:3])) or str(_LENGTH)
    for each in pointers:
        guesses = ["the shape"]
        spelled = "float" if each.type in draft.types else each.type
        vector = re.fullmatch(r"(\w+?)([234])", spelled) if spelled not in _DTYPE_OF else None
        dtype = _DTYPE_OF.get(vector[1] if vector else spelled)
        keys = [f"dtype = {_quoted(dtype or 'float32')}"]
        keys.append(f"shape = [{shape}{f', {vector[2]}' if vector else ''}]")
        if spelled not in _DTYPE_OF:
            guesses.append("the dtype")
            keys.append(f"ctype = {_quoted(spelled)}")
        if each.name in outputs and not _is_read(each.name, draft.body):
            keys.append('fill = "zeros"')
        elif DTYPES[dtype or "float32"].limits:
            guesses.append("the range")
            keys.append('fill = "integers", low = 0, high = 2')
        else:
            keys.append('fill = "normal"')
        if each.name in outputs:
            keys.append("out = true")
            guesses += ["that it is an output"] * (not written)
        yield f"args.{each.name} = {{ {', '.join(keys)} }}{_guess(guesses)}"


def _is_written(name: str, body: str) -> bool:
    """By an assignment or an atomic, or perhaps through another pointer to it."""
    return bool(re.search(rf"\b{name}\s*\[[^;]*?\]\s*(?:\.\w+\s*)?[-+*/|&^]?=(?!=)", body)) or bool(
        re.search(rf"&\s*{name}\b|\b{name}\b(?!\s*\[)", body)
    )


def _is_read(name: str, body: str) -> bool:
    return bool(re.search(rf"[^=!<>]=[^=;&]*\b{name}\s*\[|\b{name}\s*\[[^;]*?\]\s*[*/]=", body))


def _is_whole(spelled: str) -> bool:
    return spelled != "bool" and _DTYPE_OF.get(spelled, "int32").startswith(("int", "uint"))


def _parts(listing: str) -> list[str]:
    return [listing[start:end] for start, end in split_arguments(listing, 0, len(listing))]


def _guess(things: list[str]) -> str:
    return f"  # GUESS: {', '.join(things)}" if things else ""


def _quoted(text: str) -> str:
    return json.dumps(" ".join(text.splitlines()), ensure_ascii=False)
