import pytest

from tests.project.projects import answers, deciding_text, project_of
from waveport.project.compilation import Translation

LIBRARY = "\nadd_library(ops src/both.cu ${MORE})\n"

# Each leaves src/nv.cu to NVIDIA, at the line that is marked.
FOR_NVIDIA = {
    "negated switch": "if(NOT USE_ROCM)  # here\n set(MORE src/nv.cu)\nendif()",
    "else arm": "if(WITH_HIP)  # here\nelse()\n set(MORE src/nv.cu)\nendif()",
    "derived variable": """
        option(USE_ROCM "" OFF)
        if(USE_ROCM)
          set(LANG HIP)
        else()
          set(LANG CUDA)
        endif()
        if(LANG STREQUAL "CUDA" AND (ARCHS OR NOT FORCE))  # here
          list(APPEND MORE src/nv.cu)
        endif()""",
    "named back end": """
        set(BACKEND cpu CACHE STRING "")
        if(BACKEND STREQUAL "cuda")  # here
          set(MORE src/nv.cu)
        elseif(BACKEND STREQUAL "hip")
        endif()""",
    "removed from a glob": """
        file(GLOB_RECURSE MORE *.cu)
        if(USE_HIP)
          list(REMOVE_ITEM MORE ${CMAKE_CURRENT_SOURCE_DIR}/src/nv.cu)  # here
        endif()""",
    "filtered": """
        file(GLOB MORE src/*.cu)
        if(USE_HIP)
          list(FILTER MORE EXCLUDE REGEX ".*/nv\\\\.cu$")  # here
        endif()""",
    "off by default for AMD alone": """
        option(ENABLE_GPU "" OFF)
        set(PLATFORM CUDA CACHE STRING "")
        if(ENABLE_GPU AND PLATFORM STREQUAL "HIP")
          option(FLUIDS "" OFF)
        else()
          option(FLUIDS "" ON)
        endif()
        if(FLUIDS)
          set(MORE src/nv.cu)  # here
        endif()""",
    "forbidden option": """
        option(FAST "" OFF)
        if(USE_HIP AND FAST)
          message(FATAL_ERROR "FAST needs CUDA")
        endif()
        if(FAST)  # here
          set(MORE src/nv.cu)
        endif()""",
    "forced option": """
        option(FAST "" ON)
        if(USE_HIP)
          set(FAST OFF CACHE BOOL "" FORCE)
        endif()
        if(FAST)  # here
          set(MORE src/nv.cu)
        endif()""",
    "dependent option": """
        cmake_dependent_option(FAST "" ON "NOT USE_HIP" OFF)
        if(FAST)  # here
          set(MORE src/nv.cu)
        endif()""",
    "function": """
        function(add_for vendor)
          cmake_parse_arguments(ARG "" "" "SOURCES" ${ARGN})
          if(USE_${vendor})  # here
            set(MORE ${MORE} ${ARG_SOURCES} PARENT_SCOPE)
          endif()
        endfunction()
        add_for(CUDA SOURCES src/nv.cu)
        add_for(HIP SOURCES src/both.cu)""",
    "generator expression": """
        if(USE_HIP)
        endif()
        set(MORE $<$<BOOL:${USE_CUDA}>:src/nv.cu>)  # here""",
}

# In each, an AMD build may compile src/nv.cu.
MAYBE_FOR_AMD = {
    "option": 'option(FAST "" OFF)\nif(USE_HIP)\nendif()\nif(FAST)\n set(MORE src/nv.cu)\nendif()',
    "either vendor": "if(USE_CUDA OR USE_HIP)\n set(MORE src/nv.cu)\nendif()",
    "no AMD build": "if(USE_CUDA)\n set(MORE src/nv.cu)\nendif()",
    "HIP refused": "if(USE_HIP)\n message(FATAL_ERROR no)\nelse()\n set(MORE src/nv.cu)\nendif()",
    "HIP inside CUDA": """
        if(USE_CUDA)
          set(MORE src/nv.cu)
          if(USE_HIP)
            enable_language(HIP)
          else()
            enable_language(CUDA)
          endif()
        endif()""",
    "translated": """
        if(USE_HIP)
          set(MORE ${CMAKE_BINARY_DIR}/hip/nv.hip)
        else()
          set(MORE src/nv.cu)
        endif()""",
    "unknown command": """
        if(USE_HIP)
          convert(src/nv.cu)
        else()
          set(MORE src/nv.cu)
        endif()""",
    "computed list": """
        if(USE_HIP)
          execute_process(COMMAND ls OUTPUT_VARIABLE MORE)
        else()
          set(MORE src/nv.cu)
        endif()""",
    "early return": """
        function(pick)
          if(FAST)
            set(MORE src/nv.cu PARENT_SCOPE)
            return()
          endif()
          set(MORE "" PARENT_SCOPE)
        endfunction()
        if(USE_HIP)
          pick()
        else()
          set(MORE src/nv.cu)
        endif()""",
    "needs a submodule for AMD": """
        if(NOT USE_HIP OR EXISTS ${CMAKE_SOURCE_DIR}/third_party/ck)
          set(MORE src/nv.cu)
        endif()""",
}


