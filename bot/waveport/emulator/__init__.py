"""Runs CUDA and HIP kernels on a CPU, with waves of 32 or 64 lanes. See docs/emulator.md."""

from waveport.emulator.builder import build
from waveport.emulator.gpu import NVIDIA, Gpu
from waveport.emulator.installation import identity
from waveport.emulator.log import Event, EventKind, read_log
from waveport.emulator.outcome import BuildFailed, Built, Fault, NotEmulated, why_stopped

__all__ = [
    "NVIDIA",
    "BuildFailed",
    "Built",
    "Event",
    "EventKind",
    "Fault",
    "Gpu",
    "NotEmulated",
    "build",
    "identity",
    "read_log",
    "why_stopped",
]
