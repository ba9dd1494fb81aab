"""The vendors' libraries in the emulator: models of its own, and NVIDIA's host code for Thrust."""

import importlib.util
from collections.abc import Iterator
from pathlib import Path

_CUB_PARTS = {
    "block": """adjacent_difference discontinuity exchange load merge_sort radix_sort raking_layout
        reduce scan store""",
    "warp": "exchange load reduce scan store",
    "thread": "load operators reduce store",
    "device": """histogram merge_sort partition radix_sort reduce run_length_encode scan
        segmented_radix_sort segmented_reduce segmented_sort select""",
}
_CUB_OTHERS = """
    config version util_allocator util_arch util_debug util_macro util_namespace util_ptx util_type
    iterator/constant_input_iterator iterator/counting_input_iterator
    iterator/transform_input_iterator
    """.split()  # noqa: SIM905
# These are the GPU's hardware, and have no meaning on the host.
_OF_HARDWARE = ("annotated_ptr", "barrier", "discard_memory", "pipeline", "ptx")
# Thrust and libcu++ must take g++ for a host compiler.
_HIDDEN = """
    __CUDACC__ __NVCC__ __CUDA_ARCH__ __CUDACC_VER_MAJOR__ __CUDACC_VER_MINOR__ __HIPCC__ __HIP__
    """.split()  # noqa: SIM905


def cccl_folder() -> Path | None:
    """The headers of Thrust and libcu++, which pip installs on Linux."""
    try:
        spec = importlib.util.find_spec("nvidia.cuda_cccl")
    except ModuleNotFoundError:
        return None
    return Path(next(iter(spec.submodule_search_locations or ""))) / "include" if spec else None


def library_headers() -> Iterator[tuple[str, str]]:
    """The names by which code includes a library, and what each such file holds."""
    parts = (
        f"{kind}/{kind}_{part}" for kind, names in _CUB_PARTS.items() for part in names.split()
    )
    for name in (*parts, *_CUB_OTHERS):
        yield f"cub/{name}.cuh", "#include <cub/cub.cuh>\n"
        yield f"hipcub/{name}.hpp", "#include <hipcub/hipcub.hpp>\n"
    if not (cccl := cccl_folder()):
        return
    for folder in ("thrust", "thrust/iterator", "thrust/random", "cuda", "cuda/std"):
        for file in (cccl / folder).iterdir():
            if file.is_file() and not file.name.startswith("_") and file.name not in _OF_HARDWARE:
                yield f"{folder}/{file.name}", _as_host_code(file)
    for vendor in ("cuda", "hip"):
        yield f"thrust/system/{vendor}/execution_policy.h", "#include <thrust/execution_policy.h>\n"
    for name in _OF_HARDWARE:
        yield f"cuda/{name}", ""


def _as_host_code(header: Path) -> str:
    hide = "".join(f'#pragma push_macro("{name}")\n#undef {name}\n' for name in _HIDDEN)
    show = "".join(f'#pragma pop_macro("{name}")\n' for name in _HIDDEN)
    extra = "#include <waveport/thrust.h>\n" if header.match("thrust/execution_policy.h") else ""
    serial = "#undef THRUST_DEVICE_SYSTEM\n#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP\n"
    return f'#pragma once\n{serial}{hide}#include "{header}"\n{extra}{show}'
