"""Builds and runs whole programs in the emulator."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.corpus import CACHE
from waveport import emulator
from waveport.vendors.targets import TARGETS

INSTALLATIONS = CACHE / "builds"  # shared with the tests of checks
KERNELS = Path(__file__).parent / "kernels"


def build(source, folder, where, **options):
    """`where` is a wave's width, or the name of a target."""
    options.setdefault("cache", INSTALLATIONS)
    gpu = emulator.Gpu(TARGETS[where]) if where in TARGETS else emulator.Gpu.of_width(where)
    return emulator.build(source, folder / f"{source.stem}-{where}", gpu=gpu, **options)


def build_text(text, folder, wave=64, **options):
    source = folder / "k.cu"
    source.write_bytes(text if isinstance(text, bytes) else text.encode())
    return build(source, folder, wave, **options)


@dataclass(frozen=True)
class Ran:
    status: int
    printed: str
    stopped: emulator.Fault | emulator.NotEmulated | None


def run(built, *arguments):
    assert isinstance(built, emulator.Built), built
    done = subprocess.run([built.program, *arguments], capture_output=True, text=True, timeout=60)
    return Ran(done.returncode, done.stdout, emulator.why_stopped(done.returncode, done.stderr))


def clean(printed=""):
    return Ran(0, printed, None)
