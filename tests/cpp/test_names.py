"""Names mean what they mean to a compiler, and an ambiguous one is unknown."""

import re

import pytest

from waveport.cpp import integers, layout
from waveport.cpp.directives import Directives
from waveport.cpp.limits import Deadline
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.overloads import instantiations, resolve
from waveport.cpp.preprocessor import Preprocessor
from waveport.cpp.scopes import Bound, Scope, Variable
from waveport.cpp.symbols import Symbols
from waveport.cpp.text import SourceFile
from waveport.cpp.types import UNKNOWN_TYPE, Constant


class NoHeaders:
    def header(self, include):
        return None

    def guards(self, directives):
        return {}


def number(text, scope):
    """Enough of an evaluator for these tests: a literal, a name, or one operator between two."""
    text = text.strip().removeprefix("(").removesuffix(")")
    if literal := integers.literal({"true": "1", "false": "0"}.get(text, text)):
        return Constant(literal[0])
    if binary := re.fullmatch(r"(\w+) (==|!=|[-+*/]) (\w+)", text):
        left, right = (number(side, scope) for side in binary.group(1, 3))
        return left and right and Constant(integers.compute(binary[2], left.number, right.number))
    match scope.lookup(text):
        case Bound(value):
            return value
        case Variable(declaration, home) if declaration.value:
            return number(declaration.value.code, home)
    return None


def scope_in(code):
    """That of the function `here`, which is added at the end if there is none."""
    code += "" if "here(" in code else "\nvoid here() {}"
    directives = Directives(SourceFile("k.cu", code.encode()))
    preprocessor = Preprocessor(NoHeaders(), {}, Deadline())
    preprocessor.read(directives)
    view = PreprocessedFile(directives, tuple(preprocessor.inclusions["k.cu"].dead), Deadline())
    root = Scope.root(Symbols(preprocessor, {"k.cu": view}, view), number)
    return root.of(view.functions_by_name["here"][0])


TRAITS = """
template <class T, int N = 4> struct Tr { static constexpr int w = N; using acc = T; };
template <> struct Tr<half, 4> { static constexpr int w = 64; typedef float acc; };
template <class T> struct Tr<T*, 4> : Tr<T, 8> {};
"""


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        ("namespace a { const int w = 1; } namespace b { const int w = 2; }", "b::w", 2),
        ("namespace a { const int w = 1; } namespace b { const int w = 2; }", "w", None),
        ("const int w = 1; namespace a { const int w = 2; void here() {} }", "w", 2),
        ("const int w = 1; namespace a { const int w = 2; void here() {} }", "::w", 1),
        ("const int w = 1; namespace a { void here() {} const int w = 2; }", "w", 1),
        ("namespace a::b { const int w = 1; } namespace c = a::b;", "c::w", 1),
        ("namespace a { const int w = 1; } using namespace a;", "w", 1),
        ("namespace a { const int w = 1; } using a::w;", "w", 1),
        ("namespace a { const int w = 1; } const int w = 2; using namespace a;", "w", None),
        ("namespace { inline namespace v1 { const int w{3}; } }", "w", 3),
        ("#define NS lib\nnamespace NS { const int w = 1; }", "lib::w", 1),
        ("#define NS lib\nnamespace NS { const int w = 1; }", "NS::w", 1),
        ("#define OPEN namespace lib {\nOPEN\nconstexpr int w = 1;", "lib::w", 1),
        ("const int w = 1; template <int w> void here() {}", "w", None),
        ("const int w = 1; template <int w> struct S { void here() {} };", "w", None),
        ("const int w = 1; struct S { enum { w = 2 }; void here(); }; void S::here() {}", "w", 2),
        ("enum class E { w = 2 }; const int w = 1;", "E::w", 2),
        ("enum class E { w = 2 }; const int w = 1;", "w", 1),
        (TRAITS, "Tr<float>::w", 4),
        (TRAITS, "Tr<__half>::w", 64),
        (TRAITS, "Tr<float*>::w", 8),
        (TRAITS + "using H = Tr<half>;", "H::w", 64),
        (TRAITS + "template <class T> void here() {}", "Tr<T>::w", None),
        (TRAITS, "Tr<scalar_t>::w", None),
        (TRAITS, "std::is_same_v<Tr<half>::acc, float>", 1),
        ("template <int N> struct W : std::integral_constant<int, N * 2> {};", "W<16>::value", 32),
        (
            "template <class T> constexpr int w = 1; template <> constexpr int w<int> = 2;",
            "w<int>",
            2,
        ),
        ("template <int N> struct A; template <> struct A<2> { enum { w = 5 }; };", "A<2>::w", 5),
        ("template <int N> struct A : A<N + 1> {}; const int w = 1;", "A<0>::w", None),
        ("#if OPTION\nconst int w = 1;\n#else\nconst int w = 2;\n#endif", "w", None),
    ],
)
def test_a_constant_is_the_one_that_its_name_reaches(code, name, expected):
    found = number(name, scope_in(code))
    assert (found and found.number) == expected


