"""Programs that were built before, found by the content of all that went into them."""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

MAX_FILES = 1000


def cache_folder(fallback: Path) -> Path:
    """`fallback` serves where the usual place cannot be written, as in a locked-down container."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(os.environ.get("WAVEPORT_CACHE_DIR") or f"{home}/waveport").absolute()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder if folder.is_dir() and os.access(folder, os.W_OK) else fallback


@dataclass(frozen=True)
class BuildCache:
    folder: Path

    def provide(self, recipe: object, output: Path, build: Callable[[], Iterable[Path]]) -> None:
        """Puts the program at `output`. `build` writes it there, and lists the files it read."""
        key = _digest(repr(recipe).encode())
        listing = self.folder / f"{key}.json"
        with suppress(OSError, ValueError):
            stored = self._program(key, json.loads(listing.read_bytes()))
            shutil.copy(stored, output)
            for used in (stored, listing):
                used.touch()
            return
        started = time.time()
        files = sorted(set(map(str, build())))
        with suppress(OSError):  # a full disk costs only the next build
            stored = self._program(key, files)
            if not any(started < _changed_at(file) <= time.time() for file in files):
                self._store(stored, output.read_bytes())
                self._store(listing, json.dumps(files).encode())
                self._prune()

    def _program(self, key: str, files: list[str]) -> Path:
        return self.folder / _digest(repr([key, *map(_content_digest, files), *files]).encode())

    def _store(self, path: Path, content: bytes) -> None:
        """At once, as another run may be reading it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            file.write(content)
        Path(file.name).chmod(0o700)
        Path(file.name).replace(path)

    def _prune(self) -> None:
        for path in sorted(self.folder.iterdir(), key=_changed_at)[:-MAX_FILES]:
            path.unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _content_digest(file: str) -> str | None:
    with suppress(OSError):
        if Path(file).is_file():
            return _digest(Path(file).read_bytes())
    return None


def _changed_at(file: str | Path) -> float:
    try:
        return Path(file).stat().st_mtime
    except OSError:
        return 0