@pytest.mark.parametrize("script", FOR_NVIDIA.values(), ids=FOR_NVIDIA)
def test_a_source_for_nvidia_alone_with_the_line_that_decides(script):
    project = project_of({"CMakeLists.txt": script + LIBRARY})

    assert answers(project) == ["yes", "no"]
    assert deciding_text(project, "src/nv.cu").endswith("# here")


@pytest.mark.parametrize("script", MAYBE_FOR_AMD.values(), ids=MAYBE_FOR_AMD)
def test_a_source_that_amd_may_build_is_not_ruled_out(script):
    assert "no" not in answers(project_of({"CMakeLists.txt": script + LIBRARY}))


def test_subdirectories_and_included_files():
    project = project_of(
        {
            "CMakeLists.txt": """
                list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
                include(Vendor)
                add_library(ops src/both.cu)
                add_subdirectory(src)""",
            "cmake/Vendor.cmake": "if(hip_FOUND)\n set(ON_RED TRUE)\nendif()",
            "src/CMakeLists.txt": "if(ON_RED)\n return()\nendif()\nadd_library(more nv.cu)",
        }
    )

    assert answers(project) == ["yes", "no"]
    assert deciding_text(project, "src/nv.cu") == "if(ON_RED)"


def test_a_source_gets_the_flags_of_the_default_options():
    script = """
        option(FAST "" ON)
        option(TRACE "" OFF)
        enable_language(HIP)
        set(CMAKE_HIP_FLAGS "${CMAKE_HIP_FLAGS} -DOF_FLAGS=2 -fplugin=x.so")
        add_library(api INTERFACE)
        target_include_directories(api INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/inc>)
        add_library(ops src/both.cu)
        target_link_libraries(ops PRIVATE api)
        target_compile_options(ops PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-DNOT_HIP;-DNOR_THIS>")
        if(FAST)
          target_compile_definitions(ops PRIVATE FAST)
        endif()
        if(TRACE)
          add_definitions(-DTRACE)
        endif()
        add_compile_definitions(LATE=1 COMPUTED=${NOBODY_SETS_THIS})"""

    flags = project_of({"CMakeLists.txt": script, "inc/a.h": ""}).compilation("src/both.cu").stated

    assert flags.macros == {"OF_FLAGS": "2", "FAST": "1", "LATE": "1"}
    assert (flags.include_folders, flags.other) == (("inc",), ())


def test_a_configured_header_is_read_as_amds_build_writes_it():
    project = project_of(
        {
            "CMakeLists.txt": """
                if(USE_HIP)
                  set(LIB_RED ON)
                  set(LANES 64)
                else()
                  set(LIB_GREEN ON)
                endif()
                configure_file(config.h.in lib/config.h)"""
            + LIBRARY,
            "config.h.in": "#cmakedefine LIB_RED\n#cmakedefine LIB_GREEN\n#define LANES @LANES@\n",
            "src/both.cu": '#include "lib/config.h"\n',
        }
    )
    compilation = project.compilation("src/both.cu")

    assert compilation.generated_headers == {
        "lib/config.h": "#define LIB_RED\n\n#define LANES 64\n"
    }
    assert compilation.walk.macros["LANES"].body.code.strip() == "64"


@pytest.mark.parametrize(
    ("script", "source", "translation"),
    [
        ("hipify(src/both.cu)", "", Translation.HIPIFY),
        ("", "#include <hip/hip_runtime.h>\n", Translation.NONE),
        ("", "#include <hip/hip_runtime.h>\n#define cudaFree hipFree\n", Translation.OWN_HEADER),
        ("", "#include <cuda_runtime.h>\n", Translation.UNKNOWN),
    ],
)
def test_how_cudas_names_are_translated(script, source, translation):
    files = {"CMakeLists.txt": f"enable_language(HIP)\n{script}{LIBRARY}", "src/both.cu": source}

    assert project_of(files).compilation("src/both.cu").translation is translation


