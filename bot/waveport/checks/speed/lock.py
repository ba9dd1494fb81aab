"""Keeps two runs on one machine from using the GPU at the same time."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

WAIT_SECONDS = 3600
_DEFAULT_FILE = "/tmp/waveport-gpu.lock"  # not TMPDIR, which each job may have its own of


class LockError(Exception):
    pass


@contextmanager
def gpu_lock(on_wait: Callable[[], None]) -> Iterator[None]:
    path = os.environ.get("WAVEPORT_GPU_LOCK") or _DEFAULT_FILE
    try:
        # Linux refuses O_CREAT on another user's file in /tmp, and a lock needs no write access.
        create = 0 if os.path.lexists(path) else os.O_CREAT
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | create, 0o644)
    except OSError as error:
        raise LockError(f"The GPU lock {path} cannot be opened: {error.strerror}.") from None
    try:
        give_up = time.monotonic() + WAIT_SECONDS
        if not _taken(descriptor):
            on_wait()
            while not _taken(descriptor):
                if time.monotonic() > give_up:
                    raise LockError(f"Another run held the GPU lock {path} for {WAIT_SECONDS} s.")
                time.sleep(0.2)
        yield
    finally:
        os.close(descriptor)


def _taken(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
