"""Writes waveport/hipnames.tsv, the CUDA-to-HIP name table, from the vendors' headers.

    python bot/scripts/generate_hipnames.py ROCM_ROOT > bot/waveport/vendors/hipnames.tsv

ROCM_ROOT holds the headers of ROCm 7.2, as `waveport toolchain install` leaves them. NVIDIA's
headers are fetched from its own wheels, about 1 GB. What AMD's libraries declare, and which release
first had a name, is read from AMD's Python bindings, which are generated from their headers. Pairs
that were dropped for their parameters go to standard error.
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
    "nvidia-cuda-crt==13.0.88",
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
# The runtime's bindings for each release. The last is newer than the headers that we read.
RELEASES = {
    "6.2": "hip-python==6.2.0.499.16",
    "6.3": "hip-python==6.3.0.540.30",
    "6.4": "hip-python==6.4.0.549.36",
    "7.0": "hip-python==7.0.0.555.40",
    "7.1": "hip-python==7.1.0.555.40",
    "7.2": "hip-python==7.2.0.562.43",
    "10.0": "rocm-bindings-hip==10.0.0.0.1.2",
}
RUNTIME_DECLARATIONS = re.compile(r"cy?hip(rtc)?\.pxd")
DEVICE_HEADERS = re.compile(r"(device_(double_)?functions|sm_\d+_intrinsics|cuda_(fp16|bf16))\.h")
AMD_DECLARATIONS = re.compile(r"(chip(blas|fft|rand|solver|sparse)|cyhipblaslt)\.pxd")
CORE_HEADERS = re.compile(
    r"(cuda|cuda_runtime|cuda_runtime_api|cuda_(fp16|bf16|fp8|fp6|fp4)|cuComplex|math_constants|nvrtc"
    r"|channel_descriptor|cuda_gl_interop|cuda_profiler_api|driver_functions"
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


def read_code(headers: Iterable[str]) -> str:
    """Without comments, strings and `#include` lines."""
    noise = re.compile(r'/\*.*?\*/|//[^\n]*|"[^"\n]*"|#\s*(?:include|error|warning)[^\n]*', re.S)
    return "\n".join(noise.sub(" ", header) for header in headers)


def read_api(headers: Iterable[str]) -> Api:
    code = read_code(headers)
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
                    if member.parent.name in ("include", "crt") or member.suffix == ".pxd":
                        yield member.name, wheel.read(str(member)).decode("latin-1")


def bound_names(wheels: Iterable[str], files: re.Pattern[str]) -> set[str]:
    declarations = "\n".join(text for name, text in files_of(wheels) if files.fullmatch(name))
    return set(re.findall(r"\w+", re.sub(r"#.*", "", declarations)))


def arrivals(by_release: dict[str, set[str]]) -> dict[str, str]:
    """The first release with each of the runtime's names that the oldest one lacks."""
    first: dict[str, str] = {}
    for release, names in by_release.items():
        first = dict.fromkeys(names, release) | first
    oldest = next(iter(by_release))
    return {name: release for name, release in first.items() if release != oldest}


def intrinsics(nvidia: list[tuple[str, str]]) -> set[str]:
    code = read_code(text for name, text in nvidia if DEVICE_HEADERS.fullmatch(name))
    declarations = re.findall(r"^.*(?:__device__|_DECL__).*", code, re.MULTILINE)
    return {n for line in declarations for n in re.findall(r"\b(__[a-z]\w*[^\W_])\s*\(", line)}


def tables(
    nvidia: list[tuple[str, str]], include: Path, bound: set[str], arrived: dict[str, str]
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

    names = kept(counterparts(cuda, hip)) | overrides["name"]
    newest = Api(hip.names.union(arrived), hip.functions)
    later = {n: new for n, new in kept(counterparts(cuda, newest)).items() if new not in hip.names}
    later = {n: new for n, new in later.items() if n not in names}
    runtime = {name for name in cuda.functions if name.startswith("cuda")}
    has_one = re.compile("|".join(overrides["not-absent"]))
    absent = {
        name: "runtime" if name in runtime else "device"
        for name in (runtime | intrinsics(nvidia)) - names.keys() - later.keys() - hip.names
        if not has_one.fullmatch(name)
    }
    return {
        "absent": absent,
        "later-name": later,
        "since": {
            name: release
            for name in (*names.values(), *later.values())
            if (release := arrived.get(name) or _stated_release(name, overrides["since"]))
        },
        "header": overrides["header"],
        "library-header": overrides["library-header"],
        "name": names,
        "library-name": kept(swaps) | overrides["library-name"],
    }


def _stated_release(name: str, stated: dict[str, str]) -> str | None:
    return next((release for names, release in stated.items() if re.fullmatch(names, name)), None)


def main() -> None:
    include = Path(sys.argv[1], "include")
    bound = bound_names(AMD_WHEELS, AMD_DECLARATIONS)
    runtimes = {r: bound_names([wheel], RUNTIME_DECLARATIONS) for r, wheel in RELEASES.items()}
    sections = tables(list(files_of(WHEELS)), include, bound, arrivals(runtimes))
    print("# Written by bot/scripts/generate_hipnames.py: change its overrides, not this file.")
    print(
        "# In the library sections the counterparts exist, but their parameters were not compared."
    )
    for kind, pairs in sections.items():
        print(f"[{kind}]", *(f"{cuda}\t{pairs[cuda]}" for cuda in sorted(pairs)), sep="\n")


if __name__ == "__main__":
    main()
