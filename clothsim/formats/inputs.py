"""The files that a scene is made from, which no output may replace."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_read: ContextVar[list[Path]] = ContextVar("read")


@contextmanager
def noting_reads() -> Iterator[list[Path]]:
    """Yields a list that gathers what `read_input` reads meanwhile, on this thread."""
    paths: list[Path] = []
    token = _read.set(paths)
    try:
        yield paths
    finally:
        _read.reset(token)


def read_input(path: Path) -> bytes:
    """The contents of a file that another names, such as a mesh's texture."""
    _read.get([]).append(path.absolute())
    return path.read_bytes()


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Whether `path` leads to one of the files, through whatever links or spelling."""
    for file in files:
        try:
            if path.samefile(file):
                return True
        except (OSError, ValueError):  # One of them is no file.
            continue
    return False
