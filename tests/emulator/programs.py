"""Builds and runs whole programs in the emulator."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.corpus import CACHE
from waveport import emulator

INSTALLATIONS = CACHE / "builds"  # shared with the tests of checks
KERNELS = Path(__file__).parent / "kernels"


def build(source, folder, wave, **options):
    options.setdefault("cache", INSTALLATIONS)
    return emulator.build(
        source, folder / f"{source.stem}-{wave}", gpu=emulator.Gpu.of_width(wave), **options
    )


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
