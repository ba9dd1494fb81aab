import pytest

from tests.codeobject.kernels import (
    MATRIX,
    ONLY_GFX942,
    PLAIN,
    bundle,
    code_object,
    host_object,
    run,
    tool,
)
from waveport.codeobject import retarget
from waveport.codeobject.instructions import disassemble
from waveport.codeobject.model import read_object
from waveport.codeobject.validation import first_difference

pytestmark = [pytest.mark.usefixtures("new_llvm"), pytest.mark.compiler]

MIXED = PLAIN + MATRIX + ONLY_GFX942


def blockers(document):
    return {kernel["name"]: kernel["blockers"] for kernel in document["objects"][0]["kernels"]}


def kinds(document):
    found = blockers(document).items()
    return {name: {blocker["kind"] for blocker in listed} for name, listed in found if listed}


def section(content, name):
    elf = read_object(content).elf
    (found,) = (each for each in elf.sections if each.name == name)
    return content[found.offset : found.offset + found.size]


def listing(content):
    return {f.name: [i.text for i in found] for f, found in disassemble(read_object(content))}


def test_a_translation_equals_the_native_build(ask, tmp_path):
    native = code_object(PLAIN, "gfx950", release=22)
    arguments = "--to=gfx950", "--output=out", "--verify-idempotence"

    status, document = ask("retarget", code_object(PLAIN, release=22), *arguments)

    written = (tmp_path / "out").read_bytes()
    assert (status, document["output"]["executed"]) == (0, False)
    for name in (".text", ".rodata", ".note"):  # code, kernel descriptors, metadata
        assert section(written, name) == section(native, name)
    assert read_object(written).elf.flags == read_object(native).elf.flags
    assert "never executed" in ask("inspect", written)[1]["objects"][0]["label"]


def test_the_native_build_of_a_matrix_kernel_does_wait_longer():
    old, new = (listing(code_object(MATRIX, t, release=22))["matrix"] for t in ("gfx942", "gfx950"))

    ((before, after),) = [pair for pair in zip(old, new, strict=True) if pair[0] != pair[1]]

    assert int(before.removeprefix("s_nop ")) < int(after.removeprefix("s_nop "))


def test_blockers_from_gfx942_to_gfx950(ask, tmp_path):
    status, document = ask("retarget", code_object(MIXED), "--to=gfx950", "--output=out")

    assert (status, (tmp_path / "out").exists()) == (3, False)
    assert kinds(document) == {
        "matrix": {"matrix-wait-states"},
        "tf32": {"missing-instruction"},
        "fp8": {"fp8-format"},
        "calls_fp8": {"fp8-format"},
        "calls_anything": {"fp8-format"},
    }
    assert blockers(document)["calls_fp8"][0]["function"] == "_Z5wideni"
    (blocker,) = blockers(document)["matrix"]
    dump = run(tool("llvm-objdump-19"), "-d", tmp_path / "binary").stdout.splitlines()
    (line,) = (line for line in dump if f"// {blocker['address']:012X}:" in line)
    assert line.strip().startswith(blocker["instruction"])
    assert f"{blocker['address'] - blocker['offset']:016x} <matrix>:" in dump


def test_blockers_between_other_pairs(ask):
    status, older = ask("retarget", code_object(target="gfx90a"), "--to=gfx942")
    assert status == 3
    assert "recompile the source with --offload-arch=gfx942" in older["objects"][0]["message"]
    assert kinds(older)["scale"] == {"scratch-abi"}
    assert {"fence", "scratch-abi"} <= kinds(older)["publish"]
    assert blockers(older)["lookup"][0]["instruction"].startswith("buffer_")

    assert "wave-size" in kinds(ask("retarget", code_object(), "--to=gfx1100")[1])["scale"]

    wide = "KERNEL wide(int* x) { __shared__ volatile int t[20000]; t[LANE] = 1; *x = t[*x]; }"
    newer = ask("retarget", code_object(wide, "gfx950", release=22), "--to=gfx942")[1]
    assert kinds(newer) == {"wide": {"lds-size"}}


def test_a_word_that_does_not_decode_blocks_or_fails_validation(ask):
    content = code_object('KERNEL odd() { asm volatile("s_nop 1\\n.long 0xffffffff"); }')

    status, document = ask("retarget", content, "--to=gfx950")
    assert (status, kinds(document)) == (3, {"odd": {"undecodable-word"}})

    status, document = ask("retarget", content, "--to=gfx942", "--output=out")
    assert (status, document["output"]) == (5, None)
    assert "odd+0x4 does not decode" in document["objects"][0]["message"]


def test_an_unsafe_pair_is_not_written_even_with_no_blocker(ask, tmp_path):
    content = code_object("KERNEL one(int* x) { *x = 1; }", "gfx950", release=22)

    status, document = ask(
        "retarget", content, "--to=gfx942", "--output=out", "--skip-failed-kernels"
    )

    assert (status, kinds(document), (tmp_path / "out").exists()) == (3, {}, False)


