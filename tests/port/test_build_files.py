"""What a build file becomes. test_projects.py runs some."""

import ast
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.port.ports import single
from waveport.policy import Policy
from waveport.port.builds.flags import for_clang
from waveport.project.project import Project
from waveport.trees.tree import MemoryTree
from waveport.vendors.nvcc_flags import FAST_MATH

KERNEL = {"k.cu": "__global__ void k() {}\n"}
FLAGS = [
    "-O3",
    "-lcudart",
    "-Xptxas -v",
    "-I${CUDA_HOME}/include",
    '-I\\"${CUDA_HOME}/include\\"',
    '-Xcompiler \\"-O3 -fPIC\\"',
    "-arch=$<IF:$<CONFIG:Debug>,sm_70,sm_80>",
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xptxas=-v>",
]


def edited(path, text, **more):
    files = single(KERNEL | {path: text} | more)
    assert single(files) == files
    return files[path]


@pytest.mark.parametrize(
    ("nvcc", "clang"),
    [
        ("-O3 -arch=sm_80 -DA=1", "-O3 -DA=1"),
        ("-O3 -arch $(ARCH) -gencode arch=compute_$(N),code=[sm_$(N),compute_$(N)] -g", "-O3 -g"),
        ("-g -Xcompiler -fPIC,-Wall -Xptxas -v", "-g -fPIC -Wall"),
        ('-g -Xcompiler "-fPIC -O2" --compiler-options=-Wl,-z,now', "-g -fPIC -O2 -Wl,-z,now"),
        ("-g $(addprefix -Xcompiler ,$(CFLAGS))", "-g $(addprefix ,$(CFLAGS))"),
        ("$(foreach n,$(SMS),-gencode=arch=compute_$(n),code=sm_$(n))", "$(foreach n,$(SMS),)"),
        ("-g --use_fast_math --fmad=false", f"-g {FAST_MATH} -ffp-contract=off"),
        ("-x cu -dc --std c++14 -ccbin g++", "-x hip -c -std=c++17"),
        ("-g -architecture -Ginger -target x", "-g -architecture -Ginger -target x"),
    ],
)
def test_nvccs_flags_become_clangs(nvcc, clang):
    assert for_clang(nvcc) == clang


def test_a_makefile_keeps_nvidias_lines_and_others_programs_flags():
    text = "FLAGS = -O2 -arch=sm_80\napp: k.cu\n\tgzip -dc a.gz\n\tnvcc $(FLAGS) $< -o $@\n"
    after = edited("Makefile", text)
    assert "FLAGS = -O2\nelse\nFLAGS = -O2 -arch=sm_80\nendif\n" in after
    assert after.endswith("app: k.cu\n\tgzip -dc a.gz\n\t$(NVCC) $(FLAGS) $< -o $@\n")
    assert "NVCC = $(HIP_COMPILER)\nelse\nNVCC = nvcc\nendif" in after


def test_a_makefile_that_has_a_gpu_variable_gets_another_and_keeps_its_line_ends():
    text = "GPU=0\r\nNVCC=nvcc\r\nk.o: k.cu\r\n\t$(NVCC) -c $<\r\n"
    after = edited("Makefile", text)
    assert "ifeq ($(GPU_VENDOR),amd)\r\n" in after
    assert after.count("\n") == after.count("\r\n")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Makefile", "a:\n\tnvcc k.cu\nb:\n\thipcc k.cu\n"),
        ("Makefile", 'a:\n\t@echo "needs no nvcc"\n'),
        ("CMakeLists.txt", "project(a CUDA)\nif(AMD)\n  enable_language(HIP)\nendif()\n"),
        ("setup.py", "if torch.version.hip:\n    CUDAExtension('a', ['k.cu'])\n"),
    ],
)
def test_a_build_that_knows_amd_or_not_cuda_stays(path, text):
    assert edited(path, text) == text


