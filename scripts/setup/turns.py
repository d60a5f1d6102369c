"""Lets one set-up at a time change the environment.

The system drops the lock however its holders end, so it is never left stale.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from environment import VENV, say


@contextmanager
def turn() -> Iterator[tuple[int, ...]]:
    """Yields the descriptors through which a child can share the lock; Windows has none."""
    VENV.mkdir(exist_ok=True)
    # Windows cannot lock a folder, nor empty one that holds an open file.
    guard = os.open(__file__ if sys.platform == "win32" else VENV, os.O_RDONLY)
    try:
        if not _take(guard):
            say("waiting for another set-up to finish")
            while not _take(guard):
                time.sleep(0.2)
        yield () if sys.platform == "win32" else (guard,)
    finally:
        os.close(guard)


def _take(guard: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            os.lseek(guard, 2**30, os.SEEK_SET)  # Far past the end: locked bytes cannot be read.
            msvcrt.locking(guard, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(guard, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
