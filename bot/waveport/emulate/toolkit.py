"""A folder that a build takes for both a CUDA toolkit and a ROCm installation."""

import fcntl
import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import waveport
from waveport.cache import digest
from waveport.emulate.settings import SITE, Settings
from waveport.emulate.stand_ins.compiling import macro_flags
from waveport.emulate.stand_ins.main import HOST_COMPILERS, PROGRAMS
from waveport.emulator import Gpu, identity
from waveport.emulator.compiler import Compiler, with_toolkits_last
from waveport.emulator.dialect import dialects
from waveport.emulator.installation import BuiltRuntime
from waveport.emulator.objects import shared_runtime

_PACKAGE = Path(__file__).parent
_LIBRARIES = """
    libamdhip64.so libcublas.so libcublasLt.so libcublas_static.a libcublasLt_static.a libcuda.so
    libcudadevrt.a libcudart.so libcudart_static.a libcufft.so libculibos.a libcurand.so
    libcusolver.so libcusparse.so libhipblas.so libhiprand.so libnvidia-ml.so libnvrtc.so
    libnvToolsExt.so librocblas.so librocrand.so
    """.split()  # noqa: SIM905
_CMAKE_PACKAGES = "hip hip-lang hipblas hipcub hiprand rocblas rocprim rocrand rocthrust"
_ROOT_VARIABLES = """
    CUDA_BIN_PATH CUDA_DIR CUDA_HOME CUDA_PATH CUDA_ROOT CUDA_TOOLKIT_ROOT_DIR CUDAToolkit_ROOT
    HIP_HOME HIP_PATH ROCM_HOME ROCM_PATH
    """.split()  # noqa: SIM905
_HEADERS_LOOKED_FOR = ("cuda.h", "cuda_runtime.h", "device_functions.h", "hip/hip_runtime.h")
_ANY_VERSION = "set(PACKAGE_VERSION {})\nset(PACKAGE_VERSION_COMPATIBLE TRUE)\n"


@dataclass(frozen=True)
class Runtime:
    """What the toolkits of every run for one GPU share."""

    library: Path
    host_includes: list[Path]
    identity: str


def install_runtime(gpu: Gpu, cache: Path) -> Runtime:
    """Raises `BuildStoppedError`."""
    compiler, built = shared_runtime(gpu, cache)
    own = [path for path in sorted(_PACKAGE.rglob("*")) if path.suffix in (".h", ".cpp")]
    version = digest([identity(), *(path.read_bytes() for path in own)])[:24]
    folder = cache / f"emulate/runtime-{version}"
    library = folder / f"libwaveport-{gpu.target.name if gpu.target else 'nvidia'}.so"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not library.exists():
            _write_host_headers(built.folder / "include", folder / "include")
            _link_runtime(compiler, built, library)
    theirs = [flag.removeprefix("-isystem") for flag in built.flags if flag.startswith("-isystem")]
    return Runtime(library, [folder / "include", *map(Path, theirs)], version)


def _write_host_headers(theirs: Path, folder: Path) -> None:
    """The emulator's headers count on its prelude, which a file without kernels does not get."""
    shutil.copytree(_PACKAGE / "toolkit_files/include", folder, dirs_exist_ok=True)
    for header in (theirs / "hip").rglob("*.h"):
        name = header.relative_to(theirs)
        types = "waveport/float16.h" if any(map(name.stem.count, ("16", "fp8"))) else "stddef.h"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(
            f"#include <waveport/host.h>\n#include <{types}>\n#include_next <{name}>\n"
        )


def _link_runtime(compiler: Compiler, built: BuiltRuntime, library: Path) -> None:
    """Its path is its name, so that a program finds it with no search path."""
    draft = library.with_suffix(".draft")
    target = {"WAVEPORT_TARGET": dialects(built.gpu, hip=False)[0].both_passes["WAVEPORT_TARGET"]}
    compiler.build_own(
        *("-std=c++17", "-shared", "-fPIC", f"-I{built.folder}/include", *macro_flags(target)),
        *(
            _PACKAGE / "programs.cpp",
            _PACKAGE / "kernels.cpp",
            built.runtime,
            "-pthread",
            "-ldl",
            "-o",
            draft,
        ),
        *("-Xlinker", f"-soname={library}", "-Wl,-z,nodelete,-z,now"),
    )
    draft.replace(library)


