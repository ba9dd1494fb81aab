"""The names by which CUDA and HIP code speaks of lanes, waves and launches."""

import re
from enum import IntEnum
from functools import lru_cache

from waveport.vendors.macros import WAVEFRONT_MACROS
from waveport.vendors.naming import name_parts

_MOVES = ("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor")
SHUFFLES = frozenset({*_MOVES, *(f"{name}_sync" for name in _MOVES)})
TILE_SHUFFLES = frozenset(name.lstrip("_") for name in _MOVES)  # methods of a cooperative group
BALLOTS = frozenset(
    {"__ballot", "__ballot64", "__ballot_sync", "__activemask", "__match_any", "__match_all"}
    | {"__match_any_sync", "__match_all_sync"}
)
POLLS = frozenset({"__any", "__all", "__any_sync", "__all_sync"})
REDUCTIONS = frozenset(f"__reduce_{how}_sync" for how in ("add", "min", "max", "and", "or", "xor"))
VOTES = BALLOTS | POLLS | REDUCTIONS
COLLECTIVES = SHUFFLES | VOTES | {"__syncwarp"}
# PyTorch's wrappers, which take their mask last and drop it on HIP.
FRAMEWORK_WRAPPERS = {
    **{f"WARP{name.upper()[1:]}": name for name in _MOVES},
    "WARP_BALLOT": "__ballot",
}
WARP_PRIMITIVES = frozenset({"WarpReduce", "WarpScan"})
LANE_ID = frozenset({"__lane_id", "LaneId"})

# Spellings of the hardware width that ROCm 7 cannot use as a constant, and those that it can.
RUN_TIME_WIDTHS = frozenset({"warpSize", "HIPCUB_WARP_THREADS"})
BUILD_WIDTHS = WAVEFRONT_MACROS | {"C10_WARP_SIZE", "ROCM_WAVEFRONT_SIZE"}
WIDTH_QUERIES = frozenset({"warp_size", "__builtin_amdgcn_wavefrontsize"})
WIDTH_ATTRIBUTES = frozenset({"cudaDevAttrWarpSize", "hipDeviceAttributeWarpSize"})
CAPABILITY_WORDS = frozenset(
    {"major", "cudaDevAttrComputeCapabilityMajor", "hipDeviceAttributeComputeCapabilityMajor"}
)

LAUNCH_CALLS = frozenset(
    {"hipLaunchKernelGGL", "hipLaunchKernel", "cudaLaunchKernel"}
    | {"hipLaunchCooperativeKernel", "cudaLaunchCooperativeKernel"}
)
CONFIGURED_LAUNCHES = frozenset({"cudaLaunchKernelEx", "hipLaunchKernelEx"})
TAKE_VOID_KERNEL = frozenset(
    vendor + name
    for vendor in ("cuda", "hip")
    for name in ("FuncSetAttribute", "FuncGetAttributes", "FuncSetCacheConfig", "LaunchKernel")
)
ATOMICS = ("Add", "Sub", "Exch", "Min", "Max", "Inc", "Dec", "CAS", "And", "Or", "Xor")
BARRIERS = frozenset({"__syncthreads", "__syncthreads_or", "__syncthreads_and", "sync"})


class Topic(IntEnum):
    """Why a piece of code is worth a parse. Topics are combined as bits."""

    EXCHANGE = 1  # between lanes: a shuffle, a vote or a library's primitive
    MASK = 2  # such an exchange takes a mask
    WIDTH = 4  # of the hardware's wave
    WAVE = EXCHANGE | MASK | WIDTH
    WAIT = 8
    THREAD = 16
    LAUNCH = 32


_PASTED_STEMS = ("__shfl_", "__reduce_", "__match_", "__shfl_up_", "__shfl_down_", "__shfl_xor_")
_CUB_SHUFFLES = ("ShuffleUp", "ShuffleDown", "ShuffleIndex")
TOPIC_OF_WORD: dict[str, int] = {
    **dict.fromkeys((*COLLECTIVES, *FRAMEWORK_WRAPPERS, *TILE_SHUFFLES), Topic.EXCHANGE),
    **dict.fromkeys((*WARP_PRIMITIVES, *_CUB_SHUFFLES), Topic.EXCHANGE),
    **dict.fromkeys((name for name in COLLECTIVES if "_sync" in name), Topic.MASK),
    **dict.fromkeys(_PASTED_STEMS, Topic.MASK),
    **dict.fromkeys(LANE_ID | RUN_TIME_WIDTHS | BUILD_WIDTHS | WIDTH_ATTRIBUTES, Topic.WIDTH),
    **dict.fromkeys(("atomicCAS", "atomicExch", "volatile"), Topic.WAIT),
    **dict.fromkeys(LAUNCH_CALLS | CONFIGURED_LAUNCHES | TAKE_VOID_KERNEL, Topic.LAUNCH),
    **dict.fromkeys(("threadIdx", "hipThreadIdx_x"), Topic.THREAD),
}

_WAVE = r"(WARP|WAVE|WAVEFRONT|WAVE_FRONT|WF|SUBGROUP)"
_WIDTH_NAME = re.compile(
    rf"(.*_)?({_WAVE}_?(SIZE|SZ|WIDTH|THREADS|LANES)|(THREADS|LANES)_PER_{_WAVE}"
    rf"|LANE_COUNT|NUM_LANES)|(K_)?({_WAVE}|LANES)"
)
_LANE_NAME = re.compile(r"(.*_)?(LANE|LANEID|LID)(_ID|_IDX|_INDEX)?")
_THREAD_NAME = re.compile(r"(LOCAL_|LINEAR_)?(TID|TIDX|THREAD_(ID|IDX|INDEX|RANK))")
_WARP_NAME = re.compile(rf"(.*_)?({_WAVE}(_?ID|_IDX|_INDEX)?|WID)")
_BLOCK_NAME = re.compile(
    r"(K_|NUM_|N_)*(BLOCK(_?(SIZE|DIM|THREADS))?|N?THREADS(_PER_(BLOCK|CTA))?|CTA_SIZE|TPB|NT)"
)


@lru_cache(maxsize=8192)
def names_wave_width(name: str) -> bool:
    return bool(_WIDTH_NAME.fullmatch("_".join(name_parts(name))))


@lru_cache(maxsize=8192)
def names_block_size(name: str) -> bool:
    return bool(_BLOCK_NAME.fullmatch("_".join(name_parts(name))))


def names_lane(name: str) -> bool:
    return bool(_LANE_NAME.fullmatch("_".join(name_parts(name))))


@lru_cache(maxsize=8192)
def names_thread(name: str) -> bool:
    """As a helper calls the parameter that tells it which thread runs it."""
    return names_lane(name) or bool(_THREAD_NAME.fullmatch("_".join(name_parts(name))))


def names_warp(name: str) -> bool:
    return bool(_WARP_NAME.fullmatch("_".join(name_parts(name))))