@pytest.mark.parametrize(
    ("cuda", "both"),
    [
        ("enable_language(CUDA)", "enable_language(${GPU_LANGUAGE})"),
        ("if(CMAKE_CUDA_COMPILER)\nendif()", "if(CMAKE_${GPU_LANGUAGE}_COMPILER)\nendif()"),
        (
            "target_compile_definitions(a PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:N=1>)",
            "target_compile_definitions(a PRIVATE $<$<COMPILE_LANGUAGE:${GPU_LANGUAGE}>:N=1>)",
        ),
        ("add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)", None),
        ("add_compile_options(-Wall $<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)", None),
        (
            "set(A -arch=sm_80)\nset(B -arch=sm_90)",
            "if(NOT USE_HIP)\n  set(A -arch=sm_80)\n  set(B -arch=sm_90)\nendif()",
        ),
        ('set(CMAKE_CUDA_FLAGS "${CMAKE_CUDA_FLAGS} -ccbin g++" CACHE STRING "" FORCE)', None),
        (
            'set(A "-g -L${CUDA_ROOT}/lib64")',
            'if(USE_HIP)\n  set(A "-g")\nelse()\n  set(A "-g -L${CUDA_ROOT}/lib64")\nendif()',
        ),
        ('set(A "${A} -lineinfo")', 'if(NOT USE_HIP)\n  set(A "${A} -lineinfo")\nendif()'),
        (
            "target_compile_options(a PRIVATE -DN ${MORE} -lineinfo)",
            "if(USE_HIP)\n  target_compile_options(a PRIVATE -DN ${MORE})\nelse()\n"
            "  target_compile_options(a PRIVATE -DN ${MORE} -lineinfo)\nendif()",
        ),
        (
            'set(CMAKE_CUDA_FLAGS "-DN=1 -lineinfo")',
            'set(CMAKE_HIP_FLAGS "-DN=1")\nset(CMAKE_CUDA_FLAGS "-DN=1 -lineinfo")',
        ),
        (
            "if(CUDAToolkit_VERSION VERSION_LESS 12)\nmessage(FATAL_ERROR old)\nendif()",
            "if(NOT USE_HIP AND (CUDAToolkit_VERSION VERSION_LESS 12))\n"
            "message(FATAL_ERROR old)\nendif()",
        ),
    ],
)
def test_cmakes_commands_serve_both_vendors(cuda, both):
    after = edited("CMakeLists.txt", f"project(a CUDA)\n{cuda}\n")
    top = "include(${CMAKE_CURRENT_LIST_DIR}/hip.cmake)\nproject(a ${GPU_LANGUAGE})\n"
    assert after == f"{top}{both or cuda}\n"


SETUP = """\
from torch.utils.cpp_extension import CUDA_HOME, CUDAExtension

flags = ["-O3", "-gencode", "arch=compute_80,code=sm_80", "--threads=4", "-lineinfo"]
_, version = release_of(CUDA_HOME)
if version >= 12:
    flags.append("-DNEW")
made = CUDAExtension("k", ["k.cu"], extra_compile_args={"nvcc": flags}, libraries=["cuda"])
"""


@pytest.mark.parametrize("hip", [None, "7.0"])
def test_setup_py_gives_each_vendor_its_flags(hip):
    module = ast.parse(edited("setup.py", SETUP))
    module.body = [
        each for each in module.body if not isinstance(each, ast.Import | ast.ImportFrom)
    ]
    names = {
        "torch": SimpleNamespace(version=SimpleNamespace(hip=hip)),
        "CUDA_HOME": None if hip else "/cuda",
        "release_of": lambda home: (home + "/bin", 12),
        "CUDAExtension": lambda *_, **options: options,
    }
    exec(compile(module, "setup.py", "exec"), names)
    flags, libraries = (["-O3"], ["amdhip64"]) if hip else (names["flags"], ["cuda"])
    assert names["made"] == {"extra_compile_args": {"nvcc": flags}, "libraries": libraries}
    assert ("-DNEW" in names["flags"]) == (not hip)


@pytest.mark.parametrize("argument", ['{"nvcc": flags}', "by_compiler"])
def test_the_flags_of_a_ported_setup_py_can_still_be_read(argument):
    script = f"""\
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension
flags = ["-gencode", "arch=compute_80,code=sm_80", "-DROWS=4"]
by_compiler = {{"nvcc": flags}}
setup(ext_modules=[CUDAExtension("k", ["k.cu"], extra_compile_args={argument})])
"""
    files = single({"setup.py": script, "k.cu": "__global__ void k() {}\n"})
    assert "for_this_gpu(" in files["setup.py"]
    project = Project(MemoryTree({path: text.encode() for path, text in files.items()}), Policy())
    assert project.compilation("k.cu").stated.macros["ROWS"] == "4"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Makefile", "NVCC = nvcc\nk.o: k.cu\n\t$(NVCC) -c $<\n"),
        ("Makefile", "FLAGS = -arch=sm_80\nk.o: k.cu\n\tnvcc $(FLAGS) -c $<\n"),
        ("CMakeLists.txt", "project(k CUDA)\nadd_library(k k.cu)\n"),
    ],
)
def test_a_byte_order_mark_stays_first_and_changes_nothing(path, text):
    mark = "\xef\xbb\xbf"
    assert edited(path, mark + text) == mark + edited(path, text)


@given(st.lists(st.lists(st.sampled_from(FLAGS), min_size=1, max_size=3), min_size=1, max_size=2))
def test_a_flag_that_goes_takes_no_quote_or_bracket_of_its_neighbours(arguments):
    quoted = " ".join(f'"{" ".join(flags)}"' for flags in arguments)
    for line in edited("CMakeLists.txt", f"project(a CUDA)\nset(CUDA_A {quoted})\n").splitlines():
        assert line.replace('\\"', "").count('"') % 2 == 0
        assert line.count("<") == line.count(">")
