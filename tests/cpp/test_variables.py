import pytest
from hypothesis import given
from hypothesis import strategies as st

from waveport.cpp.variables import assignments, declarations

DECLARED = {
    "int n;": "int",
    "const Tile n = f();": "Tile",
    "void f(float* __restrict__ n, int m)": "float*",
    "Config const& n{1};": "Config&",
    "{ unsigned a, b = 2, n[4]; }": "unsigned",
    "template <class n> struct S;": "typename",
    "void f(Status * n)": "Status*",
    "void f(const std::optional<int>& n)": ">&",
    "for (point & n : all) {}": "point&",
    "#define M(x) \\\n  size_t \\\n  n = x": "size_t",
    "enum n {};": "typename",
    "using n = int;": "typename",
}
USED = [
    "return n;",
    "f(rows * n);",
    "f(flags & n);",
    "if (flags &n) {}",
    "unsigned Flags; f(Flags & n);",
    "#if n > 32",
    "CHECKED n(p);",
    "enum n x;",
    "x = a ? b * n : 0;",
    "x = a<b> n;",
    "f(p.x* n);",
    "f(2* n);",
    "f(a, n);",
    "#define ALIAS n(1)",
    "#ifdef FAST\nn = 1;",
    "if (a) x = 1; else n = 2;",
    "bool b = is n == 1;",
]
SPACES = st.sampled_from([" ", "  ", "\t", " " * 30])


@given(st.sampled_from(sorted(DECLARED)), SPACES)
def test_a_declaration_gives_its_type_however_it_is_spaced(code, space):
    assert [of_type for _, of_type in declarations(code.replace(" ", space), "n")] == [
        DECLARED[code]
    ]


@pytest.mark.parametrize("code", USED)
def test_a_use_is_no_declaration(code):
    assert list(declarations(code, "n")) == []


@pytest.mark.parametrize(
    ("code", "value", "is_default"),
    [
        ("#define n (64u)\nint x;", "(64u)", False),
        ("#define n \\\r\n  64\r\nint x;", "64", False),
        ("constexpr int n{64};", "64", False),
        ("S(): m(1), n(64) {}", "64", False),
        ("int n = 64, m = 2;", "64", False),
        ("n = max<1, 2>(a, b->c);", "max<1, 2>(a, b->c)", False),
        ("n <<= a < b;", "a < b", False),
        ("template <int n = 64, class T> void f();", "64", True),
        ("void f(int n = g(1, 2)) {}", "g(1, 2)", True),
    ],
)
def test_a_setting_gives_its_whole_value(code, value, is_default):
    (setting,) = assignments(code, "n")
    assert (setting.value, setting.is_default) == (value, is_default)
    assert setting.number == (64 if "64" in value else None)


@pytest.mark.parametrize("code", ["#define n(x) 64", "f(n == 64);", "x = n(64);", "n = 64"])
def test_what_sets_nothing(code):
    assert list(assignments(code, "n")) == []
