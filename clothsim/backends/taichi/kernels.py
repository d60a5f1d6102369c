"""Taichi kernels made from the stages.

Every table lives in one of two flat arrays, `floats` and `integers`. The integers begin with a
directory of the tables, twice: as it is, and with `current` and `following` swapped. Sizes are
therefore data, and a kernel compiles once for all scenes.
"""

from functools import cache
from types import SimpleNamespace
from typing import Any

from clothsim.backends.protocol import FIELDS, TABLE_TYPES
from clothsim.backends.taichi.batching import Loops
from clothsim.backends.taichi.functions import translate
from clothsim.backends.taichi.runtime import ti
from clothsim.backends.taichi.vocabulary import TableView, builder, element
from clothsim.physics.plan import UNGATED, Launch
from clothsim.physics.stages import dialect
from clothsim.physics.stages.language import Stage
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.layout import POSITION

# Where each field's start and width, or its value, lie in a directory.
PLACES = {name: 2 * number for number, name in enumerate(FIELDS)}
DIRECTORY_SIZE = 2 * len(FIELDS)
ROW_SIZE = 4  # of `program_row`
_COUNTERS, _CURRENT = PLACES["counters"], PLACES["current"]

_BLOCK = 128

FloatArena: Any = ti.types.ndarray(ti.f32, ndim=1)
IntegerArena: Any = ti.types.ndarray(ti.i32, ndim=1)


def _runner(stage: Stage) -> Any:
    """Calls a stage with its part of `Data`, as expressions over the two arrays."""
    usage, function = check(stage), translate(stage)
    names = sorted(usage.reads | usage.writes | usage.sizes)

    @builder
    def view(floats: Any, integers: Any, directory: Any) -> SimpleNamespace:
        def entry(place: int) -> Any:  # Read once, at the top of the loop.
            return ti.lang.impl.expr_init(element(integers, directory + place))

        fields = {name: entry(PLACES[name]) for name in names}
        for name in filter(TABLE_TYPES.__contains__, names):
            array = floats if FIELDS[name] == dialect.Table else integers
            fields[name] = TableView(array, fields[name], entry(PLACES[name] + 1))
        return SimpleNamespace(**fields)

    @ti.func
    def run(index: ti.i32, floats: ti.template(), integers: ti.template(), directory: ti.i32):
        function(index, view(floats, integers, directory))

    return run


def program_row(launch: Launch, swapped: bool) -> tuple[int, int, int, int]:
    """What one loop reads from the `program`."""
    return launch.items, launch.first, launch.gate, DIRECTORY_SIZE * swapped


@ti.func
def _count(integers: ti.template(), program: ti.template(), row: ti.i32):
    count, gate = program[row], program[row + 2]
    if gate != UNGATED:
        count = ti.min(count, integers[integers[_COUNTERS] + gate])
    return count


@cache
def stage_kernel(loops: Loops, threads: int) -> Any:
    """Runs a loop for each stage, as told by consecutive rows of a program from `start` on.

    On a GPU each loop has this many `threads`; on the CPU there are 0.
    """
    functions = [_runner(stage) for stage in loops]

    def direct(floats: FloatArena, integers: IntegerArena, program: IntegerArena, start: ti.i32):
        for loop in ti.static(range(len(functions))):
            for index in range(_count(integers, program, start + ROW_SIZE * loop)):
                row = start + ROW_SIZE * loop
                functions[loop](program[row + 1] + index, floats, integers, program[row + 3])

    # Any bound but a constant costs a launch of its own, so the threads share out the items.
    def strided(floats: FloatArena, integers: IntegerArena, program: IntegerArena, start: ti.i32):
        for loop in ti.static(range(len(functions))):
            ti.loop_config(block_dim=_BLOCK)
            for thread in range(threads):
                row = start + ROW_SIZE * loop
                first, directory = program[row + 1], program[row + 3]
                index, end = first + thread, first + _count(integers, program, row)
                while index < end:
                    functions[loop](index, floats, integers, directory)
                    index += threads

    kernel = strided if threads else direct
    kernel.__name__ = loops[0].__name__
    return ti.kernel(kernel)


@ti.kernel
def gather_results(
    floats: FloatArena, integers: IntegerArena, coordinates: ti.i32, results: IntegerArena
):
    """The bits of the interleaved positions, then the counters."""
    for index in results:
        if index < coordinates:
            start, nodes = integers[_CURRENT], integers[_CURRENT + 1]
            value = floats[start + (POSITION + index % 3) * nodes + index // 3]
            results[index] = ti.bit_cast(value, ti.i32)
        else:
            results[index] = integers[integers[_COUNTERS] + index - coordinates]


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
