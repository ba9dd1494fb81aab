"""Writes waveport/hipnames.tsv, the CUDA-to-HIP name table, from the vendors' headers.

    python bot/scripts/generate_hipnames.py [ROCM_ROOT] > bot/waveport/vendors/hipnames.tsv

ROCM_ROOT defaults to the one that .ci/install-toolchain makes. NVIDIA's headers are fetched from
its own wheels, about 1 GB. What AMD's libraries declare is read from AMD's Python bindings, which
are generated from their headers. Pairs that were dropped for their parameters go to standard error.
"""

import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

HERE = Path(__file__).parent
WHEELS = (
    "nvidia-cuda-runtime-cu12==12.9.79",  # for the names that CUDA 13 removed
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-cuda-nvrtc==13.0.88",
    "nvidia-cuda-profiler-api==13.0.85",
    "nvidia-cublas==13.1.0.3",
    "nvidia-cufft==12.0.0.61",
    "nvidia-curand==10.4.0.35",
    "nvidia-cusolver==12.0.4.66",
    "nvidia-cusparse==12.6.3.3",
)
# Those of ROCm 7.0 have every library but hipBLASLt.
AMD_WHEELS = ("hip-python==7.0.0.555.40", "rocm-bindings-libraries==10.0.0.0.1.2")
AMD_DECLARATIONS = re.compile(r"(chip(blas|fft|rand|solver|sparse)|cyhipblaslt)\.pxd")
CORE_HEADERS = re.compile(
    r"(cuda|cuda_runtime|cuda_runtime_api|cuda_(fp16|bf16|fp8)|cuComplex|math_constants|nvrtc"
    r"|channel_descriptor|cuda_profiler_api|driver_functions"
    r"|(driver|library|surface|texture)_types)\.h"
)
LIBRARY_HEADERS = re.compile(
    r"(cublas_api|cublas_v2|cublasLt|cufft|cufftXt|cusparse|cusolver(Dn|_common)"
    r"|curand(_(kernel|uniform|normal|lognormal|poisson|discrete))?)\.h"
)
LIBRARY_PREFIX = re.compile(r"cu(?=blas|fft|rand|solver|sparse)|CU(?=BLAS|FFT|RAND|SOLVER|SPARSE)")

# Each CUDA pattern with its HIP spellings, best first. Case and underscores are not compared.
SPELLINGS = (
    (r"cudaDevAttr(\w+)", ("hipDeviceAttribute{}",)),
    (r"cuda([A-Z]\w*)", ("hip{}", "hip{}_t")),
    (r"CUDART_(\w+)", ("HIP_{}",)),
    (r"CUDA_ERROR_(\w+)", ("hipError{}",)),
    (r"CU(?:DA)?_(\w+)", ("HIP_{}",)),
    (r"CU([a-z]\w*)", ("hip{}_t", "hip{}")),
    (r"cu([A-Z]\w*)", ("hipDrv{}", "hipModule{}", "hip{}")),
    (r"make_cu(?:da)?(\w+)", ("make_hip{}",)),
    (r"__(?:nv|NV)_(\w+)", ("__hip_{}",)),
    (r"(?:nvrtc|NVRTC_)(\w+)", ("hiprtc{}",)),
)


@dataclass(frozen=True)
class Api:
    names: frozenset[str]
    functions: dict[str, set[range]]  # the numbers of arguments that each overload takes


def read_api(headers: Iterable[str]) -> Api:
    """The names that the headers use outside comments, strings and `#include` lines."""
    noise = re.compile(r'/\*.*?\*/|//[^\n]*|"[^"\n]*"|#\s*(?:include|error|warning)[^\n]*', re.S)
    code = "\n".join(noise.sub(" ", header) for header in headers)
    declarations = re.sub(r"\b__dv\([^()]*\)|\b__dparm\([^()]*\)", "= 0", code)
    functions: dict[str, set[range]] = {}
    prototype = r"\b(?:cudaError_t|CUresult|hipError_t)\s+(?:CUDA\w*API\s+)?(\w+)\s*\(([^()]*)\)"
    for name, listed in re.findall(prototype, declarations):
        flat = re.sub(r"<[^<>]*>", "", listed)
        parameters = [part for part in flat.split(",") if part.strip() not in ("", "void")]
        required = sum("=" not in parameter for parameter in parameters)
        functions.setdefault(name, set()).add(range(required, len(parameters) + 1))
    return Api(frozenset(re.findall(r"\b[A-Za-z_]\w*", code)), functions)


def folded(name: str) -> str:
    """Leading underscores stay: they mark a name as private."""
    return re.sub(r"(?<=[^_])_+", "", name).lower()


