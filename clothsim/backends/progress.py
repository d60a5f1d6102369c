"""Lets whoever waits for a new simulation follow the compiling of its kernels."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
_listeners: list[Callable[[float], None]] = []


@contextmanager
def watching_compiles(listener: Callable[[float], None]) -> Iterator[None]:
    """Meanwhile, `listener` is told the share of the kernels that is done, 0 to 1."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def with_progress(kernels: Collection[Item]) -> Iterator[Item]:
    """For an engine's loop that compiles one at a time."""
    for done, kernel in enumerate(kernels):
        for listener in _listeners:
            listener(done / len(kernels))
        yield kernel
