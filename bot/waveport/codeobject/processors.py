"""What differs between AMD's GPU processors. The figures are those of LLVM's AMDGPU back end."""

from dataclasses import dataclass, replace
from typing import Literal

KIB = 1024


@dataclass(frozen=True)
class Design:
    wavefront: int = 64  # the size that HIP uses
    max_waves: int = 10  # on one SIMD
    registers: int = 256  # vector registers of one SIMD, for a wave of 64 lanes
    granule: int = 4  # they are handed out in multiples of this
    lds_bytes: int = 64 * KIB
    memory_model: str = "GFX6 to GFX9"
    architected_scratch: bool = False  # else a buffer descriptor in the first scalar registers
    fp8: Literal["FNUZ", "OCP"] | None = None
    occupancy_known: bool = True


@dataclass(frozen=True)
class Processor:
    name: str
    number: int  # EF_AMDGPU_MACH, in the ELF header's flags
    design: Design


_GCN = Design()
_CDNA2 = Design(max_waves=8, registers=512, granule=8, memory_model="GFX90A")
_CDNA3 = replace(_CDNA2, memory_model="GFX942", architected_scratch=True, fp8="FNUZ")
_RDNA1 = Design(32, max_waves=20, registers=512, memory_model="GFX10 and GFX11")
_RDNA2 = replace(_RDNA1, max_waves=16, granule=8)
_RDNA3 = replace(_RDNA2, architected_scratch=True)
_RDNA3_LARGE = replace(_RDNA3, registers=768, granule=12)
_RDNA4 = replace(_RDNA3_LARGE, memory_model="GFX12", fp8="OCP")

_NUMBERS = {
    replace(_GCN, occupancy_known=False): (
        "600=20 601=21 602=3a 700=22 701=23 702=24 703=25 704=26 705=3b"
    ),
    _GCN: (
        "801=28 802=29 803=2a 805=3c 810=2b 900=2c 902=2d 904=2e 906=2f 908=30 909=31 90c=32 "
        "9-generic=51"
    ),
    _CDNA2: "90a=3f",
    _CDNA3: "940=40 941=4b 942=4c",
    replace(_CDNA3, fp8=None): "9-4-generic=5f",
    replace(_CDNA3, lds_bytes=160 * KIB, fp8="OCP"): "950=4f",
    _RDNA1: "1010=33 1011=34 1012=35 1013=42 10-1-generic=52",
    _RDNA2: "1030=36 1031=37 1032=38 1033=39 1034=3e 1035=3d 1036=45 10-3-generic=53",
    _RDNA3: "1102=47 1103=44 1150=43 1152=55 1153=58 11-generic=54",
    _RDNA3_LARGE: "1100=41 1101=46 1151=4a",
    _RDNA4: "1200=48 1201=4e 12-generic=59",
    replace(_RDNA4, lds_bytes=320 * KIB, occupancy_known=False): "1250=49 1251=5a",
}
PROCESSORS = {
    f"gfx{name}": Processor(f"gfx{name}", int(number, 16), design)
    for design, listed in _NUMBERS.items()
    for name, number in (pair.split("=") for pair in listed.split())
}
BY_NUMBER = {processor.number: processor for processor in PROCESSORS.values()}

_GENERIC_MEMBERS = {
    "gfx9-generic": "900 902 904 906 909 90c",
    "gfx9-4-generic": "942 950",
    "gfx10-1-generic": "1010 1011 1012 1013",
    "gfx10-3-generic": "1030 1031 1032 1033 1034 1035 1036",
    "gfx11-generic": "1100 1101 1102 1103 1150 1151 1152 1153",
    "gfx12-generic": "1200 1201",
}


def runs_unchanged(built_for: Processor, on: Processor) -> bool:
    members = _GENERIC_MEMBERS.get(built_for.name, "").split()
    return built_for == on or on.name.removeprefix("gfx") in members