def write_toolkit(settings: Settings) -> None:
    root = Path(settings.toolkit)
    for name in ("bin", "include", "lib/stubs", "llvm/bin", "nvvm/libdevice"):
        (root / name).mkdir(parents=True)
    (root / "lib64").symlink_to("lib")
    (root / "hip").symlink_to(".")
    settings.write(root / "settings.json")
    for name in PROGRAMS:
        if name not in HOST_COMPILERS or shutil.which(name, path=settings.path):
            _write_program(root / "bin" / name, name)
    for name in ("clang++", "amdclang++"):
        (root / "llvm/bin" / name).symlink_to("../../bin/amdclang++")
    for name in _LIBRARIES:
        (root / "lib" / name).write_text(f'INPUT("{settings.runtime}")\n')
    for package in _CMAKE_PACKAGES.split():
        (folder := root / "lib/cmake" / package).mkdir(parents=True)
        shutil.copy(
            _PACKAGE / "toolkit_files/cmake/hip-config.cmake", folder / f"{package}-config.cmake"
        )
        version = _ANY_VERSION.format("{}.{}.0".format(*settings.rocm))
        (folder / f"{package}-config-version.cmake").write_text(version)
    for name in _HEADERS_LOOKED_FOR:
        (root / "include" / name).parent.mkdir(exist_ok=True)
        (root / "include" / name).write_text(f"#include_next <{name}>\n")


def _write_program(path: Path, name: str) -> None:
    """It runs in waveport's own Python, whatever the build does to the environment."""
    installed = (each for each in sys.path if os.path.isabs(each) and Path(each) != Path.cwd())  # noqa: PTH117
    search = [*installed, os.fspath(Path(waveport.__file__).parent.parent)]
    code = (
        f"import sys; sys.path[:] = {search!r}; "
        "from waveport.emulate.stand_ins.main import main; sys.exit(main())"
    )
    settings = os.fspath(path.parent.parent / "settings.json")
    words = shlex.join([sys.executable, "-I", "-S", "-c", code, settings, name])
    path.write_bytes(os.fsencode(f'#!/bin/sh\nexec {words} "$@"\n'))
    path.chmod(0o755)


def toolkit_environment(settings: Settings, inherited: Mapping[str, str]) -> dict[str, str]:
    root, inherited = settings.toolkit, with_toolkits_last(inherited)

    def first(name: str, *folders: str) -> dict[str, str]:
        return {name: os.pathsep.join(filter(None, [*folders, inherited.get(name)]))}

    # Make would prefer these to the stand-ins.
    replaced = {
        name: f"{root}/bin/{program}"
        for name, value in inherited.items()
        if (program := Path(value).name) in ("nvcc", "hipcc") and "/" in value
    }
    return {
        **inherited,
        **replaced,
        **dict.fromkeys(_ROOT_VARIABLES, root),
        **first("PATH", f"{root}/bin"),
        **first("LIBRARY_PATH", f"{root}/lib"),
        **first("CPLUS_INCLUDE_PATH", *settings.host_includes),
        **first("CMAKE_PREFIX_PATH", root),
        **first("PYTHONPATH", os.fspath(SITE)),
        "CUDACXX": f"{root}/bin/nvcc",
        "HIPCXX": f"{root}/llvm/bin/clang++",
        "PYTEST_PLUGINS": ",".join(
            filter(None, ["waveport_emulate.pytest_plugin", inherited.get("PYTEST_PLUGINS")])
        ),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONHASHSEED": inherited.get("PYTHONHASHSEED", "0"),
        "TORCH_EXTENSIONS_DIR": f"{settings.state}/torch-extensions",
        "UV_NO_SYNC": "1",
        "WAVEPORT_TOOLKIT": root,
    }
