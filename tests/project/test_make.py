import pytest

from tests.project.projects import answers, deciding_text, project_of

RULES = """
app: $(SOURCES:.cu=.o)
\t$(GPUCC) $^ -o $@
%.o: %.cu
\t$(GPUCC) $(FLAGS) -c $< -o $@
"""

FOR_NVIDIA = {
    "named back end": """\
GPU ?= nvidia
SOURCES = src/both.cu
ifeq ($(GPU),amd)  # here
  GPUCC = hipcc
else
  GPUCC = nvcc
  SOURCES += src/nv.cu
endif""",
    "filtered": """\
USE_HIP = 0
GPUCC := nvcc
SOURCES := $(wildcard src/*.cu)
ifeq ($(USE_HIP), 1)
  GPUCC := $(ROCM_PATH)/bin/hipcc
  SOURCES := $(filter-out %/nv.cu, $(SOURCES))  # here
endif""",
    "found compiler": """\
SOURCES = src/both.cu
GPUCC := $(shell which hipcc 2>/dev/null)
ifeq ($(GPUCC),)  # here
  GPUCC = nvcc
  SOURCES += \\
     src/nv.cu
endif""",
}


@pytest.mark.parametrize("start", FOR_NVIDIA.values(), ids=FOR_NVIDIA)
def test_a_source_for_nvidia_alone_with_the_line_that_decides(start):
    project = project_of({"Makefile": (start + RULES).encode()})

    assert answers(project) == ["yes", "no"]
    assert deciding_text(project, "src/nv.cu").endswith("# here")


def test_a_target_for_each_vendor():
    makefile = (
        b"green: src/both.cu src/nv.cu\n\tnvcc $^\nred: src/both.cu\n\thipcc -DRED -Isrc $^\n"
    )
    project = project_of({"Makefile": makefile})

    assert answers(project) == ["yes", "no"]
    assert project.compilation("src/both.cu").stated.macros == {"RED": "1"}


def test_a_makefile_for_cuda_alone_gives_its_flags_and_rules_nothing_out():
    makefile = "GPUCC = nvcc\nFLAGS = -DTILE=8\nSOURCES = $(shell find src -name '*.cu')" + RULES
    project = project_of({"Makefile": makefile.encode()})

    assert answers(project) == ["unknown", "unknown"]
    assert project.compilation("src/nv.cu").stated.macros == {"TILE": "8"}


def test_a_makefile_in_another_folder_may_build_it_for_amd():
    files = {
        "src/Makefile": b"a: both.cu nv.cu\n\tnvcc $^\n",
        "red/Makefile": b"a: ../src/both.cu\n\thipcc $^\n",
    }

    assert answers(project_of(files)) == ["yes", "unknown"]


@pytest.mark.parametrize("variable", ["HIPCONFIG", "ROCM_PATH"])
def test_a_variable_that_locates_rocm_is_a_switch(variable):
    start = f"SOURCES = src/both.cu\nifdef {variable}\nGPUCC = hipcc\nelse\nGPUCC = nvcc\n"
    makefile = f"{start}SOURCES += src/nv.cu\nendif{RULES}"

    assert answers(project_of({"Makefile": makefile.encode()})) == ["yes", "no"]


def test_a_compiler_that_an_outer_makefile_names():
    makefile = b"a: src/nv.cu\n\t$(NVCC) $<\nb: src/both.cu\n\t$(HIPCC) $<\n"

    assert answers(project_of({"Makefile": makefile})) == ["yes", "no"]


def test_a_costly_recipe_for_many_sources_is_still_read():
    sources = [f"src/k{number}.cu" for number in range(600)]
    start = "GPUCC = hipcc\nSOURCES = $(wildcard src/*.cu)\nFLAGS = " + "$(dir $@) " * 300
    project = project_of({"Makefile": (start + RULES).encode()}, sources)

    assert set(answers(project, sources)) == {"yes"}


def test_a_feature_of_any_build_type_is_on_around_a_whole_source():
    files = {
        "Makefile": "T ?= plain\ninclude types/make.$(T)\nall: src/both.cu\n\thipcc $(D) $<\n",
        "types/make.plain": "D += -DPLAIN\n",
        "types/make.mhd": "D += -DMHD\n# D += -DOLD\n",
        "types/make.cuda": "D += -DTENSOR\n",
    }
    for feature, is_on in (("MHD", True), ("OLD", False), ("TENSOR", False)):
        project = project_of({**files, "src/both.cu": f"#ifdef {feature}\nint x;\n#endif\n"})
        assert (feature in project.compilation("src/both.cu").macros) == is_on
