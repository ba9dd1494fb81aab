"""`waveport toolchain`, with stand-ins for the registries' clients. CI runs the real ones."""

import os
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.runner.standins import install_tool
from tests.toolchain import errors_of, hip_compiler
from waveport.build.install.clients import InstallError
from waveport.build.install.debian import choose_versions, release_of
from waveport.build.toolchain import find_hip_compiler

HIP, CUB = "libamdhip64-dev", "libhipcub-dev"
APT_GET = 'case "$*" in *download*) touch hip.deb;; esac'
APT_CACHE = f'echo "{HIP} | 7.1.0-1 | mirror"; echo "{CUB} | 7.1.0-2 | mirror"'
DPKG_DEB = """mkdir -p "$3/usr/include/hip" "$3/usr/include/hipcub" && cd "$3/usr/include"
touch hip/hip_runtime.h hipcub/hipcub.hpp
printf '#define HIP_VERSION_MAJOR 7\\n#define HIP_VERSION_MINOR 1\\n' > hip/hip_version.h"""
CONDA = """mkdir -p "$5/bin" "$5/lib/bitcode" && touch "$5/lib/bitcode/ockl.bc"
printf '#!/bin/sh\\necho clang version 22.1.0\\n' > "$5/bin/clang++-22"
chmod +x "$5/bin/clang++-22" """
PROGRAM = """\
#include <cstdio>
#include <hip/hip_runtime.h>
__global__ void wave(float* x) { x[0] = __shfl_down(x[0], 1); }
int main() { int count; std::puts(hipGetErrorName(hipGetDeviceCount(&count))); }
"""


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """It has no ROCm. Gives a function that replaces one of its programs."""

    def replace(name, script):
        install_tool(tmp_path / "bin", name, "")
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")

    tools = {"apt-get": APT_GET, "apt-cache": APT_CACHE, "dpkg-deb": DPKG_DEB, "micromamba": CONDA}
    for name, script in tools.items():
        replace(name, script)
    for name in ("mkdir", "touch", "chmod", "dirname", "readlink"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    for name in ("ROCM_PATH", "HIPCXX", "MAMBA_EXE", "CONDA_EXE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("WAVEPORT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("WAVEPORT_DEBIAN_MIRROR", f"file:{tmp_path}/mirror")
    monkeypatch.setattr("waveport.rocm._USUAL_ROOTS", (tmp_path / "opt/rocm", tmp_path / "usr"))
    return replace


def installs(tmp_path):
    return sorted((tmp_path / "cache/installs").iterdir())


def test_what_is_installed_is_found_by_later_commands(waveport, machine, tmp_path):
    assert "get it: waveport toolchain install" in waveport("toolchain").out

    done = waveport("toolchain", "install")

    assert done.status == 0, done.err
    assert [line[:5] for line in done.err.splitlines()] == ["[1/4]", "[2/4]", "[3/4]", "[4/4]"]
    compiler = find_hip_compiler()
    assert (compiler.rocm, compiler.release) == (tmp_path / "cache/rocm", (7, 1))
    said = waveport("toolchain").out
    assert "found    libraries  hipCUB\n" in said
    assert "missing  libraries  rocPRIM, rocThrust" in said
    machine("micromamba", "exit 1")
    assert waveport("toolchain", "install").out.startswith("Already installed")


def test_a_rocm_that_is_installed_otherwise_wins(waveport, machine, tmp_path):
    (tmp_path / "opt/rocm/include/hip").mkdir(parents=True)
    (tmp_path / "opt/rocm/include/hip/hip_runtime.h").touch()
    install_tool(tmp_path / "opt/rocm/llvm/bin", "clang++", "")

    assert "opt/rocm wins over it" in waveport("toolchain", "install").out
    assert find_hip_compiler().rocm == tmp_path / "opt/rocm"


def test_an_interruption_leaves_the_earlier_installation_or_none(waveport, machine, tmp_path):
    def interrupted():
        machine("micromamba", f"{CONDA}\nkill $PPID")
        with pytest.raises(SystemExit, match="143"):
            waveport("toolchain", "install", "--force")

    interrupted()
    assert (installs(tmp_path), os.path.lexists(tmp_path / "cache/rocm")) == ([], False)

    machine("micromamba", CONDA)
    (tmp_path / "cache/installs/left-by-a-killed-run").mkdir()
    waveport("toolchain", "install")
    (whole,) = installs(tmp_path)
    interrupted()
    assert installs(tmp_path) == [whole] == [find_hip_compiler().rocm.resolve()]


@pytest.mark.parametrize(
    ("absent", "words"), [("micromamba", "none of micromamba"), ("apt-get", "has no apt")]
)
def test_what_cannot_be_had_is_named_with_what_to_use_instead(
    waveport, machine, tmp_path, absent, words
):
    (tmp_path / "bin" / absent).unlink()

    done = waveport("toolchain", "install")

    assert (done.status, installs(tmp_path)) == (1, [])
    assert words in done.err
    assert "AMD's container" in done.err


def test_a_release_that_the_archive_lacks_is_refused_with_those_it_has(waveport, machine):
    done = waveport("toolchain", "install", "--rocm=6.4")

    assert done.status == 1
    assert "no headers of ROCm 6.4; it has 7.1" in done.err


@pytest.mark.slow
def test_an_archive_with_no_signature_is_refused(waveport, tmp_path, monkeypatch):
    shutil.which("apt-get") or pytest.skip("there is no apt")
    suite = tmp_path / "mirror/dists/sid"
    (suite / "main/binary-amd64").mkdir(parents=True)
    (suite / "main/binary-amd64/Packages").write_text(f"Package: {HIP}\nVersion: 7.1\n")
    (suite / "Release").write_text("Suite: sid\nComponents: main\n")
    install_tool(tmp_path / "bin", "micromamba", "")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("LC_ALL", "C")
    monkeypatch.setenv("WAVEPORT_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("WAVEPORT_DEBIAN_MIRROR", f"file:{tmp_path}/mirror")

    done = waveport("toolchain", "install")

    assert (done.status, installs(tmp_path)) == (1, [])
    assert "is not signed" in done.err


def test_hip_waits_for_the_libraries_that_were_built_for_it():
    offered = {HIP: ["7.2.0-1~exp1", "6.4.3-5"], CUB: ["6.4.1-2"]}

    assert choose_versions(offered, ()) == {HIP: "6.4.3-5", CUB: "6.4.1-2"}
    assert choose_versions(offered, (7,))[HIP] == "7.2.0-1~exp1"


versions = st.builds("{}.{}.0-1".format, st.integers(5, 8), st.integers(0, 4))


@given(st.lists(versions, min_size=1), st.lists(versions, min_size=1))
def test_the_chosen_release_is_offered_and_new_enough(of_hip, of_cub):
    if max(map(release_of, of_hip)) < (6, 2):
        with pytest.raises(InstallError, match=r"6\.2 or newer"):
            choose_versions({HIP: of_hip, CUB: of_cub}, ())
        return
    chosen = choose_versions({HIP: of_hip, CUB: of_cub}, ())
    assert (chosen[HIP] in of_hip, chosen[CUB] in of_cub) == (True, True)
    assert release_of(chosen[HIP]) >= (6, 2)
    if {version for version in of_hip if release_of(version) >= (6, 2)} & set(of_cub):
        assert chosen[HIP] == chosen[CUB]


@pytest.mark.compiler
def test_hipcc_compiles_and_links_in_separate_steps(tmp_path):
    hipcc = hip_compiler().rocm / "bin/hipcc"
    (tmp_path / "a b.cpp").write_text(PROGRAM)

    assert errors_of([hipcc, "-c", "a b.cpp", "-o", "k.o"], tmp_path) == ""
    assert errors_of([hipcc, "k.o", "-o", "k"], tmp_path) == ""

    assert b"gfx942" in (tmp_path / "k").read_bytes()
    assert subprocess.check_output([tmp_path / "k"]) in (b"hipSuccess\n", b"hipErrorNoDevice\n")


@pytest.mark.compiler
def test_a_program_may_use_openmp_on_the_host(tmp_path):
    text = '#include <omp.h>\n#include <cstdio>\nint main() { printf("%d", omp_in_parallel()); }\n'
    (tmp_path / "k.hip").write_text(text)
    command = [hip_compiler().rocm / "bin/hipcc", "-fopenmp", "k.hip", "-o", "k"]

    assert errors_of(command, tmp_path) == ""
    assert subprocess.check_output([tmp_path / "k"]) == b"0"


@pytest.mark.compiler
def test_cmake_finds_hip_and_its_libraries(tmp_path):
    compiler = hip_compiler()
    (tmp_path / "k.hip").write_text(PROGRAM)
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(k LANGUAGES CXX HIP)\n"
        "find_package(hip 6.2 REQUIRED)\nfind_package(hipcub REQUIRED)\n"
        "add_executable(k k.hip)\ntarget_link_libraries(k hip::hipcub)\n"
    )
    settings = {
        "HIP_COMPILER": compiler.program,
        "PREFIX_PATH": compiler.rocm,
        "HIP_ARCHITECTURES": "gfx942",
    }
    flags = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]

    assert errors_of(["cmake", "-B", "out", *flags], tmp_path) == ""
    assert errors_of(["cmake", "--build", "out"], tmp_path) == ""
    assert subprocess.check_output([tmp_path / "out/k"]).startswith(b"hip")
