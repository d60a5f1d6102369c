"""Taichi kernels made from the stages.

Every table lives in one of two flat arrays, `floats` and `integers`. The integers begin with a
directory of the tables, twice: as it is, and with `current` and `following` swapped. Sizes are
therefore data, and a kernel compiles once for all scenes.
"""

from functools import cache
from typing import Any

from clothsim.backends.protocol import FIELDS, TABLE_TYPES
from clothsim.backends.taichi import vocabulary
from clothsim.backends.taichi.runtime import ti
from clothsim.backends.taichi.vocabulary import TableView, builder, element
from clothsim.backends.translation import Translator
from clothsim.physics.stages import dialect
from clothsim.physics.stages.language import Stage
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.layout import POSITION, Data

# Where each field's start and width, or its value, lie in a directory.
PLACES = {name: 2 * number for number, name in enumerate(FIELDS)}
DIRECTORY_SIZE = 2 * len(FIELDS)

FloatArena: Any = ti.types.ndarray(ti.f32, ndim=1)
IntegerArena: Any = ti.types.ndarray(ti.i32, ndim=1)

_translate = Translator(
    vocabulary,
    {Data: ti.template(), dialect.Table: ti.template(), dialect.IndexTable: ti.template()},
    ti.func,
)


class DataView:
    """`Data`, as expressions over the two arrays."""

    def __init__(self, floats: Any, integers: Any, directory: Any) -> None:
        for name, place in PLACES.items():
            # Read once, at the top of the loop; Taichi drops the reads that a stage does not use.
            first, second = (
                ti.lang.impl.expr_init(element(integers, directory + place + part))
                for part in (0, 1)
            )
            array = floats if FIELDS[name] == dialect.Table else integers
            setattr(self, name, TableView(array, first, second) if name in TABLE_TYPES else first)


@builder
def _view(floats: Any, integers: Any, directory: Any) -> DataView:
    return DataView(floats, integers, directory)


@cache
def stage_kernel(stage: Stage, repeats: int, gated: bool) -> Any:
    """Runs a stage `repeats` times, swapping the state between them, from the given directory."""
    check(stage)
    function = _translate(stage)
    counters = PLACES["counters"]

    def direct(
        floats: FloatArena,
        integers: IntegerArena,
        items: ti.i32,
        first: ti.i32,
        gate: ti.i32,
        swapped: ti.i32,
    ):
        for repeat in ti.static(range(repeats)):
            for index in range(items):
                function(
                    first + index,
                    _view(floats, integers, DIRECTORY_SIZE * (swapped ^ (repeat % 2))),
                )

    # A bound that is read from memory costs a launch of its own.
    def limited(
        floats: FloatArena,
        integers: IntegerArena,
        items: ti.i32,
        first: ti.i32,
        gate: ti.i32,
        swapped: ti.i32,
    ):
        for index in range(ti.min(items, integers[integers[counters] + gate])):
            function(first + index, _view(floats, integers, DIRECTORY_SIZE * swapped))

    kernel = limited if gated else direct
    kernel.__name__ = stage.__name__
    return ti.kernel(kernel)


@ti.kernel
def interleave_positions(floats: FloatArena, start: ti.i32, nodes: ti.i32, positions: FloatArena):
    for index in positions:
        positions[index] = floats[start + (POSITION + index % 3) * nodes + index // 3]


def _copy_kernels(array_type: Any) -> tuple[Any, Any]:
    """Between `values`, in rows of `columns`, and the top left of a table of this `width`."""

    def upload(
        arena: array_type, start: ti.i32, width: ti.i32, columns: ti.i32, values: array_type
    ):
        for index in values:
            arena[start + index // columns * width + index % columns] = values[index]

    def download(
        arena: array_type, start: ti.i32, width: ti.i32, columns: ti.i32, values: array_type
    ):
        for index in values:
            values[index] = arena[start + index // columns * width + index % columns]

    return ti.kernel(upload), ti.kernel(download)


COPY_KERNELS = {"f": _copy_kernels(FloatArena), "i": _copy_kernels(IntegerArena)}
