"""Has the installed torch's own hipify make what a ROCm wheel holds, and writes down its table.

Run as `hipify_child.py TORCH OUTPUT [--table-only]`. Of torch, only that tool is imported.
"""

import importlib
import importlib.util
import json
import shutil
import sys
from pathlib import Path
from typing import Any

_SUFFIXES = (".h", ".cuh", ".hpp")
# The two headers that CMake writes, and only for a GPU's wheel.
_GENERATED = {
    "c10/hip/impl/hip_cmake_macros.h": "#define C10_CUDA_BUILD_SHARED_LIBS\n"
    "#define C10_HIP_BUILD_SHARED_LIBS\n",
    "ATen/hip/HIPConfig.h": "#define AT_ROCM_ENABLED() 1\n"
    + "".join(
        f"#define AT_{name}_ENABLED() 0\n"
        for name in ("CUDNN", "CUSPARSELT", "HIPSPARSELT", "MAGMA")
    ),
}


def _load(torch: Path) -> Any:
    spec = importlib.util.spec_from_file_location("hipify", torch / "utils/hipify/__init__.py")
    assert spec
    assert spec.loader
    sys.modules["hipify"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["hipify"])
    return importlib.import_module("hipify.hipify_python")


def _is_translated(header: Path, content: bytes) -> bool:
    """As torch's own build for ROCm chooses: its folders for CUDA, and all of `torch`."""
    if header.parts[0] == "torch":
        return b"cuda" in content.lower()
    return header.parts[0] == "THC" or "cuda" in header.parts[:-1]


def _translate_headers(hipify: Any, headers: Path, output: Path) -> None:
    """hipify goes by each header's place in torch's repository, so they are laid out that way."""
    sources = output / "sources"
    chosen = {}
    for file in headers.rglob("*"):
        header = file.relative_to(headers)
        if file.suffix in _SUFFIXES and _is_translated(header, content := file.read_bytes()):
            folder = sources / ("aten/src" if header.parts[0] in ("ATen", "THC") else "")
            (folder / header).parent.mkdir(parents=True, exist_ok=True)
            (folder / header).write_bytes(content)
            chosen[str(folder / header)] = folder
    results = hipify.hipify(
        project_directory=str(sources),
        output_directory=str(sources),
        show_progress=False,
        hip_clang_launch=True,
    )
    for source, folder in chosen.items():
        result = results[source]
        made = Path(result["hipified_path"] if isinstance(result, dict) else result.hipified_path)
        place = output / "include" / made.relative_to(folder)
        place.parent.mkdir(parents=True, exist_ok=True)
        made.rename(place)
    shutil.rmtree(sources)
    for name, text in _GENERATED.items():
        (output / "include" / name).parent.mkdir(parents=True, exist_ok=True)
        (output / "include" / name).write_text(f"#pragma once\n{text}")


def main(torch: Path, output: Path, *, table_only: bool) -> None:
    hipify = _load(torch)
    table = {
        "pattern": hipify.RE_PYTORCH_PREPROCESSOR.pattern,
        "names": hipify.PYTORCH_MAP,
        "calls": hipify.MATH_TRANSPILATIONS,
    }
    (output / "table.json").write_text(json.dumps(table))
    if not table_only:
        _translate_headers(hipify, torch / "include", output)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), table_only="--table-only" in sys.argv)
