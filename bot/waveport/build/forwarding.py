"""Headers under NVIDIA's names that lead to AMD's, for a source that nothing else translates."""

from collections.abc import Iterable
from pathlib import Path

from waveport.vendors.headers import (
    HIP_RUNTIME,
    hip_counterpart,
    is_mapped_by_no_translator,
    is_mapped_by_some_translators,
    standard_counterpart,
)
from waveport.vendors.hipnames import hip_header, write_forwarding_headers

RUNTIME = "cuda_runtime.h"  # nvcc includes it unasked, and CUDA sources rely on that

_PREAMBLE = "#pragma once\n#pragma clang system_header\n"
# OCP's formats are NVIDIA's. Where a target lacks them, the compiler says so.
_FP8 = {"__NV_E4M3": "__HIP_E4M3", "__NV_E5M2": "__HIP_E5M2"} | {
    f"__nv_fp8{count}_{form}": f"__hip_fp8{count}_{form}"
    for count in ("", "x2", "x4")
    for form in ("e4m3", "e5m2")
}
_ADDITIONS = {
    "cuda_fp8.h": "".join(
        f"#ifndef {old}\n#define {old} {new}\n#endif\n" for old, new in _FP8.items()
    )
}
_ALWAYS = ("cub/cub.cuh", "cublas_api.h", "thrust/system/cuda/execution_policy.h")


def write_common_headers(folder: Path) -> Path:
    """Those that every translator maps."""
    write_forwarding_headers(folder)
    for name, text in _ADDITIONS.items():
        with (folder / name).open("a") as header:
            header.write(text)
    return write_headers(folder, _ALWAYS)


def further_headers(included: Iterable[str], *, by_hipify: bool) -> list[str]:
    """Of these includes, those that a port would rename, or else only those that hipify does."""

    def is_forwarded(name: str) -> bool:
        if name in _ALWAYS or hip_header(name) or ".." in name:
            return False
        if not by_hipify:
            return bool(hip_counterpart(name) or standard_counterpart(name))
        is_mapped = is_mapped_by_some_translators(name) and not is_mapped_by_no_translator(name)
        return is_mapped and bool(hip_counterpart(name))

    return sorted(filter(is_forwarded, set(included)))


def write_headers(folder: Path, names: Iterable[str]) -> Path:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(_PREAMBLE + _forwarded(name))
    return folder


def write_stand_in(folder: Path, name: str) -> None:
    """It includes AMD's header, and supplies none of CUDA's names."""
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"{_PREAMBLE}#include <{hip_counterpart(name)}>\n")


def _forwarded(name: str) -> str:
    if name == "cublas_api.h":
        return "#include <cublas_v2.h>\n"
    if standard := standard_counterpart(name):
        return f"#include <{standard}>\nnamespace cuda {{ namespace std = ::std; }}\n"
    text = f"#include <{RUNTIME}>\n#include <{hip_counterpart(name) or HIP_RUNTIME}>\n"
    if name.startswith("cub/"):
        text += "namespace cub = hipcub;\n"
    if name.startswith("thrust/"):
        text += "namespace thrust { namespace cuda = hip; }\n"
    return text
