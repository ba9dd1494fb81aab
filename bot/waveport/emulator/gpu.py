"""The GPU that is emulated."""

from dataclasses import dataclass

from waveport.policy import Policy
from waveport.vendors.macros import Release
from waveport.vendors.targets import KIB, MI300X, Target

_MOST_SHARED_ON_NVIDIA = 227 * KIB  # for a kernel that asks for it


@dataclass(frozen=True)
class Gpu:
    target: Target | None  # None for NVIDIA's
    rocm: Release = Policy.rocm

    @property
    def wave(self) -> int:
        return self.target.wavefront if self.target else 32

    @property
    def shared_bytes(self) -> int:
        return self.target.lds_bytes if self.target else _MOST_SHARED_ON_NVIDIA

    @classmethod
    def of_width(cls, wave: int) -> "Gpu":
        """NVIDIA's for 32, and an MI300X for 64."""
        return cls(MI300X if wave == 64 else None)


NVIDIA = Gpu(None)
