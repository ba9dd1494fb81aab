import pytest

from waveport.cpp.directives import Directives
from waveport.cpp.limits import Deadline
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.text import SourceFile


def outline(code):
    return PreprocessedFile(Directives(SourceFile("k.cu", code.encode())), (), Deadline())


@pytest.mark.parametrize(
    ("head", "name"),
    [
        ('extern "C" __global__ void SAXPY(int* x)', "SAXPY"),
        ("__global__ void FFT(struct Plan plan)", "FFT"),
        ("struct Plan PLAN(int n)", "PLAN"),
        ("RNG::RNG(int x): seed(x), state{0}", "RNG"),
        ("template <int N, std::enable_if_t<N < 64, int> = 0> __device__ int lane()", "lane"),
        ("template <class T, std::enable_if_t<sizeof(T)<4>* = nullptr> T low(T x = 0)", "low"),
    ],
)
def test_a_function_is_found_whatever_its_head(head, name):
    view = outline(f"{head} {{ work(); }}\nvoid next() {{}}")
    assert [(each.name, each.body.code) for each in view.functions] == [
        (name, "{ work(); }"),
        ("next", "{}"),
    ]


@pytest.mark.parametrize(
    "head",
    [
        "struct ALIGN(16) Tile",
        "struct API ALIGN(16) Tile : Base",
        "BEGIN(x) namespace n",
        "struct ALIGN(8)",
    ],
)
def test_a_macro_in_the_head_of_a_class_makes_no_function(head):
    assert [each.name for each in outline(f"{head} {{ void inner() {{}} }};").functions] == [
        "inner"
    ]
