import hashlib
import re

import pytest

from tests.codeobject.kernels import PLAIN, bundle, code_object, host_object, run, tool
from tests.toolchain import INSTALLED
from waveport.codeobject.containers import Embedded, code_objects
from waveport.codeobject.model import read_object

pytestmark = pytest.mark.compiler

NAMES = ["scale", "reverse", "publish", "lookup", "_Z5cubesIfEvPT_"]


def ids(document):
    return [(found["target"], found["id"]) for found in document["objects"]]


def test_a_code_object_is_described(ask):
    status, document = ask("inspect", code_object())

    (found,) = document["objects"]
    assert (status, document["version"], found["target"]) == (0, 1, "gfx942")
    assert found["id"] == hashlib.sha256(code_object()).hexdigest()
    assert [kernel["name"] for kernel in found["kernels"]] == NAMES
    reverse, cubes = found["kernels"][1], found["kernels"][4]
    assert (reverse["lds_bytes"], reverse["wavefront"], reverse["occupancy"]) == (1024, 64, 8)
    assert (reverse["instruction_classes"]["lds"], reverse["undecoded"]) == (2, [])
    assert cubes["demangled"] == "void cubes<float>(float*)"
    assert [function["demangled"] for function in found["functions"]] == ["cube(float)"]


def test_instruction_counts_equal_the_compilers_assembly(ask):
    assembly = code_object(flags=("-S",)).decode()

    kernels = ask("inspect", code_object(), "--disassemble")[1]["objects"][0]["kernels"]

    for kernel in kernels:
        body = assembly.split(f"\n{kernel['name']}:")[1].split(".Lfunc_end")[0]
        written = re.findall(r"^\t([a-z]\w+)", body, re.MULTILINE)
        assert [line["text"].split()[0] for line in kernel["disassembly"]] == written
        assert kernel["instructions"] == len(written)


def test_a_word_that_does_not_decode_is_named(ask, waveport):
    content = code_object('KERNEL odd() { asm volatile("s_nop 1\\n.long 0xffffffff"); }')

    (kernel,) = ask("inspect", content)[1]["objects"][0]["kernels"]

    assert kernel["undecoded"] == [{"offset": 4, "text": ".long 0xffffffff"}]
    assert "1 word: 0xffffffff at +0x4" in waveport("inspect", "binary").out


def test_every_container_gives_the_same_objects(ask, tmp_path):
    expected = [
        (t, hashlib.sha256(code_object(target=t)).hexdigest()) for t in ("gfx90a", "gfx942")
    ]
    compressed = bundle("--offload-compress")
    assert compressed.startswith(b"CCOB")
    (tmp_path / "k.o").write_bytes(host_object())
    run("ar", "rc", "k.a", "k.o", folder=tmp_path)
    (tmp_path / "main.c").write_text("int main() {}")
    run("gcc", "main.c", "k.o", "-Wl,--unresolved-symbols=ignore-all", "-s", folder=tmp_path)
    linked = [(tmp_path / name).read_bytes() for name in ("k.a", "a.out")]

    for content in (bundle(), compressed, host_object(), *linked):
        assert ids(ask("inspect", content, "--skip-instructions")[1]) == expected


def test_a_library_gives_the_bundles_of_all_its_sources(ask, tmp_path):
    other = "KERNEL other() {}"
    (tmp_path / "a.o").write_bytes(host_object("-fPIC", "--offload-compress"))
    (tmp_path / "b.o").write_bytes(host_object("-fPIC", source=other))
    run("gcc", "-shared", "a.o", "b.o", "-Wl,-z,muldefs", "-o", "k.so", folder=tmp_path)

    _, document = ask("inspect", (tmp_path / "k.so").read_bytes(), "--target=gfx942")

    assert [[k["name"] for k in o["kernels"]] for o in document["objects"]] == [NAMES, ["other"]]


