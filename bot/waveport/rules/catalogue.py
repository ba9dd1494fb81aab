"""Every rule, by id. A rule's id is its module's name, with hyphens."""

from collections.abc import Mapping
from importlib import import_module

from waveport.rules.rule import Rule

__all__ = ["RULES", "Rule"]

_MODULES = (
    # Wave width
    "sync_mask_32bit",
    "lane_mask_truncated",
    "warp_size_constant",
    "lane_index_mismatch",
    "warp_count_mismatch",
    "reduction_skips_lanes",
    "shuffle_no_width",
    "vote_spans_warps",
    "warp_size_not_constant",
    "host_device_warp_size",
    "block_too_large",
    "warp_buffer_overrun",
    "mask_in_maskless_call",
    "divergent_spinlock",
    "intra_wave_wait",
    # NVIDIA-only code
    "inline_ptx",
    "wmma_api",
    "async_copy_or_cluster",
    "dynamic_parallelism",
    "missing_intrinsic",
    "texture_unsupported",
    "unsupported_api",
    "unportable_library",
    "nvidia_only_header",
    "cuda_api_name",
    "func_pointer_cast",
    "vector_operator_clash",
    # Guards and host logic
    "cuda_arch_guard",
    "cuda_version_guard",
    "compute_capability_check",
    "removed_hip_macro",
    "shared_memory_limit",
    "fp8_format",
    "grid_size_limit",
    "float_atomic_fine_grained",
    # Performance
    "launch_bounds_min_blocks",
    "block_size_partial_wave",
    "lds_bank_conflict",
    "hardcoded_device_spec",
)

RULES: Mapping[str, Rule] = {
    found.id: found
    for found in (getattr(import_module(f"waveport.rules.{name}"), name) for name in _MODULES)
}
