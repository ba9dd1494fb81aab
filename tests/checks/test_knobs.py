import pytest

from waveport.checks.knobs import is_declared, is_fixed


@pytest.mark.parametrize(
    ("code", "declared", "fixed"),
    [
        ("template <size_t BLOCK> void f();", True, False),
        ("template <index BLOCK = 64> void f();", True, False),
        ("constexpr short BLOCK = 64;", True, True),
        ("#ifndef BLOCK\nconst int BLOCK = 64;\n#endif", False, False),
        ("#if BLOCK >= 64\nint rows = N* BLOCK;\n#endif", False, False),
    ],
)
def test_a_knob_is_a_macro_unless_the_source_declares_it(code, declared, fixed):
    assert (is_declared("BLOCK", code), is_fixed("BLOCK", code)) == (declared, fixed)