def test_a_code_object_kept_as_data_is_found(ask, tmp_path):
    listed = ",".join(map(str, code_object()))
    (tmp_path / "k.c").write_text(f'const char a[] = "\\177ELF", image[] = {{{listed}}}, z = 1;')
    run("gcc", "-c", "k.c", folder=tmp_path)

    _, document = ask("inspect", (tmp_path / "k.o").read_bytes(), "--skip-instructions")

    assert ids(document) == [("gfx942", hashlib.sha256(code_object()).hexdigest())]


def test_a_stripped_object_loses_no_code(ask, tmp_path):
    whole = ask("inspect", code_object())[1]["objects"][0]
    run(tool("llvm-strip-19"), "binary", "-o", "stripped", folder=tmp_path)

    stripped = ask("inspect", (tmp_path / "stripped").read_bytes())[1]["objects"][0]

    assert stripped["kernels"] == whole["kernels"]
    assert stripped["functions"][0]["instructions"] >= whole["functions"][0]["instructions"]


def test_only_instructions_need_llvm(ask, only_tools):
    content = bundle("--offload-compress")
    only_tools()

    status, document = ask("inspect", content)

    kernel = document["objects"][1]["kernels"][1]
    assert (status, kernel["lds_bytes"], kernel["instructions"]) == (0, 1024, None)
    assert "no llvm-objdump was found" in document["warnings"][0]
    assert ask("inspect", content, "--disassemble")[0] == 2


def test_an_llvm_that_is_too_old_is_named(ask, only_tools):
    content = code_object(PLAIN, "gfx950", release=22)
    only_tools("llvm-objdump-19")

    status, document = ask("inspect", content)

    assert (status, document["objects"][0]["target"]) == (0, "gfx950")
    assert "llvm-objdump-19 does not know gfx950: put LLVM 20 or newer" in document["warnings"][0]


def real_library(pattern):
    return next(INSTALLED.glob(pattern), None) or pytest.skip("run .ci/install-binaries")


@pytest.mark.parametrize(
    ("pattern", "at_least"),
    [("rocrand/usr/lib/*/librocrand.so.1", 500), ("waveport/rocm/lib/libhsa-runtime64.so.1", 200)],
)
def test_libraries_that_others_built_agree_with_llvm_readobj(pattern, at_least, tmp_path):
    keys = {
        "vgpr_count": "vgprs",
        "sgpr_count": "sgprs",
        "group_segment_fixed_size": "lds_bytes",
        "private_segment_fixed_size": "scratch_bytes",
        "vgpr_spill_count": "vgpr_spills",
        "wavefront_size": "wavefront",
    }
    kernels = 0
    for found in code_objects(real_library(pattern)):
        assert isinstance(found, Embedded)
        code = found.object
        (tmp_path / "k").write_bytes(code.content)
        said = run(tool("llvm-readobj-22"), "-h", "--notes", "--sections", tmp_path / "k").stdout
        machine = re.search(r"EF_AMDGPU_MACH_AMDGCN_\w+ \((\w+)\)", said)
        assert machine is None or int(machine[1], 16) == code.processor.number
        assert f"amdhsa--{code.processor.name}" in said
        sections = re.findall(r"Name: (\S+) \(\d+\)\n.*?Size: (\d+)", said, re.DOTALL)
        assert [(s.name, str(s.size)) for s in code.elf.sections[1:]] == sections
        assert [k.name for k in code.kernels] == re.findall(r"^    \.name: +(\S+)", said, re.M)
        for key, field in keys.items():
            listed = re.findall(rf"^  [ -] \.{key}: +(\d+)", said, re.MULTILINE)
            assert [str(getattr(k.resources, field)) for k in code.kernels] == listed
        kernels += len(code.kernels)
    assert kernels >= at_least


def test_target_features_are_read():
    code = read_object(code_object(target="gfx942:sramecc+:xnack-"))

    assert (code.processor.name, code.features) == ("gfx942", ("sramecc+", "xnack-"))
