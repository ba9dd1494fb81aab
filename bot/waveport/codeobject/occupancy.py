"""How many waves of a kernel fit on one SIMD, counted as the compiler's own remarks count them."""

from dataclasses import dataclass
from enum import StrEnum

from waveport.codeobject.processors import Design
from waveport.codeobject.span import round_up

_BARRIERS_PER_SIMD_PAIR = 16
_WAVES_BY_SCALAR_REGISTERS = ((80, 10), (88, 9), (100, 8))


class Limit(StrEnum):
    HARDWARE = "hardware"
    VGPRS = "vgprs"
    SGPRS = "sgprs"
    LDS = "lds"
    WORKGROUP = "workgroup"
    ATTRIBUTE = "attribute"  # amdgpu_waves_per_eu, which reserves registers to hold it down


@dataclass(frozen=True)
class Demand:
    vgprs: int
    reserved_vgprs: int  # by the kernel descriptor
    sgprs: int
    lds_bytes: int
    wavefront: int
    workgroup_sizes: tuple[int, int]  # the smallest and the largest to consider
    spans_two_units: bool  # RDNA's workgroup-processor mode


def occupancy(design: Design, demand: Demand) -> tuple[int, Limit]:
    waves = {
        Limit.HARDWARE: design.max_waves,
        Limit.WORKGROUP: _by_workgroups(design, demand, 0),
        Limit.VGPRS: _by_vector_registers(design, demand.vgprs, demand.wavefront),
        Limit.LDS: _by_workgroups(design, demand, demand.lds_bytes),
        Limit.SGPRS: _by_scalar_registers(design, demand.sgprs),
        Limit.ATTRIBUTE: _by_vector_registers(design, demand.reserved_vgprs, demand.wavefront),
    }
    limit = min(waves, key=waves.__getitem__)  # the first of equals
    return waves[limit], limit


def _by_vector_registers(design: Design, count: int, wavefront: int) -> int:
    scale = 64 // wavefront
    return max(1, design.registers * scale // round_up(max(count, 1), design.granule * scale))


def _by_scalar_registers(design: Design, count: int) -> int:
    if design.wavefront == 32:  # on RDNA every wave has its own
        return design.max_waves
    return next((waves for most, waves in _WAVES_BY_SCALAR_REGISTERS if count <= most), 7)


def _by_workgroups(design: Design, demand: Demand, lds_bytes: int) -> int:
    units = 2 if demand.spans_two_units else 1
    simds = 2 * units if design.wavefront == 32 else 4
    slots = design.max_waves * simds
    fit_in_lds = design.lds_bytes * units // max(lds_bytes, 1)
    if not fit_in_lds:
        return 1

    def groups(waves_each: int) -> int:
        barriers = slots if waves_each == 1 else _BARRIERS_PER_SIMD_PAIR * units
        return max(1, min(slots // waves_each, barriers, fit_in_lds))

    fewest, most = (max(1, -(-size // demand.wavefront)) for size in demand.workgroup_sizes)
    resident = groups(most) * most
    if groups(fewest) * fewest > resident:  # small groups do better, each grown into spare slots
        resident = groups(fewest) * min(slots // groups(fewest), most)
    return min(design.max_waves, -(-resident // simds))
