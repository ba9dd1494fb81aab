from textwrap import dedent

import pytest

from tests.project.projects import answers, deciding_text, project_of
from waveport.project.compilation import Translation

START = """\
import glob, os, torch
from pathlib import Path
from setuptools import setup
from torch.utils.cpp_extension import CUDAExtension, ROCM_HOME
sources = ["src/both.cu"]
"""
END = '\nsetup(ext_modules=[CUDAExtension("ops", sources)])\n'

FOR_NVIDIA = {
    "version": 'if not torch.version.hip:  # here\n    sources.append("src/nv.cu")',
    "home": 'sources += [] if ROCM_HOME is not None else ["src/nv.cu"]  # here',
    "environment": 'if os.getenv("USE_ROCM", "0") != "1":  # here\n    sources += ["src/nv.cu"]',
    "glob": """
        here = Path(__file__).parent
        if torch.version.cuda and not torch.version.hip:  # here
            sources += [str(path) for path in (here / "src").rglob("n*.cu")]""",
    "filtered": """
        sources = glob.glob(os.path.join("src", "*.cu"))
        if torch.version.hip:
            sources = [s for s in sources if "nv" not in os.path.basename(s)]  # here""",
    "removed": """
        sources = sorted(glob.glob("**/*.cu", recursive=True))
        if torch.version.hip is not None:
            sources.remove("src/nv.cu")  # here""",
    "function that probes": """
        def is_rocm():
            return os.system("rocminfo") == 0
        def more():
            if is_rocm():  # here
                return []
            return ["src/nv.cu"]
        sources.extend(more())""",
    "named back end": """
        backend = os.environ.get("BACKEND", "cuda")
        if backend == "cuda":  # here
            sources.append("src/nv.cu")
        elif backend == "rocm":
            pass""",
}
MAYBE_FOR_AMD = {
    "option": 'if os.getenv("FAST") or not torch.version.hip:\n    sources.append("src/nv.cu")',
    "no AMD build": 'if torch.version.cuda:\n    sources.append("src/nv.cu")',
    "refused": 'if torch.version.hip:\n    raise SystemExit\nsources.append("src/nv.cu")',
    "CUDA switch": """
        flags = ["-DRED"] if torch.version.hip else []
        if os.getenv("FORCE_CUDA") == "1" or torch.cuda.is_available():
            sources.append("src/nv.cu")""",
    "unknown list": 'sources += find_them() if torch.version.hip else ["src/nv.cu"]',
    "translated": 'sources += convert(["src/nv.cu"]) if torch.version.hip else ["src/nv.cu"]',
}


def setup_py(middle, **files):
    return project_of({"setup.py": START + dedent(middle) + END, **files})


@pytest.mark.parametrize("script", FOR_NVIDIA.values(), ids=FOR_NVIDIA)
def test_a_source_for_nvidia_alone_with_the_line_that_decides(script):
    project = setup_py(script)

    assert answers(project) == ["yes", "no"]
    assert deciding_text(project, "src/nv.cu").endswith("# here")


@pytest.mark.parametrize("script", MAYBE_FOR_AMD.values(), ids=MAYBE_FOR_AMD)
def test_a_source_that_amd_may_build_is_not_ruled_out(script):
    assert "no" not in answers(setup_py(script))


def test_the_projects_own_modules_are_followed():
    helper = "import torch\ndef more():\n    return [] if torch.version.hip else ['src/nv.cu']\n"
    project = setup_py("from tools.gpu import more\nsources += more()", **{"tools/gpu.py": helper})

    assert answers(project) == ["yes", "no"]
    assert project.built("src/nv.cu").path == "tools/gpu.py"


def test_an_extension_has_its_sources_flags_and_place():
    script = """\
        import os, torch
        from torch.utils import cpp_extension
        root = os.path.dirname(os.path.abspath(__file__))
        flags = ["-O3", f"-DTILE={4 * 8}"] + (["-DRED"] if torch.version.hip else ["-DGREEN"])
        if os.getenv("DEBUG"):
            flags.append("-DTRACE")
        cpp_extension.CUDAExtension(
            name="ops",
            sources=["src/both.cu"],
            include_dirs=[os.path.join(root, "inc"), "/usr/elsewhere"],
            define_macros=[("PLAIN", None)],
            extra_compile_args={"cxx": ["-DHOST"], "nvcc": flags},
        )"""
    project = project_of({"setup.py": script, "inc/a.h": ""})

    (made,) = project.build_files.artifacts
    assert (made.name, made.at, made.sources["src/both.cu"].line) == ("ops", ("setup.py", 7, 13), 9)
    assert made.flags.macros == {"PLAIN": "1", "TILE": "32", "RED": "1"}
    assert made.host_flags.macros == {"PLAIN": "1", "HOST": "1"}
    assert made.flags.include_folders == ("inc",)
    assert project.compilation("src/both.cu").translation is Translation.HIPIFY


def test_nobody_forces_cudas_arm_where_amd_has_its_own():
    script = """
        import os, torch
        sources = ["src/both.cu"]
        if torch.version.cuda is not None or os.getenv("TORCH_CUDA_ARCH_LIST"):
            sources.append("src/nv.cu")
        elif torch.version.hip:
            pass
        CUDAExtension("ops", sources)"""

    assert answers(project_of({"setup.py": script})) == ["yes", "no"]


def test_sources_from_a_product_and_a_table():
    script = """
        import torch
        from itertools import product
        names = ["both"] if torch.version.hip else ["both", "nv"]
        paths = {name: f"{folder}/{name}.cu" for folder, name in product(["src"], names)}
        CUDAExtension("ops", list(paths.values()))"""

    assert answers(project_of({"setup.py": script})) == ["yes", "no"]


def test_a_copy_under_another_suffix_stands_for_its_own_original():
    script = """
        import torch
        CUDAExtension("ops", ["red/api.cu" if torch.version.hip else "green/api.cpp"])"""
    paths = ["red/api.cpp", "green/api.cpp"]

    assert answers(project_of({"setup.py": script}, paths), paths) == ["yes", "no"]


@pytest.mark.parametrize("variable", ["ROCM_VERSION", "ROCM_HOME"])
def test_a_variable_that_only_rocms_users_set(variable):
    script = f"""
        import os
        more = [] if os.environ.get("{variable}", None) else ["src/nv.cu"]
        CUDAExtension("ops", ["src/both.cu", *more])"""

    assert answers(project_of({"setup.py": script})) == ["yes", "no"]
