"""CPU time and memory of `waveport inspect` as a library grows, and of its refusals.

    python -m tests.benchmarks.binaries

It needs .ci/install-binaries. The larger files are archives of copies of one real library.
"""

import os
import struct
import subprocess
import tempfile
from pathlib import Path

import zstandard

from tests.benchmarks.scan import WAVEPORT
from tests.toolchain import INSTALLED

MIB = 2**20


def cost(file, *flags):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([*WAVEPORT, "inspect", file, "--format=json", *flags], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return f"exit {os.waitstatus_to_exitcode(status)} {seconds:6.2f} s {memory:5.0f} MB"


def archive(path, content, copies):
    with path.open("wb") as file:
        file.write(b"!<arch>\n")
        for number in range(copies):
            file.write(f"{f'{number}.so/':<48}{len(content):<10}`\n".encode())
            file.write(content + b"\n" * (len(content) % 2))


def bomb():
    """A compressed bundle that claims 1 MiB and holds 1 GiB."""
    stream = zstandard.ZstdCompressor().compressobj()
    packed = b"".join(stream.compress(bytes(MIB)) for _ in range(1024)) + stream.flush()
    return b"CCOB" + struct.pack("<HHQQ8x", 3, 1, 32 + len(packed), MIB) + packed


def main():
    content = next(INSTALLED.glob("rocrand/usr/lib/*/librocrand.so.1")).read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "binary")
        for copies in (1, 2, 4, 8, 16):
            archive(file, content, copies)
            size = f"{file.stat().st_size / MIB:4.0f} MiB"
            print(size, "resources   ", cost(file, "--skip-instructions"), flush=True)
            if copies <= 4:
                print(size, "instructions", cost(file, "--target=gfx1030"), flush=True)
        for name, bad in (("cut in half", content[: len(content) // 2]), ("bomb", bomb())):
            file.write_bytes(bad)
            print(f"{name:<21}", cost(file))
        os.truncate(file, 5 * 1024 * MIB)
        print(f"{'5 GiB':<21}", cost(file))


if __name__ == "__main__":
    main()
