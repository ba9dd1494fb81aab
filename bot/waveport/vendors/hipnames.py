"""What HIP calls CUDA's functions, types, constants and headers.

The table, hipnames.tsv, is written by bot/scripts/generate_hipnames.py. Only names that NVIDIA's
headers declare are in it, so a project's own `cudaCheck` or `cublasHandle` is left alone.
"""

import re
from functools import cache
from pathlib import Path
from typing import Literal

from waveport.findings import Release

_NAMES_HEADER = "waveport_cuda_names.h"
# Wider than the table, which has no name that HIP lacks in a library.
NVIDIAS_NAME = re.compile(
    r"cuda[A-Z]\w+|cu(?:Ctx|Device|Func|Graph|Launch|Link|Mem|Module|Stream|TensorMap)[A-Z]\w*"
    r"|cu(?:blas|fft|rand|solver|sparse)[A-Z]\w+|CU_(?:CTX|DEVICE|FUNC|JIT|MEM|TENSOR)_\w+"
    r"|CU(?:BLAS(?:LT)?|FFT|RAND|SOLVER|SPARSE)_(?!\w*(?:CHECK|CALL))\w+|curand_\w+|nvtx[A-Z]\w+"
    # Device functions that HIP lacks, beyond those that the scanner knows.
    r"|__nv_\w+|__uni_sync|__barrier_sync(?:_count)?|__vi(?:add|b)?m(?:ax|in)3?_[su]\d\w+"
    r"|__bfloat162u?(?:char|short|int|ll)_r[nzud]|__(?:float|u?(?:short|int|ll))2bfloat16_r[zud]"
    r"|__u?(?:int|ll)2bfloat16_rn|__half2u?char_rz|__double2half|__hfma2?_relu|__hcmadd"
    r"|__h(?:eq|ne|[gl][et])u?2_mask|__hm(?:ax|in)2_nan|h2?tanh_approx|__fmaf_ieee_r[nzud]"
)


def hip_name(cuda_name: str) -> str | None:
    """None for a name that is not CUDA's, is the same in HIP, or has no drop-in counterpart."""
    return _table()["name"].get(cuda_name) or _table()["library-name"].get(cuda_name)


def lacks_counterpart(name: str) -> bool:
    return bool(NVIDIAS_NAME.fullmatch(name)) and hip_name(name) is None


def hip_header(include_name: str) -> str | None:
    """`include_name` is what stands between the brackets or quotes."""
    return _table()["header"].get(include_name) or _table()["library-header"].get(include_name)


def is_checked(cuda_name: str) -> bool:
    """Whether the counterpart of a name or header is HIP's own, and is called the same way.

    A library's, such as cuBLAS or cuFFT, exists, but may take other parameters.
    """
    return cuda_name in _table()["name"] or cuda_name in _table()["header"]


def first_release(name: str) -> Release | None:
    """Of a name of HIP, or of a CUDA name's counterpart. None: ROCm 6.2 has it, or none does."""
    table = _table()
    hip = table["name"].get(name) or table["later-name"].get(name, name)
    major, _, minor = table["since"].get(hip, "").partition(".")
    return (int(major), int(minor)) if major else None


def absent_names(kind: Literal["device", "runtime"]) -> list[str]:
    """CUDA's intrinsics or runtime functions for which no release has a counterpart."""
    return [name for name, its_kind in _table()["absent"].items() if its_kind == kind]


def is_cuda_name(name: str) -> bool:
    """Whether NVIDIA's headers declare it, and HIP's do not."""
    return any(name in _table()[kind] for kind in ("name", "library-name", "later-name", "absent"))


def write_forwarding_headers(folder: Path) -> Path:
    """Fills `folder` with headers of CUDA's names that forward to HIP, and returns it."""
    table = _table()
    library_names = f"library_{_NAMES_HEADER}"
    files = {
        _NAMES_HEADER: "#include <hip/hip_runtime.h>\n" + _defines(table["name"]),
        library_names: f"#include <{_NAMES_HEADER}>\n" + _defines(table["library-name"]),
    }
    for kind, names in (("header", _NAMES_HEADER), ("library-header", library_names)):
        for cuda, hip in table[kind].items():
            files[cuda] = f"#include <{names}>\n#include <{hip}>\n"
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        # As system headers, they draw no warning where a project defines one of the names itself.
        (folder / name).write_text(f"#pragma once\n#pragma clang system_header\n{content}")
    return folder


def _defines(names: dict[str, str]) -> str:
    return "".join(f"#ifndef {cuda}\n#define {cuda} {hip}\n#endif\n" for cuda, hip in names.items())


@cache
def _table() -> dict[str, dict[str, str]]:
    """By section; a section is a `[kind]` line, then a pair a line."""
    sections = Path(__file__).with_suffix(".tsv").read_text(encoding="ascii").split("\n[")[1:]
    table = {}
    for section in sections:
        kind, _, pairs = section.partition("]")
        words = pairs.split()
        table[kind] = dict(zip(words[::2], words[1::2], strict=True))
    return table
