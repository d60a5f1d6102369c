"""Keeps Python's garbage collector out of the start-up, when nearly every new object stays."""

import gc

_USUAL = gc.get_threshold()
_MOST_OBJECTS = 1_000_000  # A long compile still gets its garbage collected.


def postpone_collection() -> None:
    gc.set_threshold(_MOST_OBJECTS)


def resume_collection() -> None:
    # This moves every object to the oldest generation without a look at it.
    gc.freeze()
    gc.unfreeze()
    gc.set_threshold(*_USUAL)
