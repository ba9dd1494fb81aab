"""Stands in for Triton, so that a module which uses it imports, and only a launch is skipped."""

from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

from .importing import on_import
from .run import not_emulated


def install() -> None:
    sys.meta_path.insert(0, _Importer())
    on_import("torch.utils._triton", after=_hide_from_torch)


def _hide_from_torch(module: Any) -> None:
    for name in [name for name in vars(module) if name.startswith("has_triton")]:
        setattr(module, name, lambda *_, **__: False)


class _Kernel:
    def __init__(self, function: Any, configs: object = ()) -> None:
        self.fn, self.configs = function, configs
        self.__name__ = getattr(function, "__name__", "a kernel")

    def __getitem__(self, _grid: object) -> _Kernel:
        return self

    def __call__(self, *_: object, **__: object) -> NoReturn:
        not_emulated(f"Triton kernels ({self.__name__}) cannot be emulated")

    run = warmup = __call__


def _kernel(function: Any = None, *_: object, **__: object) -> Any:
    """For `@jit`, `@jit(...)` and `@heuristics(...)` alike."""
    return _Kernel(function) if callable(function) else _Kernel


def _autotune(configs: object, *_: object, **__: object) -> Any:
    return lambda function: _Kernel(function, configs)


class _AnyClass(type):
    def __getattr__(cls, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return _anything(name)


class _AnyObject:
    def __init__(self, *arguments: object, **fields: object) -> None:
        self.kwargs = arguments[0] if arguments else {}  # as of triton.Config
        vars(self).update({"num_warps": 4, "num_stages": 2, **fields})

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return _anything(name)


def _anything(name: str) -> type:
    return _AnyClass(name, (_AnyObject,), {})


_KNOWN = {
    "__version__": "3.5.0",
    "autotune": _autotune,
    "cdiv": lambda total, part: -(-total // part),
    "heuristics": _kernel,
    "jit": _kernel,
    "next_power_of_2": lambda number: 1 << max(number - 1, 0).bit_length(),
}


class _Module(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return vars(self).setdefault(name, _anything(name))


class _Importer:
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name.partition(".")[0] != "triton":
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(_KNOWN)