@pytest.mark.parametrize(
    ("code", "spelled", "size"),
    [
        ("typedef unsigned long long mask_t;", "const mask_t", 8),
        ("#define real double\n", "real", 8),
        (TRAITS, "typename Tr<half>::acc", 4),
        ("template <int W> using M = std::conditional_t<W == 64, uint64_t, uint32_t>;", "M<64>", 8),
        ("typedef struct { char c; float v[3], *p; } P;", "P", 24),
        ("template <class T, int N> struct V { T v[N]; };", "V<half2, 3>[2]", 24),
        ("struct alignas(16) A { int a; };", "A", None),
        ("struct A { A a; };", "A", None),
        ("using A = B; using B = A;", "A", None),
    ],
)
def test_a_type_has_the_size_that_a_compiler_gives_it(code, spelled, size):
    scope = scope_in(code)
    assert layout.size_of(scope, scope.type(spelled)) == size


PLAIN = "int f(int) {1;} int f(float v) {2;} int f(float2 v) {3;} int f(const float* p) {4;}"
GENERIC = "template <class T> T f(T v) {1;} template <class T> T f(T* v) {2;} int f(int v) {3;}"
WIDTHS = "template <int W> float f(float v) {1;} template <> float f<64>(float v) {2;}"
ENABLED = """
template <int W> std::enable_if_t<W == 32, float> f(float v) {1;}
template <int W, std::enable_if_t<W != 32, int> = 0> float f(float v) {2;}
"""
OUTSIDE = """
template <int W> struct R { static int f(int); };
template <int N> int R<N>::f(int v) {1;}
template <> int R<64>::f(int v) {2;}
"""


@pytest.mark.parametrize(
    ("code", "callee", "types", "bodies"),
    [
        (PLAIN, "f", ["float"], "2"),
        (PLAIN, "f", ["short"], "1"),
        (PLAIN, "f", ["float[4]"], "4"),
        (PLAIN, "f", ["double"], "12"),
        (PLAIN, "f", [None], "1234"),
        (PLAIN, "std::f", ["int"], ""),
        (GENERIC, "f", ["int"], "3"),
        (GENERIC, "f", ["float"], "1"),
        (GENERIC, "f", ["float*"], "2"),
        (GENERIC, "f<int>", ["int"], "1"),
        (WIDTHS, "f<32>", [None], "1"),
        (WIDTHS, "f<64>", [None], "2"),
        (WIDTHS + "template <int N> void here() {}", "f<N>", ["float"], "12"),
        (ENABLED, "f<32>", ["float"], "1"),
        (ENABLED, "f<64>", ["float"], "2"),
        (OUTSIDE, "R<32>::f", ["int"], "1"),
        (OUTSIDE, "R<64>::f", ["int"], "2"),
        ("int f(int a, int b = 2); void here() {} int f(int a, int b) {1;}", "f", ["int"], "1"),
        ("int f(double) {1;} void here() {} int f(int) {2;}", "f", ["int"], "1"),
        ("namespace n { struct S {}; int f(S) {1;} }", "f", ["n::S"], "1"),
        ("struct A {}; struct B {}; int f(A) {1;} int f(B) {2;}", "f", ["B"], "2"),
        ("int f(int) {1;} struct S { int f(float) {2;} void here() {} };", "f", ["int"], "2"),
        ("template <int N> struct S { S(int) {1;} S(int, int) {2;} };", "S<3>", ["int"], "1"),
        ("__host__ int f(int) {1;} __device__ int f(int) {2;}", "f", ["int"], "2"),
        ("int f(const int* p) {1;} int f(int* p) {2;}", "f", ["int*"], "2"),
    ],
)
def test_a_call_means_the_best_overload_or_all_that_may_be(code, callee, types, bodies):
    scope = scope_in(code)
    arguments = [scope.type(each) if each else UNKNOWN_TYPE for each in types]
    found = resolve(scope, callee, arguments, device=True)
    assert "".join(each.function.body.code.strip("{;}") for each in found) == bodies


def test_a_method_sees_the_arguments_of_its_class_and_its_own():
    scope = scope_in(
        "template <int W> struct B { template <class T, int N = W / 2> T operator()(T v) {} };"
        "struct D : B<32> {};"
    )
    (callee,) = resolve(scope, "operator()", [scope.type("const half&")], on=scope.type("D"))
    assert [number(name, callee.scope).number for name in "WN"] == [32, 16]
    assert callee.returns.name == "half"


def test_a_kernel_knows_who_names_it_and_how_it_is_instantiated():
    scope = scope_in(
        "template <int W> __global__ void k(float* x) {}\n"
        "template __global__ void k<16>(float*);\n"
        "#define GO(w) k<w><<<1, 1>>>(0)\n#define ALL GO(32)\n"
        "void run() { ALL; } void other() {}"
    )
    (kernel,) = scope.symbols.functions("k")
    assert [user.name for user in scope.symbols.users_of(kernel)] == ["run"]
    assert [each.scope.bound for each in instantiations(scope, kernel)] == [{"W": Constant(16)}]


def test_aliases_that_each_name_the_last_many_times_stay_within_the_limit_of_lookups():
    code = "template <class A, class...> struct First { using type = A; }; using T0 = half;"
    for level in range(8):
        code += f"using T{level + 1} = First<{', '.join([f'T{level}'] * 8)}>::type;"
    assert scope_in(code).type("T8").name == "half"
