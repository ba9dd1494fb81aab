import pytest

from tests.project.projects import project_of

MARKS = "#define LIB_DEVICE __device__\n#define LIB_LAMBDA [=] \\\n LIB_DEVICE\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.cpp", "__global__ void k() {}"),
        ("a.hip.cpp", "void f() { hipFree(0); }"),
        ("A.CC", "void f() { cuMemFree_v2(0); }"),
        ("a.c", "#include <cuda_runtime.h>"),
        ("a.cxx", '#include "marks.h"\nvoid f() { each(LIB_LAMBDA(int i) {}); }'),
        ("a.cpp", "void f() { parallel_for(n, KOKKOS_LAMBDA(int i) {}); }"),
        ("a.tpp", "template <class T> __device__ T f();"),
    ],
)
def test_gpu_code_is_found_whatever_the_suffix(name, text):
    assert project_of({name: text, "marks.h": MARKS}, ()).gpu_files([name]) == [name]


@pytest.mark.parametrize(
    "text", ["// cudaFree(0);\nint f();", '#include "marks.h"\nint f();', "int shipIt(), cutOff();"]
)
def test_host_code_is_not(text):
    assert project_of({"a.cpp": text, "marks.h": MARKS}, ()).gpu_files(["a.cpp"]) == []


def test_the_headers_that_gpu_code_includes_count():
    files = {
        "k.cpp": '#include "near.h"\n__global__ void k() {}',
        "near.h": '#include "far.h"',
        "far.h": "",
        "host.cpp": '#include "host.h"\n#include "far.h"',
        "host.h": "",
    }

    assert project_of(files, ()).gpu_files(files) == ["k.cpp", "near.h", "far.h"]
    assert project_of(files, ()).gpu_files(["far.h"]) == ["far.h"]


def test_a_header_under_a_projects_own_suffix():
    files = {"util.hu": "__device__ int f();\n", "exports.def": "EXPORTS f\n"}

    assert project_of(files, []).gpu_files(files) == ["util.hu"]
