"""Writing the user's files: each whole or not at all, with its owner, mode and links kept."""

import os
import secrets
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def write_whole(path: Path, content: bytes, *, mode: int = 0o666) -> None:
    """Creates or replaces one file. `mode` is for a new one."""
    write_all({path: content}, mode=mode)


def write_all(files: Mapping[Path, bytes], *, mode: int = 0o666) -> None:
    """Changes no file until all have been drafted, so a full disk leaves them as they were.

    Raises an OSError whose `filename` is the path as it was given.
    """
    with ExitStack() as drafts:
        commits = {}
        for path, content in files.items():
            with _named(path):
                commits[path] = drafts.enter_context(_drafted(path, content, mode))
        for path, commit in commits.items():
            with _named(path):
                commit()


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


@contextmanager
def _drafted(path: Path, content: bytes, mode: int) -> Iterator[Callable[[], object]]:
    """Yields the step that puts the content in place."""
    old = path.stat() if path.exists() else None
    if old and (stat.S_ISCHR(old.st_mode) or stat.S_ISFIFO(old.st_mode)):
        yield lambda: path.write_bytes(content)  # a device or a pipe must not be replaced
        return
    file = Path(os.path.realpath(path))
    if old:
        os.close(os.open(file, os.O_WRONLY))  # refuses a read-only file, and a folder
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".waveport-{secrets.token_hex(6)}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as opened:
            opened.write(content)
        if old is None or _can_stand_in(draft, old):
            yield lambda: draft.replace(file)
        else:
            yield lambda: _overwrite(file, content, draft)
    finally:
        draft.unlink(missing_ok=True)


def _can_stand_in(draft: Path, old: os.stat_result) -> bool:
    """Gives the draft the old file's owner and mode. It cannot take over other hard links."""
    with suppress(OSError):  # only root may give a file away
        os.chown(draft, old.st_uid, old.st_gid)
    draft.chmod(stat.S_IMODE(old.st_mode))
    new = draft.stat()
    return old.st_nlink == 1 and (new.st_uid, new.st_gid) == (old.st_uid, old.st_gid)


def _overwrite(file: Path, content: bytes, draft: Path) -> None:
    """In place, in the room that the draft proved to be there. A failure restores the file."""
    before = file.read_bytes()
    draft.unlink()
    try:
        _write_in_place(file, content)
    except BaseException:
        _write_in_place(file, before)
        raise


def _write_in_place(file: Path, content: bytes) -> None:
    with file.open("r+b") as opened:
        opened.write(content)
        opened.truncate()
