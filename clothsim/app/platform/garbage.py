"""When memory is collected and when it goes back to the system."""

import ctypes
import gc
import sys
import time

_USUAL = gc.get_threshold()
_MOST_OBJECTS = 1_000_000  # A long compile still gets its garbage collected.
_SWEEP_SECONDS = 1.0  # A tear or a drag of the window's edge is a change in every frame.


def postpone_collection() -> None:
    """For the start-up, when nearly every new object stays."""
    gc.set_threshold(_MOST_OBJECTS)


def resume_collection() -> None:
    # This moves every object to the oldest generation without a look at it.
    gc.freeze()
    gc.unfreeze()
    gc.set_threshold(*_USUAL)


class Sweeper:
    """Left alone, glibc keeps the holes that old meshes and software framebuffers leave."""

    def __init__(self) -> None:
        self._trim = sys.platform == "linux" and getattr(ctypes.CDLL(None), "malloc_trim", None)
        self._swept: object = None
        self._due = 0.0

    def sweep(self, state: object) -> None:
        """Return free memory, if `state` is not what it was the last time."""
        if self._trim and state != self._swept and (now := time.monotonic()) > self._due:
            self._swept, self._due = state, now + _SWEEP_SECONDS
            self._trim(0)
