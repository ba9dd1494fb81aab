import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from waveport.project.compile_commands import CompileCommands, CompileCommandsError
from waveport.project.flags import Flags
from waveport.trees.folder import FolderTree

PATHS = {"src/k.cu", "src/new.cu", "other/o.cu", "src/host.cpp"}


def database(top, content):
    file = top / "compile_commands.json"
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return CompileCommands(FolderTree(top, PATHS), file.name)


def flags(top, command, path="src/k.cu"):
    entry = {"directory": "/ci/project/build", "file": "../src/k.cu", "command": command}
    return database(top, [entry]).nearest(path).flags


def test_nvccs_flags_become_clangs(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/includes.rsp").write_text('-I"/ci/project/my include" -isystem /usr/x')
    command = (
        "nvcc -forward-unknown-to-host-compiler -DA=1 --define-macro B -D__CUDA_NO_HALF__ -UC"
        " --options-file includes.rsp --include-path=../a,../b --std c++20 -Xcompiler -DHOST"
        " --generate-code=arch=compute_80,code=[sm_80] -O2 -x cu -c ../src/k.cu -o k.o"
    )

    # nvcc preprocesses both passes with the host compiler, so device code sees HOST too.
    macros = {"A": "1", "B": "1", "C": None, "HOST": "1"}
    assert flags(tmp_path, command) == Flags(
        macros, ("my include", "a", "b"), ("/usr/x",), (), ("-std=c++20",)
    )


def test_of_clangs_flags_only_those_that_shape_the_code_are_kept(tmp_path):
    command = (
        "clang++ -x hip --offload-arch=gfx90a -O2 -ffast-math -fgpu-rdc -fplugin=evil.so -Werror"
        " -stdlib=libc++ -mllvm -amdgpu-early-inline-all=true -Xclang -load -MD -MF k.d -o k.o"
    )

    assert flags(tmp_path, command) == Flags(
        other=("-O2", "-ffast-math", "-mllvm", "-amdgpu-early-inline-all=true")
    )


def test_a_new_file_takes_its_neighbours_flags(tmp_path):
    entries = [
        {"directory": str(tmp_path), "file": "other/o.cu", "arguments": ["nvcc", "-DFAR"]},
        {"directory": str(tmp_path), "file": "src/k.cu", "arguments": ["nvcc", "-DNVIDIA_SIDE=1"]},
        {"directory": str(tmp_path), "file": "src/k.cu", "arguments": ["hipcc", "-DNEAR"]},
        {"directory": str(tmp_path), "file": "src/host.cpp", "arguments": ["g++", "-DHOST"]},
    ]

    found = database(tmp_path, entries)

    assert set(found.listed) == {"other/o.cu", "src/k.cu"}
    assert found.nearest("src/new.cu").flags.macros == {"NEAR": "1"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_is_read_as_windows_saves_it(tmp_path, encoding):
    text = json.dumps([{"file": "src/k.cu", "command": "nvcc -DA"}], indent=1).replace("\n", "\r\n")

    assert database(tmp_path, text.encode(encoding)).listed["src/k.cu"].flags.macros == {"A": "1"}


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"{}", "a list"), (b'["\xe9"]', "not UTF-8"), (b'[{"file": 1}]', "entry 1"), (b"", "JSON")],
)
def test_a_bad_one_is_refused_with_its_cause(tmp_path, content, words):
    with pytest.raises(CompileCommandsError, match=words):
        database(tmp_path, content)


WORDS = st.sampled_from(["-I", "-D", "@", "-include", "-std", "-mllvm", "hipcc", "'", "=", ".."])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(WORDS | st.text(max_size=5), min_size=1))
@pytest.mark.slow
def test_any_command_gives_flags_or_a_clear_error(tmp_path, words):
    with suppress(CompileCommandsError):
        found = flags(tmp_path, " ".join(words)).other
        assert not any(flag.startswith("@") for flag in found[:1])
