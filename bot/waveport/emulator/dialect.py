"""The macros by which a source tells the vendors, and the host pass from the device pass."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from waveport.emulator.gpu import Gpu
from waveport.vendors import macros

_OLD_ARCHITECTURE = 520  # older than almost any guard around PTX

# A port often drops __syncwarp. Code without such a test is the same at both widths, and a race in
# it is a race on NVIDIA too.
_VENDOR_TEST = re.compile(rb"#[ \t]*(?:el)?if.*(?:__HIP|__AMD|__CUDA|__NVCC|USE_HIP|ROCM)")
_ANY_CODE = re.compile(b"")

Macros = Mapping[str, str | None]  # None undefines


@dataclass(frozen=True)
class Dialect:
    both_passes: Macros
    device_pass: Macros
    fallback_pass: Macros | None = None  # its functions stand in for those with assembly
    # Code that matches this may count on a wave's lanes using shared memory in step, as AMD's do.
    lockstep: re.Pattern[bytes] | None = None


def dialects(gpu: Gpu, *, hip: bool) -> list[Dialect]:
    """The preferred one first. A later one is for code that it cannot run."""
    name = gpu.target.name if gpu.target else ""
    own = {"WAVEPORT_TARGET": f'{gpu.wave}, "{name}", {gpu.shared_bytes}'}
    amd = macros.hip_macros(gpu.rocm) | macros.host_pass_macros()
    if gpu.target:
        device = macros.device_pass_macros(gpu.target)
        changed = {name: value for name, value in device.items() if amd.get(name) != value}
        return [Dialect(own | amd, changed, lockstep=_ANY_CODE if hip else _VENDOR_TEST)]
    width = dict.fromkeys(macros.WAVEFRONT_MACROS, "32")
    host = own | macros.nvcc_macros() | ({"__HIP_PLATFORM_NVIDIA__": "1", **width} if hip else {})
    device = {"__HIP_DEVICE_COMPILE__": "1"} if hip else {}
    newest, oldest = (
        device | {"__CUDA_ARCH__": str(each)} for each in (macros.A100, _OLD_ARCHITECTURE)
    )
    radeon = amd | macros.build_system_macros(gpu.rocm) | width | {"__HIP_DEVICE_COMPILE__": "1"}
    lockstep = _ANY_CODE if hip else None
    return [
        Dialect(host, newest, lockstep=lockstep),
        Dialect(host, oldest, lockstep=lockstep),
        Dialect(host, newest, fallback_pass=own | radeon, lockstep=_ANY_CODE),
    ]
