"""An expression has the value that a compiler gives it, or none: never a namesake's."""

import pytest

from tests.rules.scanning import tree_of
from waveport.analysis.unit import Unit
from waveport.cpp.limits import Deadline
from waveport.policy import Policy
from waveport.project.project import Project

PRIMARY = "template <class T> struct Tr { static constexpr int w = 1; };\n"
SPECIALISE = "#define DEF(T, v) template <> struct Tr<T> { static constexpr int w = v; };\n"
CAT = "#define CAT_(a, b) a##b\n#define CAT(a, b) CAT_(a, b)\n#define N 32\n"
INNER = "template <int N> struct I { static constexpr int w = N; };"
TAGS = (
    "constexpr int f(std::true_type) { return 7; } constexpr int f(std::false_type) { return 1; }"
)


def value_of(expression, outside, inside="", header=""):
    launcher = f"void go() {{ {inside} k<<<1, ({expression})>>>(); }}"
    source = f'#include "h.h"\n{outside}\n__global__ void k() {{}}\n{launcher}\n'
    project = Project(tree_of({"k.cu": source, "h.h": header}), Policy())
    (launch,) = Unit.of(project, "k.cu", project.policy.targets[0], Deadline()).launches
    return launch.block_shape[0].number


@pytest.mark.parametrize(
    ("outside", "expression", "expected"),
    [
        (f"namespace n {{ {INNER} }}", "n::I<7>::w", 7),
        (f"template <class T> struct O {{ {INNER} }};", "O<int>::template I<7>::w", 7),
        ("template <int N> using V = std::integral_constant<int, N + 3>;", "V<4>::value", 7),
        (TAGS, "f(std::true_type{})", 7),
        (CAT + "constexpr int w32 = 7, wN = 1;", "CAT(w, N)", 7),
        (CAT + "constexpr int w32 = 1, wN = 7;", "CAT_(w, N)", 7),
        ("#define W 1\n#undef W\nconstexpr int W = 7;", "W", 7),
        ("#define DEF(n, v) constexpr int k##n = v\nDEF(W, 7);", "kW", 7),
        (PRIMARY + SPECIALISE + "DEF(int, 2)\nDEF(float, 7)", "Tr<float>::w", 7),
        (PRIMARY + SPECIALISE + "DEF(int, 2)", "Tr<float>::w", 1),
        (SPECIALISE + f"namespace n {{ {PRIMARY} DEF(float, 7) }}", "n::Tr<float>::w", 7),
        (
            "#define DEF(T) constexpr int f(T) { return 7; }\n"
            "constexpr int f(int) { return 1; }\nDEF(float)",
            "f(1.f)",
            None,
        ),
    ],
)
def test_a_name_outside_functions(outside, expression, expected):
    assert value_of(expression, outside) == expected


@pytest.mark.parametrize(
    ("inside", "expression", "expected"),
    [
        ("enum { v = 6, w };", "w", 7),
        ("enum class E { w = 7 };", "w", 1),
        ("namespace m = n;", "m::w", 7),
        ("struct S { enum { w = 7 }; };", "S::w", None),
    ],
)
def test_a_name_that_a_block_declares(inside, expression, expected):
    outside = "const int w = 1; namespace n { const int w = 7; } struct S { enum { w = 1 }; };"
    assert value_of(expression, outside, inside) == expected


def test_a_source_specialises_through_a_macro_of_its_header():
    assert value_of("Tr<half>::w", "DEF(half, 7)", header=PRIMARY + SPECIALISE) == 7
