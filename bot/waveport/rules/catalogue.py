"""Every rule, by id. A rule's id is its module's name, with hyphens."""

from collections.abc import Mapping
from importlib import import_module

from waveport.rules.rule import Rule

__all__ = ["RULES", "Rule"]

_MODULES = (
    "wave.sync_mask_32bit",
    "wave.lane_mask_truncated",
    "wave.shift_by_wave_width",
    "wave.warp_size_constant",
    "wave.lane_index_mismatch",
    "wave.warp_count_mismatch",
    "wave.reduction_skips_lanes",
    "wave.shuffle_no_width",
    "wave.vote_spans_warps",
    "wave.warp_size_not_constant",
    "wave.host_device_warp_size",
    "wave.block_too_large",
    "wave.warp_buffer_overrun",
    "wave.mask_in_maskless_call",
    "wave.divergent_spinlock",
    "wave.intra_wave_wait",
    "wave.mask_not_active_lanes",
    "wave.block_below_wave",
    "wave.amd_means_wave64",
    "wave.empty_warp_barrier",
    "wave.missing_acquire",
    "wave.unset_shuffle_value",
    "nvidia_only.inline_ptx",
    "nvidia_only.wmma_api",
    "nvidia_only.async_copy_or_cluster",
    "nvidia_only.dynamic_parallelism",
    "nvidia_only.missing_intrinsic",
    "nvidia_only.texture_unsupported",
    "nvidia_only.unsupported_api",
    "nvidia_only.unportable_library",
    "nvidia_only.nvidia_only_header",
    "nvidia_only.cuda_api_name",
    "nvidia_only.func_pointer_cast",
    "nvidia_only.vector_operator_clash",
    "guards.cuda_arch_guard",
    "guards.cuda_version_guard",
    "guards.compute_capability_check",
    "guards.removed_hip_macro",
    "guards.vendor_macro_undefined",
    "guards.shared_memory_limit",
    "guards.fp8_format",
    "guards.grid_size_limit",
    "guards.host_min_max",
    "guards.float_atomic_fine_grained",
    "speed.launch_bounds_min_blocks",
    "speed.block_size_partial_wave",
    "speed.lds_bank_conflict",
    "speed.hardcoded_device_spec",
)

RULES: Mapping[str, Rule] = {
    found.id: found
    for name in _MODULES
    for found in [getattr(import_module(f"waveport.rules.{name}"), name.partition(".")[2])]
}
