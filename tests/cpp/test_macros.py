"""A macro's product is read as the compiler reads it, pasted names too."""

import pytest

from tests.rules.scanning import rules_in

NARROW = "(0xffffffffu, v, 1)"


@pytest.mark.parametrize(
    ("macros", "use"),
    [
        ("#define SH(op, ...) __shfl_##op##_sync(__VA_ARGS__)", "SH(down, 0xffffffffu, v, 1)"),
        ("#define SH(op) __shfl_ ## op ## _sync", f"SH(xor){NARROW}"),
        ("#define SH(op) __shfl##op##_sync", f"SH(){NARROW}"),
        ("#define CAT(a, b) a##b", f"CAT(__shfl_, down_sync){NARROW}"),
        ("#define CAT(a, b) v + a##b", f"CAT(, __shfl_up_sync){NARROW}"),
        (f"#define go_up(v) __shfl_up_sync{NARROW}\n#define GO(way) go_##way", "GO(up)(v)"),
        (f"#define S __shfl_sync\n#define TWO(v) S(~0ull, v, 0) + S{NARROW}", "TWO(v)"),
    ],
)
def test_a_shuffle_that_macros_put_together_is_seen(macros, use):
    source = f"{macros}\n__device__ int f(int v) {{ return {use}; }}\n"
    assert "sync-mask-32bit" in rules_in(source)
