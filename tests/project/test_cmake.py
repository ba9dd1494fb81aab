import pytest

from waveport.project.cmake import listed_files


@pytest.mark.parametrize(
    ("condition", "reachable"),
    [
        ('GPU_LANG STREQUAL "CUDA"', False),
        ('GPU_LANG STREQUAL "CUDA" AND (ARCHS OR FORCE)', False),
        ('GPU_LANG STREQUAL "CUDA" OR GPU_LANG STREQUAL "HIP"', True),
        ("NOT USE_ROCM", False),
        ("USE_CUDA", True),
        ("BUILD_TESTS", True),
    ],
)
def test_a_source_under_a_condition(condition, reachable):
    script = f"if({condition})\n  add_library(k a/k.cu)  # b/old.cu\nendif()\n"
    assert listed_files(script) == {"a/k.cu": reachable}


def test_the_arms_after_the_amd_one_are_for_others():
    script = "if(USE_HIP)\n set(S amd.cu both.cu)\nelse()\n set(S nv.cu\n both.cu)\nendif()"
    assert listed_files(script) == {"amd.cu": True, "both.cu": True, "nv.cu": False}
