"""Real CUDA projects for the tests: pinned source distributions, downloaded once."""

import hashlib
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent
CACHE = Path(os.environ.get("WAVEPORT_TEST_CACHE") or CHECKOUT / ".cache").resolve()

# name: (version, SHA-256 of the archive)
PINS = {
    "causal-conv1d": ("1.7.0", "3202758494eaa7b597ce1c282dfa188889506bfcb92cad3c407d26736bfcd32b"),
    "cupy": ("14.2.0", "cfed725e612178cfbdbf62f4a3a598b60edecbbca718c0d4580c21a16ae4a62c"),
    "deepspeed": ("0.20.3", "b6a69c34d728f1dca755a55607147f3a27704bc1016d6fdb377c6ee4dcfb6130"),
    "exllamav2": ("0.0.4", "c9eeba99d817c79a6271c3efb0e54f1c5f046a4cab874210fd3745d46b465f56"),
    "flash-attn": (
        "2.8.3.post2",
        "d0f9f0b08a986cdeadbffcf5ec8b3a8f514366c68ad1853d3ab061bc83cc340b",
    ),
    "gsplat": ("1.5.3", "343f080c470e891ba3c697c03bdf0952cb982d1d535fdc24adb23c2cb4fba906"),
    "llama-cpp-python": (
        "0.3.38",
        "0570c9736b5e2a239b651da18687238eeba7fc2369dcdfd8cbb009dc1321e23f",
    ),
    "mamba-ssm": (
        "2.3.2.post1",
        "104cc47e9101e5401a675fa2b784f2952b9b037f3b1dd83b5ac544394e95d028",
    ),
    "vllm": ("0.35.0", "758a8282ddf63ef398bed8a94f4721f7030c97b87a9224ff3fae7039d83a538a"),
}


def corpus(name: str) -> Path:
    """The unpacked source of a pinned project. It is shared between tests: do not write to it."""
    version, sha256 = PINS[name]
    folder = CACHE / "corpus" / f"{name}-{version}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            unpack(download(f"{name}=={version}", Path(scratch)), sha256, folder)
    return folder


def download(requirement: str, folder: Path) -> Path:
    # Unlike `pip download`, unearth does not run the package's build hooks.
    command = [sys.executable, "-m", "unearth", "--no-binary", "-d", folder, requirement]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=600)
    (archive,) = folder.glob("*.tar.gz")
    return archive


def unpack(archive: Path, sha256: str, folder: Path) -> None:
    """Make `folder` appear whole or not at all, as test processes may race for it."""
    found = hashlib.sha256(archive.read_bytes()).hexdigest()
    if found != sha256:
        raise ValueError(f"{archive.name} has SHA-256 {found}, not the pinned {sha256}")
    with tarfile.open(archive) as tar:
        tar.extractall(archive.parent / "unpacked", filter="data")
    (top,) = (archive.parent / "unpacked").iterdir()
    try:
        top.rename(folder)
    except OSError:
        if not folder.exists():
            raise


if __name__ == "__main__":
    for wanted in sys.argv[1:]:
        print(corpus(wanted))
