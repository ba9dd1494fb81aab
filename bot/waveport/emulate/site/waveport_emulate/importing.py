"""Acts just before or after a module is imported."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def on_import(
    name: str,
    *,
    before: Callable[[ModuleSpec], None] = lambda _: None,
    after: Callable[[Any], None] = lambda _: None,
) -> None:
    if name in sys.modules:
        after(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, before, after))


class _Watcher:
    def __init__(
        self, name: str, before: Callable[[ModuleSpec], None], after: Callable[[Any], None]
    ) -> None:
        self.name, self.before, self.after = name, before, after
        self.searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self.name or self.searching:
            return None
        self.searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def watched(module: ModuleType) -> None:
            self.before(spec)
            execute(module)
            self.after(module)

        spec.loader.exec_module = watched  # type: ignore[method-assign]
        return spec
