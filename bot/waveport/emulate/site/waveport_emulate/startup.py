"""Points the interpreter at the copy of the project, and waits for it to import torch."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from . import cpp_extension, device, extensions, triton
from .importing import on_import
from .run import SETTINGS


def start() -> None:
    _prefer_the_copy()
    on_import("pip", before=_install_nothing)
    on_import("setuptools", after=extensions.take_over_setup)
    on_import("torch", before=device.load, after=_prepare_torch)
    on_import("torch.utils.cpp_extension", after=cpp_extension.redirect)
    extensions.install_finders()


def _prefer_the_copy() -> None:
    """An editable install leads to the user's own tree, and another to a build for a GPU."""
    original, copy = Path(SETTINGS["original"]), Path(SETTINGS["copy"])
    for index, entry in enumerate(map(Path, sys.path)):
        is_environment = any(map(entry.is_relative_to, (sys.prefix, sys.base_prefix)))
        if entry.is_relative_to(original) and not is_environment:
            twin = copy / entry.relative_to(original)
            sys.path[index] = os.fspath(twin if twin.exists() else entry)
    for script in reversed(SETTINGS["setup_scripts"]):
        for name in ("python", "src", "."):
            extensions.add_to_path(Path(script).parent / name)


def _install_nothing(_: ModuleSpec) -> None:
    is_pip = sys.argv[0] == "-m" or Path(sys.argv[0]).name.startswith("pip")
    if is_pip and not {"install", "uninstall"}.isdisjoint(sys.argv):
        print("waveport emulate: pip changes nothing here; extensions are built when imported.")
        sys.exit(0)


def _prepare_torch(torch: Any) -> None:
    device.attach(torch)
    triton.install()
    extensions.read_setup_scripts()
