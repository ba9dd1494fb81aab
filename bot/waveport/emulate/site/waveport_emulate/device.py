"""Gives torch a `cuda` device: the library of device.cpp, and `torch.cuda` on top of it."""

from __future__ import annotations

import sysconfig
import time
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from .importing import on_import
from .run import SETTINGS, build, not_emulated

TORCH: dict[str, str] = {}  # where it and Python's headers lie
_library: Any = None

_NOTHING_TO_DO = """
    _lazy_init _sleep empty_cache init ipc_collect reset_accumulated_memory_stats
    reset_max_memory_allocated reset_max_memory_cached reset_peak_memory_stats set_device
    set_per_process_memory_fraction set_stream set_sync_debug_mode synchronize
    seed seed_all
    """.split()  # noqa: SIM905
_ZERO = """
    _exchange_device _maybe_exchange_device current_device get_sync_debug_mode
    max_memory_allocated max_memory_reserved memory_allocated memory_reserved
    """.split()  # noqa: SIM905


def load(spec: ModuleSpec) -> None:
    """Before torch is imported, as it asks for the hooks of CUDA only once."""
    import ctypes

    global _library
    TORCH.update(root=str(Path(spec.origin or "").parent), python=sysconfig.get_path("include"))
    _library = ctypes.CDLL(build({"torch": TORCH}))


def begin_test() -> None:
    if _library:
        _library.waveport_begin_test()


def log_lines() -> None:
    if _library:
        _library.waveport_log_lines()


def attach(torch: Any) -> None:
    _library.waveport_register_device()
    torch.version.hip, torch.version.cuda = SETTINGS["hip"], SETTINGS["cuda"]
    # The emulator runs one launch at a time, and pytest's workers are forked.
    torch.set_num_threads(1)
    torch.autograd.set_multithreading_enabled(False)
    torch.manual_seed(0)  # both widths get the same inputs
    torch.backends.cuda.is_built = lambda: True
    for name, value in _cuda_module(torch).items():
        for module in (torch.cuda, torch.cuda.memory, torch.cuda.random, torch.cuda.streams):
            if hasattr(module, name):
                setattr(module, name, value)
    torch._C._cuda_getCurrentRawStream = lambda _device: 0
    torch._C._cuda_clearCublasWorkspaces = lambda: None
    for name in ("range_push", "range_pop", "range_start", "range_end", "mark"):
        setattr(torch.cuda.nvtx, name, lambda *_: 0)
    _copy_storages_as_tensors(torch)
    on_import("torch._inductor.compile_fx", after=_refuse_inductor)


def _copy_storages_as_tensors(torch: Any) -> None:
    """For `deepcopy` and `torch.load`, which would ask CUDA's own allocator."""

    def copied(storage: Any, device: object) -> Any:
        whole = torch.empty(0, dtype=torch.uint8, device=storage.device).set_(storage)
        return whole.to(device, copy=True).untyped_storage()

    def restored(storage: Any, place: str) -> Any:
        return copied(storage, "cuda") if place.startswith("cuda") else None

    torch.UntypedStorage.clone = lambda storage: copied(storage, storage.device)
    torch.serialization.register_package(0, lambda _: None, restored)


def _refuse_inductor(module: Any) -> None:
    module.compile_fx = lambda *_, **__: not_emulated(
        "torch.compile writes Triton kernels, which cannot be emulated"
    )


def _cuda_module(torch: Any) -> dict[str, object]:
    properties = _Properties(_library)
    stream = _Stream()
    _Stream.device = torch.device("cuda", 0)

    # Each name gets a function of its own, as torch._dynamo keeps a rule for each.
    def graphs() -> object:
        return lambda *_, **__: not_emulated("CUDA graphs cannot be emulated")

    def answer(value: object) -> object:
        return lambda *_, **__: value

    def seeding() -> object:
        return lambda seed: torch.default_generator.manual_seed(int(seed))

    # Tensors on the device are filled by the CPU's generator, which torch.manual_seed seeds.
    return {
        **{name: answer(None) for name in _NOTHING_TO_DO},
        **{name: answer(0) for name in _ZERO},
        **{name: answer(True) for name in ("is_available", "is_initialized", "is_bf16_supported")},
        **{name: answer(stream) for name in ("current_stream", "default_stream", "stream")},
        **{name: graphs() for name in ("graph", "make_graphed_callables")},
        **{name: seeding() for name in ("manual_seed", "manual_seed_all")},
        **{f"{name}Tensor": _legacy_tensor(torch, name) for name in _LEGACY_TYPES},
        "CUDAGraph": type("CUDAGraph", (), {"__init__": graphs()}),
        "Event": _Event,
        "Stream": _Stream,
        "_initialized": True,
        "default_generators": (torch.default_generator,),
        "device_count": answer(1),
        "get_arch_list": answer([properties.gcnArchName.partition(":")[0] or "sm_80"]),
        "get_device_capability": answer((properties.major, properties.minor)),
        "get_device_name": answer(properties.name),
        "get_device_properties": answer(properties),
        "get_rng_state": lambda *_, **__: torch.get_rng_state(),
        "is_current_stream_capturing": answer(False),
        "mem_get_info": answer((properties.total_memory,) * 2),
        "memory_stats": answer({}),
        "set_rng_state": lambda state, *_, **__: torch.set_rng_state(state),
    }


_LEGACY_TYPES = ("BFloat16", "Bool", "Byte", "Char", "Double", "Float", "Half", "Int", "Long")


def _legacy_tensor(torch: Any, name: str) -> type:
    """`torch.cuda.FloatTensor` and its kin."""
    on_host = getattr(torch, f"{name}Tensor")

    class Legacy(type):
        dtype = on_host.dtype

        def __call__(cls, *arguments: object, **_: object) -> Any:
            return on_host(*arguments).cuda()

        def __instancecheck__(cls, value: Any) -> bool:
            return bool(torch.is_tensor(value) and value.is_cuda and value.dtype == cls.dtype)

    return Legacy(f"torch.cuda.{name}Tensor", (), {})


class _Properties:
    """The emulator's, under torch's names."""

    def __init__(self, library: Any) -> None:
        import ctypes
        import json

        library.waveport_device_properties.restype = ctypes.c_char_p
        vars(self).update(json.loads(library.waveport_device_properties()))

    name: str
    gcnArchName: str  # noqa: N815
    major: int
    minor: int
    total_memory: int


class _Stream:
    """Every launch has ended when it returns, so there is nothing to wait for."""

    device: object = None
    cuda_stream = stream_id = device_index = priority = 0
    device_type = 1

    def __init__(self, *_: object, **__: object) -> None:
        pass

    def __enter__(self) -> _Stream:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def query(self) -> bool:
        return True

    def record_event(self, event: _Event | None = None) -> _Event:
        event = event or _Event()
        event.record()
        return event

    synchronize = wait_event = wait_stream = __exit__


class _Event:
    def __init__(self, *_: object, **__: object) -> None:
        self.record()

    def record(self, _stream: object = None) -> None:
        self.recorded = time.perf_counter()

    def elapsed_time(self, end: _Event) -> float:
        return (end.recorded - self.recorded) * 1000

    def query(self) -> bool:
        return True

    def wait(self, _stream: object = None) -> None:
        pass

    synchronize = wait
