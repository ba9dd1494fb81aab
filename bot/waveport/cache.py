"""The folder in which waveport keeps what it has built or installed, and the cache of builds."""

import hashlib
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from stat import S_ISREG

MAX_BYTES = 4 * 2**30  # of each kind of build


def cache_home() -> Path:
    """WAVEPORT_CACHE_DIR, or the usual place. It may not exist."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("WAVEPORT_CACHE_DIR") or f"{home}/waveport").absolute()


def cache_folder(fallback: Path) -> Path:
    """`fallback` serves where the usual place cannot be written, as in a locked-down container."""
    folder = cache_home()
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder if folder.is_dir() and os.access(folder, os.W_OK) else fallback


def provide_folder(folder: Path, fill: Callable[[Path], object]) -> Path:
    """Makes it unless it exists. It is whole or absent, however many runs ask at once."""
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            (draft := Path(scratch, "draft")).mkdir()
            fill(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return folder


@dataclass(frozen=True)
class BuildCache:
    """What was built before, found by its recipe and the content of every file that it read.

    A relative path is taken from `top`, so that a copy of a project finds what the original built.
    """

    folder: Path
    max_files: int = 1000
    top: Path = Path()

    def provide(self, recipe: object, output: Path, build: Callable[[], Iterable[Path]]) -> None:
        """Puts the program at `output`. `build` writes it there, and lists the files it read."""
        with suppress(OSError):
            if stored := self.find(recipe):
                shutil.copy(stored, output)
                return
        started = time.time()
        self.keep(recipe, output, map(str, build()), started)

    def find(self, recipe: object) -> Path | None:
        listing = self._listing(recipe)
        with suppress(OSError, ValueError):
            stored = self._entry(listing, json.loads(listing.read_bytes()))
            for used in (stored, listing):
                os.utime(used)
            return stored
        return None

    def keep(self, recipe: object, built: Path, read: Iterable[str], started: float) -> Path | None:
        """Where the copy lies. None if a file changed during the build, or the disk is full."""
        files, listing = sorted(set(read)), self._listing(recipe)
        with suppress(OSError):
            stored = self._entry(listing, files)
            if not any(started < _changed_at(self.top / file) <= time.time() for file in files):
                self._store(stored, built.read_bytes())
                self._store(listing, json.dumps(files).encode())
                with suppress(OSError):  # another run may be pruning too
                    self._prune()
                return stored
        return None

    def _listing(self, recipe: object) -> Path:
        return self.folder / f"{digest(recipe)}.json"

    def _entry(self, listing: Path, files: list[str]) -> Path:
        contents = [_content_digest(os.path.join(self.top, file)) for file in files]  # noqa: PTH118
        return self.folder / digest([listing.stem, *contents, *files])

    def _store(self, path: Path, content: bytes) -> None:
        """At once, as another run may be reading it."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            file.write(content)
        Path(file.name).chmod(0o700)
        Path(file.name).replace(path)

    def _prune(self) -> None:
        """The least recently used go first."""
        entries = [(entry.stat(), entry.path) for entry in os.scandir(self.folder)]
        entries.sort(key=lambda entry: -entry[0].st_mtime)
        total = 0
        for count, (status, path) in enumerate(entries):
            total += status.st_size
            if count >= self.max_files or total > MAX_BYTES:
                Path(path).unlink(missing_ok=True)


def digest(recipe: object) -> str:
    return hashlib.sha256(repr(recipe).encode()).hexdigest()


def _content_digest(file: str) -> str | None:
    with suppress(OSError):
        status = os.stat(file)  # noqa: PTH116
        if S_ISREG(status.st_mode):
            # Within one tick of the clock, a file can change again and keep its times.
            is_settled = time.time() - status.st_ctime > 2
            read = _read_digest if is_settled else _read_digest.__wrapped__
            return read(file, status.st_ino, status.st_ctime_ns)
    return None


@lru_cache(maxsize=2**15)  # every source reads the same thousands of headers
def _read_digest(file: str, *_version: int) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def _changed_at(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0
