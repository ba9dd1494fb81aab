"""Puts the packages together as one ROCm root, tries it, and only then makes it the one in use."""

import fcntl
import json
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from waveport.build.install import conda, debian
from waveport.build.install.clients import InstallError, call
from waveport.process import scrubbed_environment
from waveport.rocm import HIP_HEADER, installed_root
from waveport.vendors.rocm_packages import HIP, ROCM_LIBRARIES

_RECORD = "share/waveport/packages.json"
_DEVICE_LIBRARIES = f"rocm-device-libs-{conda.CLANG}"
_PROGRAM = """\
#include <hip/hip_runtime.h>
__global__ void wave(float* x) { x[threadIdx.x] = __shfl_down(sinf(x[0]), 1); }
int main() { wave<<<1, 64>>>(nullptr); }
"""


def installed_packages(root: Path) -> dict[str, str]:
    """The version of each package in a root that was installed here; else nothing."""
    with suppress(OSError, ValueError):
        return dict(json.loads((root / _RECORD).read_bytes()))
    return {}


def install(progress: Callable[[str], None], *, release: tuple[int, ...], force: bool) -> bool:
    """False if it was there already. Raises `InstallError`, and then nothing has changed."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise InstallError("ROCm's packages are for Linux on x86-64")
    link = installed_root()
    try:
        with _one_at_a_time(link.with_name("installs"), progress) as installs:
            present = installed_packages(link).get(HIP.debian)
            suits = present and debian.release_of(present)[: len(release)] == release
            if suits and (link / HIP_HEADER).is_file() and not force:
                return False
            client = conda.find_client()
            root = Path(tempfile.mkdtemp(prefix="rocm-", dir=installs))
            root.chmod(0o755)
            _fill(root, client, release, progress)
            # Renaming a link is atomic, and a conda prefix must not be moved.
            pointer = installs / "link"
            pointer.symlink_to(root.relative_to(link.parent))
            pointer.replace(link)
    except OSError as error:
        raise InstallError(f"cannot write {error.filename or link}: {error.strerror}") from None
    return True


@contextmanager
def _one_at_a_time(installs: Path, progress: Callable[[str], None]) -> Iterator[Path]:
    """Before and after, it deletes every root but the one in use, as a killed run leaves one."""

    def clear() -> None:
        for left in installs.iterdir():
            if left.is_symlink():
                left.unlink()
            elif left.resolve() != installed_root().resolve():
                shutil.rmtree(left, ignore_errors=True)

    installs.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    installs.mkdir(exist_ok=True)
    with installs.with_suffix(".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress("Waiting for another installation")
            fcntl.flock(lock, fcntl.LOCK_EX)
        clear()
        try:
            yield installs
        finally:
            clear()


def _fill(
    root: Path, client: str, release: tuple[int, ...], progress: Callable[[str], None]
) -> None:
    scratch = root / "scratch"
    progress("[1/4] Reading Debian's lists of packages, and checking their signatures")
    apt = debian.open_archive(scratch / "apt")
    names = [package.debian for package in (HIP, *ROCM_LIBRARIES)]
    packages = debian.choose_versions(apt.versions([*names, _DEVICE_LIBRARIES]), release)
    major, minor = debian.release_of(packages[HIP.debian])
    progress(f"[2/4] Fetching the headers of ROCm {major}.{minor}: {len(packages)} packages")
    apt.unpack(packages, scratch)
    progress(f"[3/4] Fetching clang {conda.CLANG} and HIP's runtime library, about 300 MB")
    packages |= conda.create_prefix(client, root / "llvm", scratch / "conda")
    _arrange(root, scratch / "usr", f"{major}.{minor}")
    progress("[4/4] Building and linking a program for gfx942")
    _try_out(root, scratch)
    shutil.rmtree(scratch)
    _write(root / _RECORD, json.dumps(packages, indent=2))


def _arrange(root: Path, unpacked: Path, release: str) -> None:
    """As AMD lays out /opt/rocm, which is what clang, CMake and projects expect."""
    llvm = root / "llvm"
    (root / "lib").symlink_to("llvm/lib")
    (root / "share").mkdir()
    for part in ("include", "share/hip", "share/cmake", "share/doc"):
        if (unpacked / part).is_dir():
            (unpacked / part).rename(root / part)
    # Debian's device libraries are of a later release than conda-forge's.
    bitcode = next(unpacked.rglob("ockl.bc"), None) or next(llvm.rglob("ockl.bc"))
    shutil.copytree(bitcode.parent, root / "amdgcn/bitcode")
    for program in llvm.glob(f"bin/*-{conda.CLANG}"):
        with suppress(FileExistsError):
            program.with_name(program.name.rpartition("-")[0]).symlink_to(program.name)
    for stale in ("hip", "hip-lang"):  # conda-forge's name files that it does not ship
        shutil.rmtree(llvm / "lib/cmake" / stale, ignore_errors=True)
    for template, places in {
        "hipcc": ["bin/hipcc"],
        "hipconfig": ["bin/hipconfig"],
        "clang.cfg": ["llvm/bin/clang.cfg", "llvm/bin/clang++.cfg"],
        "hip-config.cmake": ["lib/cmake/hip/hip-config.cmake"],
        "hip-lang-config.cmake": ["lib/cmake/hip-lang/hip-lang-config.cmake"],
        "version.cmake": ["lib/cmake/hip/hip-config-version.cmake"],
    }.items():
        text = (files(__package__) / "files" / template).read_text().replace("@RELEASE@", release)
        for place in places:
            _write(root / place, text)
    _write(root / ".info/version", f"{release}.0\n")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    if text.startswith("#!"):
        path.chmod(0o755)


def _try_out(root: Path, scratch: Path) -> None:
    (scratch / "wave.hip").write_text(_PROGRAM)
    command = [str(root / "bin/hipcc"), "--offload-arch=gfx942", "wave.hip", "-o", "wave"]
    try:
        call(command, folder=scratch, environment=scrubbed_environment())
    except InstallError as error:
        cure = "" if shutil.which("g++") else ". clang uses the system's C++ library: install g++"
        raise InstallError(f"the new compiler does not work. {error}{cure}") from None
