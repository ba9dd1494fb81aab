"""Truncated, damaged, foreign and oversized input."""

import hashlib
import os
import struct
import sys
import tracemalloc
import zlib
from contextlib import suppress
from pathlib import Path

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.codeobject.kernels import NEW_LLVM, bundle, code_object, host_object
from waveport.codeobject.bundle import MAGIC
from waveport.codeobject.containers import MAX_FILE_BYTES, code_objects
from waveport.codeobject.inspection import inspect_file
from waveport.codeobject.llvm import ToolError
from waveport.codeobject.metadata import fields, items
from waveport.codeobject.model import read_object
from waveport.codeobject.processors import PROCESSORS
from waveport.codeobject.retarget import retarget_object
from waveport.codeobject.span import MIB, BinaryError

pytestmark = pytest.mark.compiler

BINARIES = st.sampled_from([code_object, bundle, lambda: bundle("--offload-compress"), host_object])
WORDS = st.sampled_from([b"\xff" * 8, b"\xff\xff\xff\x7f", bytes(8)]) | st.binary(
    min_size=1, max_size=2
)
# Headers lie at the start, tables at the end.
PLACES = st.integers(-1100, 200) | st.integers(0, 2**20)
DAMAGE = st.lists(st.tuples(PLACES, WORDS), min_size=1, max_size=4)


def compressed(plain, version=3, method=1, size=None, packed=None):
    packed = packed or (zstandard.compress(plain) if method else zlib.compress(plain))
    layout = {1: "<I", 2: "<II", 3: "<QQ"}[version]
    sizes = [16 + struct.calcsize(layout) + len(packed), size or len(plain)][version == 1 :]
    header = b"CCOB" + struct.pack("<HH", version, method) + struct.pack(layout, *sizes)
    return header + hashlib.md5(plain).digest()[:8] + packed


def damaged(content, damage):
    content = bytearray(content)
    for place, word in damage:
        start = place % (len(content) - 8)
        content[start : start + len(word)] = word
    return bytes(content)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("binaries") / "binary"


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("method", [0, 1])
def test_each_compressed_format_is_read_even_two_in_a_row(version, method, scratch):
    scratch.write_bytes((compressed(bundle(), version, method) + bytes(100)) * 2)

    targets = [found.object.processor.name for found in code_objects(scratch)]

    assert targets == ["gfx90a", "gfx942"] * 2


@settings(max_examples=200)
@given(BINARIES, st.integers(0, 2**20))
def test_a_cut_binary_is_refused(scratch, build, place):
    scratch.write_bytes(build()[: place % (len(build()) - 1)])

    with pytest.raises(BinaryError):
        list(code_objects(scratch))


@settings(max_examples=400)
@given(BINARIES, DAMAGE)
def test_a_damaged_binary_is_read_or_refused(scratch, build, damage):
    scratch.write_bytes(damaged(build(), damage))

    with suppress(BinaryError):
        for found in code_objects(scratch):
            for kernel in found.object.kernels if hasattr(found, "object") else ():
                assert kernel.code.offset + kernel.code.size <= len(found.object.content)


@settings(max_examples=15)
@given(DAMAGE)
def test_a_damaged_object_never_translates_into_an_invalid_one(scratch, damage):
    scratch.write_bytes(damaged(code_object(), damage))

    with suppress(BinaryError, ToolError), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(NEW_LLVM))
        inspect_file(scratch)
        code = read_object(scratch.read_bytes())
        if content := retarget_object(code, PROCESSORS["gfx950"], skip_failed=True).content:
            assert read_object(content).processor.name == "gfx950"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it is empty"),
        (b"__global__ void k() {}\n", "not an AMD GPU code object"),
        (b"MZ" + bytes(100), "a Windows program"),
        (b"\x7fELF\x01\x01" + bytes(100), "not a 64-bit"),
        (MAGIC + struct.pack("<Q", 2**60), "claims"),
        (MAGIC + struct.pack("<Q", 2) + struct.pack("<QQQ", 0, 40, 0) * 2, "overlap"),
        (compressed(b"x", size=2**40), "too large"),
        (compressed(b"text"), "not a bundle"),
        (compressed(b"one", packed=zstandard.compress(b"two")), "checksum"),
        (b"CCOB\x09\x00\x01\x00" + bytes(40), "unknown version 9"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("command", [["inspect"], ["retarget", "--to=gfx942"]], ids=lambda c: c[0])
def test_bad_input_is_explained(ask, command, content, message):
    status, said = ask(command[0], content, *command[1:])

    assert (status, said.startswith("waveport: binary: "), message in said) == (2, True, True), said


def test_a_program_without_gpu_code_and_unlinked_code_are_explained(ask):
    assert "holds no AMD GPU code object" in ask("inspect", Path(sys.executable).read_bytes())[1]
    assert "only LLVM bitcode" in ask("inspect", host_object("-fgpu-rdc"))[1]


def test_what_is_no_ordinary_file_is_not_read(waveport, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)

    for name, message in ("pipe", "not a regular"), ("huge", "too large"), ("gone", "No such file"):
        outcome = waveport("inspect", name)
        assert (outcome.status, message in outcome.err) == (2, True)


def peak_while_refused(action, message):
    tracemalloc.start()
    try:
        with pytest.raises(BinaryError, match=message):
            action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("claimed", "message"), [(1000, "larger than"), (512 * MIB, "too large")])
def test_a_decompression_bomb_is_refused_in_little_memory(scratch, claimed, message):
    packer = zstandard.ZstdCompressor(level=1).compressobj()
    bomb = b"".join(packer.compress(bytes(MIB)) for _ in range(512)) + packer.flush()
    scratch.write_bytes(compressed(b"", size=claimed, packed=bomb))

    assert peak_while_refused(lambda: list(code_objects(scratch)), message) < 80 * MIB


def test_metadata_is_not_unpacked_whole():
    empty_tables = b"\xdd" + struct.pack(">I", 4 * MIB) + b"\x80" * 4 * MIB

    peak = peak_while_refused(lambda: items(fields(b"\x81\xa1k" + empty_tables)["k"]), "over")

    assert peak < 40 * MIB