def test_skipped_kernels_are_unlisted_and_trap(ask, waveport, tmp_path):
    arguments = "--to=gfx950", "--output=out", "--skip-failed-kernels", "--verify-idempotence"

    status, document = ask("retarget", code_object(MIXED), *arguments)

    written = (tmp_path / "out").read_bytes()
    before, after = listing(code_object(MIXED)), listing(written)
    kept = [kernel.name for kernel in read_object(written).kernels]
    assert (status, kept) == (0, ["scale", "reverse", "publish", "lookup", "_Z5cubesIfEvPT_"])
    assert all(after[name] == before[name] for name in [*kept, "_Z4cubef"])
    for name in [*kinds(document), "_Z5wideni"]:
        assert set(after[name][:-1]) == {"s_trap 2"}
    read = run(tool("llvm-readobj-22"), "--all", tmp_path / "out")
    assert (read.stderr, read.stdout.count(".symbol:")) == ("", len(kept))
    assert "matrix: 1 blocker (skipped)" in waveport("retarget", "binary", *arguments).out


def test_skipping_every_kernel_is_no_translation(ask):
    assert ask("retarget", code_object(MATRIX), "--to=gfx950", "--skip-failed-kernels")[0] == 3


def test_the_same_processor_gets_its_own_bytes_out_of_a_bundle(ask, tmp_path):
    status, document = ask("retarget", bundle(), "--to=gfx90a", "--output=out")

    assert (status, [each["outcome"] for each in document["objects"]]) == (0, ["unchanged"])
    assert (tmp_path / "out").read_bytes() == code_object(target="gfx90a")


def test_one_of_several_objects_must_be_named_for_output(ask):
    both = bundle() + bundle_of_one_kernel()
    status, message = ask("retarget", both, "--to=gfx950", "--output=out")
    assert (status, "--object" in message) == (2, True)

    chosen = f"--object={read_object(code_object()).id[:8]}"
    assert ask("retarget", both, "--to=gfx950", "--output=out", chosen)[0] == 0


def bundle_of_one_kernel():
    return host_object("--cuda-device-only", source="KERNEL other() {}")


def test_a_translation_that_is_not_repeatable_fails_validation(ask, monkeypatch, tmp_path):
    rewritten, spoil = retarget.rewritten, iter([False, True])

    def unsteady(code, *rest):
        content = bytearray(rewritten(code, *rest))
        (comment,) = (each for each in code.elf.sections if each.name == ".comment")
        content[comment.offset + 3] ^= next(spoil)
        return bytes(content)

    monkeypatch.setattr(retarget, "rewritten", unsteady)

    status, document = ask(
        "retarget", code_object(), "--to=gfx950", "--output=out", "--verify-idempotence"
    )

    assert (status, (tmp_path / "out").exists()) == (5, False)
    assert "first in section .comment, byte 0x3" in document["objects"][0]["message"]
    assert (
        first_difference(code_object(), code_object()[:20])
        == "the ELF headers, byte 0x14 of the file"
    )


def test_an_llvm_older_than_gfx950_answers_alike_but_writes_nothing(ask, only_tools, tmp_path):
    clean, blocked = code_object(), code_object(MIXED)
    with_new_llvm = kinds(ask("retarget", blocked, "--to=gfx950")[1])
    only_tools("llvm-objdump-19", "llvm-mc-19")

    status, document = ask("retarget", blocked, "--to=gfx950")
    assert (status, kinds(document)) == (3, with_new_llvm)

    status, document = ask("retarget", clean, "--to=gfx950")
    assert (status, document["objects"][0]["outcome"]) == (0, "not-validated")
    assert "does not know gfx950: put LLVM 20 or newer" in document["objects"][0]["message"]

    status, document = ask("retarget", clean, "--to=gfx950", "--output=out")
    assert (status, document["output"], (tmp_path / "out").exists()) == (2, None, False)


def test_what_the_metadata_shows_needs_no_llvm(ask, only_tools):
    same, older = code_object(), code_object(target="gfx90a")
    only_tools()

    status, document = ask("retarget", same, "--to=gfx942")
    assert (status, "not decoded" in document["objects"][0]["message"]) == (0, True)
    status, document = ask("retarget", older, "--to=gfx942")
    assert (status, kinds(document)["lookup"]) == (3, {"scratch-abi"})


@pytest.mark.parametrize("arguments", [["--to=sm_90"], ["--to=gfx942", "--output=binary"], []])
def test_bad_usage_leaves_the_input_alone(ask, arguments, tmp_path):
    assert ask("retarget", code_object(), *arguments)[0] == 2
    assert (tmp_path / "binary").read_bytes() == code_object()
