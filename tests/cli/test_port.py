import json
import subprocess

import pytest

from waveport.cli import port as command

CUDA = "#include <cuda_runtime.h>\nvoid drop(void* p) { cudaFree(p); }\n"
HIP = "#include <hip/hip_runtime.h>\nvoid drop(void* p) { hipFree(p); }\n"
FOR_AMD = "#if defined(__HIPCC__) || defined(__HIP_PLATFORM_AMD__)\n"


@pytest.fixture
def waveport(waveport):
    """tests/port/test_projects.py has the builds."""
    return lambda *arguments, **options: waveport(*arguments, "--no-verify", **options)


def files_in(folder):
    found = (p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in found}


@pytest.mark.parametrize("name", ["a/k.cu", "a/k.CU"])
def test_the_port_is_written_beside_its_source(waveport, tmp_path, name):
    outcome = waveport("port", name, files={name: CUDA})
    assert (outcome.status, outcome.out) == (0, f"{name} → a/k.hip: headers (1), names (1)\n")
    assert files_in(tmp_path) == {name: CUDA, "a/k.hip": HIP}


def test_with_an_output_folder_even_an_unchanged_file_is_written(waveport, tmp_path):
    sources = {"a/k.cu": CUDA, "b/done.hip": HIP, "notes.txt": ""}
    for _ in range(2):
        assert waveport("port", ".", "--output", "out", files=sources).status == 0
        assert files_in(tmp_path) == sources | {"out/a/k.hip": HIP, "out/b/done.hip": HIP}


def test_the_diff_is_a_patch_that_git_applies(waveport, checkout, tmp_path):
    sources = {"a b/k.cu": '#include "k.h"\n' + CUDA, "a b/k.h": "cudaStream_t s;"}
    checkout.commit(sources)
    patch = waveport("port", "a b/k.cu", "--diff").out
    assert files_in(tmp_path) == sources
    subprocess.run(["git", "apply"], input=patch.encode(), check=True)
    patched = files_in(tmp_path)
    assert patched["a b/k.h"] == FOR_AMD + "hipStream_t s;\n#else\ncudaStream_t s;\n#endif"
    assert waveport("port", "a b/k.cu", "--diff").out == ""
    assert patched["a b/k.hip"].endswith(HIP)


def test_what_is_left_is_listed_by_line_and_is_no_failure(waveport):
    text = CUDA + '__device__ void stop() { asm("bar.arrive 1, 64;"); }\n'
    outcome = waveport("port", "k.cu", files={"k.cu": text})
    assert outcome.status == 0
    assert "k.hip:3: critical: Does not build for MI300X: inline PTX [inline-ptx]" in outcome.out


def test_host_code_in_a_folder_is_named_and_ported_only_on_request(waveport, tmp_path):
    guarded = f"#ifndef __HIP_PLATFORM_AMD__\n{CUDA}#endif\n// cudaFree"
    outcome = waveport("port", ".", files={"k.cu": CUDA, "main.cpp": CUDA, "other.cpp": guarded})
    assert (outcome.status, files_in(tmp_path)["main.cpp"]) == (0, CUDA)
    assert "Skipped main.cpp: host code that uses CUDA" in outcome.err
    assert "other.cpp" not in outcome.err
    assert "host code" not in waveport("port", ".", "main.cpp").err
    assert files_in(tmp_path)["main.cpp"] == f"{FOR_AMD}{HIP}#else\n{CUDA}#endif\n"