def counterparts(cuda: Api, hip: Api) -> Iterator[tuple[str, str]]:
    by_fold: dict[str, list[str]] = {}
    for name in sorted(hip.names):
        by_fold.setdefault(folded(name), []).append(name)
    for name in sorted(cuda.names - hip.names):
        for candidate in _candidates(name, by_fold):
            if _interchangeable(name, cuda, candidate, hip):
                yield name, candidate
                break
            print(f"dropped: {name} is not called like {candidate}", file=sys.stderr)


def _candidates(name: str, by_fold: dict[str, list[str]]) -> Iterator[str]:
    for pattern, spellings in SPELLINGS:
        if match := re.fullmatch(pattern, name):
            for spelling in spellings:
                wanted = spelling.format(match[1])
                found = by_fold.get(folded(wanted), [])
                yield from sorted(found, key=lambda n: (n != wanted, n[:3] != wanted[:3]))
            return


def _interchangeable(name: str, cuda: Api, candidate: str, hip: Api) -> bool:
    ours, theirs = cuda.functions.get(name), hip.functions.get(candidate)
    if theirs is None:
        return True
    if ours is None:  # a function behind a macro, or a type that folds to a function's name
        return name[0].islower()
    return any(set(first) & set(second) for first in ours for second in theirs)


def library_swaps(library: Api) -> Iterator[tuple[str, str]]:
    for name in sorted(library.names):
        internal = re.search(r"_H_?$|API$|_VER_|VERSION$|DEPRECATED|^cu[a-z]+$", name)
        if LIBRARY_PREFIX.match(name) and (not internal or name == "curand"):
            swapped = ("HIP" if name.startswith("CU") else "hip") + name[2:]
            yield name, swapped.replace("_v2", "") if name.startswith("cublas") else swapped


def files_of(wheels: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The name and text of each header and Cython declaration file."""
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest"]
        subprocess.run([*download, folder, *wheels], check=True, stdout=sys.stderr)
        for path in sorted(Path(folder).iterdir()):
            with zipfile.ZipFile(path) as wheel:
                for member in map(PurePosixPath, wheel.namelist()):
                    if member.parent.name == "include" or member.suffix == ".pxd":
                        yield member.name, wheel.read(str(member)).decode("latin-1")


def bound_names(bindings: Iterable[tuple[str, str]]) -> set[str]:
    declarations = "\n".join(text for name, text in bindings if AMD_DECLARATIONS.fullmatch(name))
    return set(re.findall(r"\w+", re.sub(r"#.*", "", declarations)))


def tables(
    nvidia: list[tuple[str, str]], include: Path, bound: set[str]
) -> dict[str, dict[str, str]]:
    overrides = tomllib.loads((HERE / "hipnames_overrides.toml").read_text())
    cuda = read_api(text for name, text in nvidia if CORE_HEADERS.fullmatch(name))
    library = read_api(text for name, text in nvidia if LIBRARY_HEADERS.fullmatch(name))
    # The tracing headers name every function again, whether it is public or not.
    hip_headers = (path for path in (include / "hip").rglob("*.h") if "prof" not in path.name)
    hip = read_api(path.read_text(encoding="latin-1") for path in hip_headers)

    for name, counterpart in overrides["name"].items():
        if name not in cuda.names or counterpart not in hip.names:
            sys.exit(f"the override {name} = {counterpart} is not in the vendors' headers")
    for header in overrides["header"].values():
        if not (include / header).is_file():
            sys.exit(f"{header} is not in {include}")
    dropped = re.compile("|".join(overrides["drop"]))
    unbound = re.compile("|".join(overrides["unbound"]))
    swaps = ((n, new) for n, new in library_swaps(library) if new in bound or unbound.fullmatch(n))

    def kept(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        return {name: counterpart for name, counterpart in pairs if not dropped.fullmatch(name)}

    return {
        "header": overrides["header"],
        "library-header": overrides["library-header"],
        "name": kept(counterparts(cuda, hip)) | overrides["name"],
        "library-name": kept(swaps) | overrides["library-name"],
    }


def main() -> None:
    rocm = Path(sys.argv[1]) if sys.argv[1:] else HERE.parents[1] / ".cache/toolchain/rocm"
    sections = tables(list(files_of(WHEELS)), rocm / "include", bound_names(files_of(AMD_WHEELS)))
    print("# Written by bot/scripts/generate_hipnames.py: change its overrides, not this file.")
    print(
        "# In the library sections the counterparts exist, but their parameters were not compared."
    )
    for kind, pairs in sections.items():
        print(f"[{kind}]", *(f"{cuda}\t{pairs[cuda]}" for cuda in sorted(pairs)), sep="\n")


if __name__ == "__main__":
    main()
