"""Makes `torch.utils.cpp_extension` build for the emulator, and translate nothing."""

from __future__ import annotations

import importlib.util
import inspect
import os
import sys
from pathlib import Path
from typing import Any

from .device import TORCH
from .run import SETTINGS, build

_loaded: dict[str, Any] = {}


def redirect(module: Any) -> None:
    toolkit, on_amd = SETTINGS["toolkit"], SETTINGS["hip"] is not None
    module.CUDA_HOME = None if on_amd else toolkit
    module.ROCM_HOME = module.HIP_HOME = toolkit if on_amd else None
    module.IS_HIP_EXTENSION = on_amd
    module.CUDAExtension = module.CppExtension = _extension
    bind = inspect.signature(module._jit_compile).bind  # releases differ in the order
    module._jit_compile = lambda *given, **named: _load(**bind(*given, **named).arguments)
    module._check_and_build_extension_h_precompiler_headers = lambda *_, **__: None


def _extension(name: str, sources: Any, *arguments: object, **options: Any) -> Any:
    for own in ("dlink", "dlink_libraries"):
        options.pop(own, None)
    extension = importlib.import_module("setuptools").Extension
    return extension(name, list(map(os.fspath, sources)), *arguments, **options)


def _load(
    name: str,
    sources: list[str],
    extra_cflags: list[str] | None,
    extra_cuda_cflags: list[str] | None,
    extra_ldflags: list[str] | None,
    extra_include_paths: list[str] | None,
    build_directory: str,
    is_python_module: bool,
    **_: object,
) -> Any:
    """Behind `load` and `load_inline`."""
    includes = [f"-I{folder}" for folder in extra_include_paths or ()]
    request = {
        "name": name,
        "folder": Path.cwd(),
        "sources": sources,
        "host_flags": [*(extra_cflags or ()), *includes],
        "device_flags": [*(extra_cuda_cflags or ()), *includes],
        "link_flags": extra_ldflags or [],
    }
    # A process loads a path only once, and the same name may come again with other sources.
    key = repr([request, *(Path(source).read_bytes() for source in sources)])
    if key not in _loaded:
        output = Path(build_directory, f"{name}.{os.getpid()}.{len(_loaded)}.so")
        path = build({"torch": TORCH, "extension": {**request, "output": output}})
        _loaded[key] = _import(name, path) if is_python_module else _load_library(path)
    return _loaded[key]


def _import(name: str, path: str) -> Any:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _load_library(path: str) -> str:
    sys.modules["torch"].ops.load_library(path)
    return path