def test_it_is_read_as_windows_saves_it():
    script = "IF (NOT USE_ROCM) # d\xe9j\xe0\r\n\tSET(MORE src/nv.cu)\r\nENDIF ()" + LIBRARY

    assert answers(project_of({"CMakeLists.txt": b"\xef\xbb\xbf" + script.encode("latin-1")})) == [
        "yes",
        "no",
    ]


@pytest.mark.parametrize(("default", "answer"), [("OFF", "no"), ("ON", "yes")])
def test_nobody_switches_a_library_of_nvidias_on_for_amd(default, answer):
    start = f'option(WITH_CUDNN "" {default})\nif(WITH_CUDNN)\n set(MORE src/nv.cu)\nendif()'
    project = project_of({"CMakeLists.txt": f"if(USE_HIP)\nendif()\n{start}{LIBRARY}"})

    assert answers(project) == ["yes", answer]


def test_a_list_that_must_not_be_empty_may_still_hold_anything():
    start = """
        enable_language(HIP)
        if(NOT ARCHES)
          message(FATAL_ERROR "Name a GPU")
        endif()
        if(ARCHES MATCHES "gfx11")
          set(MORE src/nv.cu)
        endif()"""

    assert answers(project_of({"CMakeLists.txt": start + LIBRARY})) == ["yes", "yes"]


@pytest.mark.parametrize(("shared", "answer"), [(9, "no"), (1, "unknown")])
def test_sources_that_a_generator_names_for_amd(shared, answer):
    paths = [f"k{number}.cu" for number in range(shared)]
    script = f"""
        if(USE_HIP)
          execute_process(COMMAND generate OUTPUT_VARIABLE MORE)
        else()
          set(MORE src/nv.cu)
        endif()
        add_library(ops {" ".join(paths)} ${{MORE}})"""

    assert answers(project_of({"CMakeLists.txt": script}, [*paths, "src/nv.cu"]))[1] == answer


def test_a_template_that_is_read_after_its_translation_is_not_ruled_out():
    start = """
        if(USE_HIP)
          execute_process(COMMAND hipify.sh)
          file(READ src/nv.hip TEXT)
        else()
          file(READ src/nv.cu TEXT)
        endif()"""

    assert answers(project_of({"CMakeLists.txt": start + LIBRARY})) == ["yes", "unknown"]


@pytest.mark.parametrize(("vendor", "is_defined"), [("USE_HIP", True), ("NOT USE_HIP", False)])
def test_a_feature_around_a_whole_source_is_on_if_amds_build_can_define_it(vendor, is_defined):
    script = f"{LIBRARY}if(MPI AND {vendor})\n target_compile_definitions(ops PRIVATE MPI)\nendif()"
    whole, part = "#ifdef MPI\nint x;\n#endif\n", "int y;\n#ifdef MPI\nint x;\n#endif\n"

    for source, expected in ((whole, is_defined), (part, False)):
        project = project_of({"CMakeLists.txt": script, "src/both.cu": source})
        assert ("MPI" in project.compilation("src/both.cu").macros) == expected


@pytest.mark.parametrize(
    ("script", "answer"),
    [
        ("if(EXTRA)\n add_library(x src/nv.cu)\nendif()", "yes"),
        (
            "if(EXTRA)\n add_library(x src/nv.cu)\n target_link_libraries(x CUDA::cufft)\nendif()",
            "no",
        ),
        (
            "if(EXTRA)\n add_library(x src/nv.cu)\n"
            "if(NOT USE_HIP)\n target_link_libraries(x CUDA::cufft)\nendif()\nendif()",
            "yes",
        ),
    ],
)
def test_an_optional_target_counts_for_amd_unless_it_links_cuda(script, answer):
    start = f'option(EXTRA "" OFF)\nif(USE_HIP)\n enable_language(HIP)\nendif(){LIBRARY}'

    assert answers(project_of({"CMakeLists.txt": start + script})) == ["yes", answer]


def test_pytorchs_flags_go_only_to_a_target_that_links_something():
    cmake = """project(k HIP)
    find_package(Torch)
    add_library(plain OBJECT plain.hip)
    add_library(ops ops.hip)
    target_link_libraries(ops torch plain)"""
    project = project_of({"CMakeLists.txt": cmake, "plain.hip": "", "ops.hip": ""})
    assert [project.compilation(f).is_pytorch for f in ("plain.hip", "ops.hip")] == [False, True]
