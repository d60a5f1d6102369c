"""The mark that makes a function a stage. The modules beside this one read a stage's source."""

from collections.abc import Callable
from typing import NamedTuple

from clothsim.physics.stages.dialect import Index
from clothsim.physics.stages.layout import Data

Stage = Callable[[Index, Data], None]


class Marking(NamedTuple):
    """The arguments of `stage`."""

    reads: str
    writes: str
    fuses: bool
    diverges: bool
    prefetches: bool
    inlines: bool
    apart: bool


MARKED: dict[Stage, Marking] = {}  # in the order of their definitions


def stage(
    *,
    reads: str,
    writes: str,
    fuses: bool = True,
    diverges: bool = False,
    prefetches: bool = True,
    inlines: bool = True,
    apart: bool = False,
) -> Callable[[Stage], Stage]:
    """Marks a function `(index, data)` as a stage, and leaves it as it is.

    `reads` and `writes` are for the reader: a test holds them to what `checker.py` finds in the
    source, and prints the right ones. The other arguments steer Warp's compiler for the CPU.

    Args:
        reads: The tables that it loads from, itself or through the functions that it calls.
        writes: The tables that it stores in or changes atomically.
        fuses: Whether the compiler may fuse multiplies and adds wherever it likes. It does so
            differently for a full set of lanes and for a single item. Threads list pairs in any
            order, so a stage that makes or works through such a list must say False.
        diverges: Whether neighbouring items take such different paths that lanes would mostly
            idle. The stage then runs one item at a time.
        prefetches: Whether to ask for the memory of the items ahead.
        inlines: Whether every function that it calls is copied into it. With long functions that
            are called from several places, this gains nothing and doubles the time to compile.
        apart: Whether to compile it by itself, since most scenes that use its file do without it.
    """

    def mark(function: Stage) -> Stage:
        MARKED[function] = Marking(reads, writes, fuses, diverges, prefetches, inlines, apart)
        return function

    return mark
