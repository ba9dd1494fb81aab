"""By each device function or keyword that HIP lacks, what takes its place."""

from waveport.port.simd import SIMD
from waveport.vendors.vocabulary import ATOMICS

STAND_INS = {
    **dict.fromkeys(("__ldca", "__ldcs", "__ldlu"), "ported_load"),
    **dict.fromkeys(("__ldcg", "__ldcv"), "ported_load_fresh"),
    **dict.fromkeys(("__stcg", "__stcs", "__stwb", "__stwt"), "ported_store"),
    **{f"atomic{name}_block": f"atomic{name}" for name in ATOMICS},
    **{f"__{name}": f"ported_{name}" for name in (*SIMD, "dp4a", "dp2a_lo", "dp2a_hi")},
    **{f"{t}{end}": f"ported_{t}{end}" for t in ("u", "ll", "ull") for end in ("min", "max")},
    **{f"__{name}2bfloat16_rn": "ported_to_bfloat16" for name in ("float", "short", "ushort")},
    **dict.fromkeys(("__floats2bfloat162_rn", "__float2bfloat162_rn"), "ported_to_bfloat162"),
    "make_bfloat162": "__halves2bfloat162",
    "__nanosleep": "ported_nanosleep",
    "__trap": "__builtin_trap",
    "__brkpt": "__builtin_debugtrap",
    "__builtin_align__": "__align__",
    "cudaSharedmemCarveoutDefault": "-1",
    "cudaSharedmemCarveoutMaxL1": "0",
    "cudaSharedmemCarveoutMaxShared": "100",
    "__tanhf": "tanhf",
    **dict.fromkeys(("__grid_constant__", "CUDART_CB", "CUDA_CB"), ""),
}
