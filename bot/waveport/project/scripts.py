"""Which macros a project's build scripts may set, read from their text."""

import posixpath
import re
from functools import cached_property

from waveport.cpp.variables import assignments, declares_a_number
from waveport.trees.tree import Tree

_BUILD_SCRIPT = re.compile(r"CMakeLists\.txt|.*\.(cmake|mk|bzl|in)|Makefile.*|BUILD.*|setup\.py")
_OTHER_SCRIPT = (".py", ".sh", ".build", ".toml", ".rs", ".yml", ".yaml")  # may pass a -D
_TRANSLATES = b"a translator"
_MOST_SCRIPTS = 2000
_HALF_SWITCHES = ("__HIP_NO_HALF_OPERATORS__", "__HIP_NO_HALF_CONVERSIONS__")
_WAVE_SIZE = re.compile(r"\b(?:[A-Z0-9]+_)*(?:WAVEFRONT|WAVE|WARP)_?SIZE\b")


class Scripts:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def may_set(self, macro: str) -> bool:
        return macro.encode() in self._words

    @property
    def may_translate(self) -> bool:
        """Whether one speaks of hipify, or forces a header on the sources."""
        return _TRANSLATES in self._words

    @property
    def half_switches_undefined(self) -> list[str]:
        """PyTorch defines them, which takes away the operators and conversions of `__half`."""
        return [name for name in _HALF_SWITCHES if f"-U{name}".encode() in self._words]

    def wave_size_macros(self, code: str) -> tuple[str, ...]:
        """Those that `code` only uses, and that a script computes, as in `-DNAME=${size}`."""
        used = set(_WAVE_SIZE.findall(code))
        unset = (name for name in sorted(used) if not any(assignments(code, name)))
        wanted = (name for name in unset if not declares_a_number(code, name))
        return tuple(name for name in wanted if f"{name}=".encode() in self._words)

    @cached_property
    def _words(self) -> set[bytes]:
        tree = self._tree
        plain = {path for path in tree.paths() if _BUILD_SCRIPT.fullmatch(posixpath.basename(path))}
        scripts = [*plain, *(path for path in tree.paths() if path.endswith(_OTHER_SCRIPT))]
        scripts.sort(key=lambda path: ("build" not in path and path not in plain, path.count("/")))
        words: set[bytes] = set()
        for path in scripts[:_MOST_SCRIPTS]:
            if isinstance(content := tree.read([path])[path], bytes):
                words.update(re.findall(rb"-D ?(\w+)", content))
                words.update(re.findall(rb"-U\w+", content.replace(b"__CUDA_NO", b"__HIP_NO")))
                words.update(re.findall(rb"-D ?(\w+=)[$%{'\"]", content))
                if b"hipify" in content.lower() or (path in plain and b"-include" in content):
                    words.add(_TRANSLATES)
                if path in plain:
                    words.update(re.findall(rb"\b_*[A-Z][A-Z0-9_]+\b", content))
                    words.update(re.findall(rb"\b([A-Z][A-Z0-9_]+=)\$", content))
        return words