def test_a_project_that_translates_at_build_time_keeps_its_cuda(waveport, tmp_path):
    sources = {"k.cu": CUDA, "waveport.toml": "port.translate = false\n"}
    assert waveport("port", "k.cu", files=sources).status == 0
    assert files_in(tmp_path) == sources


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name the files"),
        (["gone.cu"], "No such file"),
        (["notes.txt"], "not a CUDA, HIP or C++ file"),
        (["wide.cu"], "UTF-16"),
        (["k.cu", "--output", "notes.txt"], "not a folder"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(waveport, tmp_path, arguments, message):
    (tmp_path / "wide.cu").write_bytes(CUDA.encode("utf-16"))
    outcome = waveport("port", *arguments, files={"k.cu": CUDA, "notes.txt": ""})
    assert (outcome.status, list(tmp_path.rglob("*.hip"))) == (2, [])
    assert message in outcome.err


def test_an_edited_port_is_replaced_only_on_request(waveport, tmp_path):
    waveport("port", "k.cu", files={"k.cu": CUDA})
    assert waveport("port", "k.cu", files={"k.cu": CUDA + "int a;\n"}).status == 0
    assert files_in(tmp_path)["k.hip"] == HIP + "int a;\n"

    outcome = waveport("port", "k.cu", files={"k.hip": HIP + "int mine;\n"})
    assert (outcome.status, files_in(tmp_path)["k.hip"]) == (2, HIP + "int mine;\n")
    assert "--force" in outcome.err
    waveport("port", "k.cu", "--force")
    assert files_in(tmp_path)["k.hip"] == HIP + "int a;\n"


@pytest.mark.parametrize("name", ["hip_compat.h", "hip.cmake"])
def test_a_file_that_git_ignores_is_replaced_only_on_request(waveport, checkout, tmp_path, name):
    build = "project(k CUDA)\nadd_library(k k.cu)\n"
    checkout.commit({"k.cu": CUDA, "CMakeLists.txt": build, ".gitignore": name})
    (tmp_path / name).write_text("mine\n")
    before = files_in(tmp_path)
    outcome = waveport("port", "--single-source")
    assert (outcome.status, files_in(tmp_path)) == (2, before)
    assert f"{name} may hold your own work" in outcome.err
    assert waveport("port", "--single-source", "--force").status == 0
    assert waveport("port", "--single-source", files={"b.cu": "cudaStream_t s;\n"}).status == 0


def test_an_edit_that_is_saved_during_the_port_is_kept(waveport, tmp_path, monkeypatch):
    port_files = command.port_files

    def while_the_user_edits(*arguments, **options):
        port = port_files(*arguments, **options)
        (tmp_path / "k.cu").write_text("int mine;\n")
        return port

    monkeypatch.setattr(command, "port_files", while_the_user_edits)
    outcome = waveport("port", "--single-source", "--force", files={"k.cu": CUDA})
    assert (outcome.status, files_in(tmp_path)) == (2, {"k.cu": "int mine;\n"})
    assert "k.cu changed while it was ported" in outcome.err


def test_an_output_folder_never_takes_a_sources_place(waveport, tmp_path):
    sources = {"k.cu": '#include "k.h"\n', "k.h": "cudaStream_t s;\n"}
    outcome = waveport("port", "k.cu", "--output", ".", files=sources)
    assert (outcome.status, files_in(tmp_path)) == (2, sources)


def test_the_setting_picks_the_style_and_a_flag_overrules_it(waveport, tmp_path):
    sources = {"k.cu": CUDA, "waveport.toml": 'port.style = "single-source"\n'}
    assert "k.hip" in waveport("port", ".", "--hip-files", "--diff", files=sources).out
    result = json.loads(waveport("port", ".", "--format", "json").out)
    assert (result["files"], result["left"], result["build"]) == (
        ["hip_compat.h", "k.cu"],
        [],
        None,
    )
    assert set(result["verified"].values()) == {"not-run"}


def test_a_new_header_is_in_the_patch_of_an_unbuilt_port(waveport, checkout, tmp_path):
    checkout.commit({"k.cu": CUDA})
    outcome = waveport("port", "--single-source", "--diff")
    subprocess.run(["git", "apply"], input=outcome.out.encode(), check=True)
    assert "#define cudaFree hipFree" in files_in(tmp_path)["hip_compat.h"]
    assert "nothing left" not in outcome.err


def test_a_name_that_is_left_many_times_is_listed_once(waveport):
    outcome = waveport("port", "k.cu", files={"k.cu": "void f() {\n" + "cublasInit();\n" * 3 + "}"})
    assert outcome.out.count("`cublasInit` was not translated") == 1
    assert "Also at lines 5, 6." in outcome.out
