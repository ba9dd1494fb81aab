"""CUDA's intrinsics on the two or four integers packed in a word, written out in C++."""

from collections.abc import Iterator

_TESTS = {"eq": "==", "ne": "!=", "ge": ">=", "gt": ">", "le": "<=", "lt": "<"}
_ARITHMETIC = {
    "absdiff": "x < y ? y - x : x - y",
    "max": "x < y ? y : x",
    "min": "x < y ? x : y",
}


def _operations() -> Iterator[tuple[str, bool, str]]:
    """The name, whether its integers are signed, and the result for `x` and `y`."""
    for name, result in (("add", "x + y"), ("sub", "x - y")):
        yield name, False, result
        yield f"{name}ss", True, f"ported_clamp<Part>({result})"
        yield f"{name}us", False, f"ported_clamp<Part>({result})"
    for name, result in (("abs", "x < 0 ? -x : x"), ("neg", "-x")):
        yield name, True, result
        yield f"{name}ss", True, f"ported_clamp<Part>({result})"
    yield "avgu", False, "(x + y + 1) / 2"
    yield "avgs", True, "(x + y + (x + y < 0 ? -1 : 1)) / 2"
    yield "haddu", False, "(x + y) / 2"
    for sign in "su":
        for name, result in _ARITHMETIC.items():
            yield name + sign, sign == "s", result
        for name, test in _TESTS.items():
            suffix = "" if name in ("eq", "ne") else sign
            yield f"cmp{name}{suffix}", sign == "s", f"-(x {test} y)"


def _definition(name: str, is_signed: bool, result: str, parts: int) -> str:
    part = f"{'signed' if is_signed else 'unsigned'} {'char' if parts == 4 else 'short'}"
    second, value = (", unsigned b", "b") if "y" in result else ("", "0")
    return (
        f"__device__ inline unsigned ported_v{name}{parts}(unsigned a{second}) {{\n"
        f"  using Part = {part};\n"
        f"  return ported_simd<Part>(a, {value}, [](int x, int{' y' * bool(second)}) "
        f"{{ return {result}; }});\n}}"
    )


# By name, without the leading underscores.
SIMD = {
    f"v{name}{parts}": _definition(name, is_signed, result, parts)
    for name, is_signed, result in _operations()
    for parts in (2, 4)
}
