"""The AMD GPUs that waveport knows."""

from dataclasses import dataclass
from typing import Literal

KIB = 1024


@dataclass(frozen=True)
class Target:
    name: str
    card: str
    wavefront: int
    lds_bytes: int
    fp8: Literal["fnuz", "ocp"] | None
    has_textures: bool
    family_macro: str


TARGETS = {
    target.name: target
    for target in (
        Target("gfx908", "MI100", 64, 64 * KIB, None, True, "__GFX9__"),
        Target("gfx90a", "MI250X", 64, 64 * KIB, None, True, "__GFX9__"),
        Target("gfx942", "MI300X", 64, 64 * KIB, "fnuz", False, "__GFX9__"),
        Target("gfx950", "MI355X", 64, 160 * KIB, "ocp", False, "__GFX9__"),
        Target("gfx1100", "RX 7900", 32, 64 * KIB, None, True, "__GFX11__"),
        Target("gfx1101", "RX 7800", 32, 64 * KIB, None, True, "__GFX11__"),
        Target("gfx1150", "Radeon 890M", 32, 64 * KIB, None, True, "__GFX11__"),
        Target("gfx1151", "Radeon 8060S", 32, 64 * KIB, None, True, "__GFX11__"),
        Target("gfx1200", "RX 9060", 32, 64 * KIB, "ocp", True, "__GFX12__"),
        Target("gfx1201", "RX 9070", 32, 64 * KIB, "ocp", True, "__GFX12__"),
    )
}
MI300X = TARGETS["gfx942"]
