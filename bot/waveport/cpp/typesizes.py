"""Sizes of C++ and CUDA scalar and vector types, through the project's aliases."""

import re
from collections.abc import Callable
from functools import lru_cache

_QUALIFIERS = frozenset(
    {"const", "constexpr", "static", "inline", "volatile", "extern", "register", "typename"}
    | {"std", "cuda", "at", "c10", "__shared__", "__device__", "__host__", "__constant__"}
    | {"__forceinline__", "__inline__", "__restrict__", "__restrict", "struct"}
)
_BYTES = {
    **dict.fromkeys(("char", "uchar", "bool", "int8_t", "uint8_t"), 1),
    **dict.fromkeys(("short", "ushort", "int16_t", "uint16_t", "half", "__half", "Half"), 2),
    **dict.fromkeys(("__nv_bfloat16", "nv_bfloat16", "__hip_bfloat16", "BFloat16"), 2),
    **dict.fromkeys(("int", "uint", "unsigned", "signed", "int32_t", "uint32_t", "float"), 4),
    **dict.fromkeys(("long", "ulong", "longlong", "ulonglong", "int64_t", "uint64_t"), 8),
    **dict.fromkeys(("size_t", "ssize_t", "ptrdiff_t", "uintptr_t", "double"), 8),
}
_INTEGER_BITS = {
    name: 8 * size
    for name, size in _BYTES.items()
    if not re.search("bool|float|double|half", name.lower())
}
_LONGEST_ALIAS_CHAIN = 8

Aliases = Callable[[str], str | None]


@lru_cache(maxsize=4096)
def _deciding_word(type_text: str) -> str | None:
    if "*" in type_text or "<" in type_text:
        return None
    words: list[str] = [word for word in re.findall(r"\w+", type_text) if word not in _QUALIFIERS]
    return next((word for word in ("long", "short", "char", *words[-1:]) if word in words), None)


def _base(type_text: str, aliases: Aliases) -> str | None:
    for _ in range(_LONGEST_ALIAS_CHAIN):
        word = _deciding_word(type_text)
        if word is None or word in _BYTES or (meaning := aliases(word)) is None:
            return word
        type_text = meaning
    return None


def size_of(type_text: str, aliases: Aliases) -> int | None:
    base = _base(type_text, aliases)
    if base and base[-1] in "1234" and base[:-1] in _BYTES:
        return _BYTES[base[:-1]] * int(base[-1])
    return _BYTES.get(base or "")


def integer_bits(type_text: str, aliases: Aliases) -> int | None:
    return _INTEGER_BITS.get(_base(type_text, aliases) or "")
