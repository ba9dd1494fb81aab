"""What is known of a file from its text alone. The versions of a project share it."""

import gc
from collections.abc import Mapping

from waveport.cpp.conditions import Definition
from waveport.cpp.directives import Directives
from waveport.cpp.outline import PreprocessedFile
from waveport.cpp.text import Range

Version = tuple[str, bytes]  # a path and its content

_MOST_BYTES_KEPT = 20 * 2**20  # of text, whose model takes about six times that


class Parsed:
    def __init__(self) -> None:
        self.named_headers: dict[Version, list[tuple[str, bool]]] = {}
        self.has_gpu_code: dict[bytes, bool] = {}
        self.words: dict[bytes, frozenset[str]] = {}
        self.directives: dict[Version, Directives] = {}
        self.guards: dict[Directives, Mapping[str, Definition]] = {}
        self.views: dict[Directives, dict[tuple[Range, ...], PreprocessedFile]] = {}
        self.bytes = 0

    def forget(self, version: Version) -> None:
        if directives := self.directives.pop(version, None):
            self.guards.pop(directives, None)
            views = self.views.pop(directives, {})
            self.bytes -= len(version[1]) * (1 + len(views))

    def trim(self) -> None:
        if self.bytes > _MOST_BYTES_KEPT:
            for cache in (self.words, self.directives, self.guards, self.views):
                cache.clear()
            self.bytes = 0
            gc.collect()  # a view and its functions refer to each other
