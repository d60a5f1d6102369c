"""CUDA's fast path for a shell: forces and integration in one launch, in shared memory.

A block works out one patch's triangles, its neighbours' border ones included, and moves its own
vertices. It runs the stages themselves, with their tables pointed at shared memory and registers.

If nothing else happens between substeps and every patch has a multiprocessor to itself, one launch
runs the whole frame. Patches then send each other their vertices after every substep.
"""

import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import warp as wp

from clothsim.backends.warp import patches
from clothsim.backends.warp.kernels import (
    DeviceData,
    await_previous,
    constants_for,
    never,
    own_module,
    translate,
)
from clothsim.backends.warp.patches import CONSTANT_QUADS, Divider, Patches
from clothsim.physics.plan import Plan
from clothsim.physics.stages import layout
from clothsim.physics.stages.contact.rows import NODE_REST
from clothsim.physics.stages.integration import advance_triangles, sum_crowded
from clothsim.physics.stages.language.checker import Usage, check
from clothsim.physics.stages.language.kinds import WORDS
from clothsim.physics.stages.pressure import inflate
from clothsim.physics.stages.shell import shell_forces
from clothsim.physics.state import Arrays

# What `fused_shell.cuh` gives each stage. There an item is always number 0 of its own small tables.
_WORDS = {*WORDS, "while"} - {"number"}
_FOR_TRIANGLES = Usage(
    reads={"current", "settings", "corners", "pressures"}
    | {"triangle_shapes", "triangle_materials", "triangle_winds", "triangle_forces"},
    writes={"triangle_forces"},
    sizes={"triangle_count"},
    words=_WORDS,
)
_COVERED = {
    shell_forces: _FOR_TRIANGLES,
    inflate: _FOR_TRIANGLES,
    sum_crowded: Usage(  # Its springs are absent wherever `advance_triangles` runs.
        reads={"crowded", "current", "force_slots", "triangle_forces", "spring_ends", "springs"},
        writes={"crowd_forces"},
        words=_WORDS,
    ),
    advance_triangles: Usage(
        reads={"current", "settings", "inverse_mass"}
        | {"force_slots", "triangle_forces", "crowd_forces"},
        writes={"following"},
        sizes={"vertex_count"},
        words=_WORDS,
    ),
}
STAGES = tuple(_COVERED)
_INTERNAL = {"triangle_forces", "crowd_forces"}  # They never leave shared memory.
# The kernel loads these early, or has them built into its patches.
_CONSTANT = {"settings", "inverse_mass", "pressures", "triangle_shapes", "triangle_materials"}
_CONSTANT |= {"corners", "force_slots", "crowded"}

_SIZES = (512, 256, 128, 64, 32)  # vertices in a patch
_WORDS_A_STEP = 8192
_RESERVED_WORDS = 1024  # of a block's shared memory, for Warp and the driver

Indices: Any = wp.array[wp.int32]
Rows: Any = wp.array2d[wp.int32]
Records: Any = wp.array3d[wp.int32]


class Block(NamedTuple):
    threads: int
    occupancy: int  # blocks on a multiprocessor

    def words(self, device: Any) -> int:
        return int(device.max_shared_memory_per_block) // 4 // self.occupancy - _RESERVED_WORDS


LARGE, SMALL = Block(640, 1), Block(320, 2)


class FusedShell:
    def __init__(self, found: Patches, block: Block, device: Any) -> None:
        count, listed = found.triangles.shape[:2]
        self._is_resident = block is LARGE
        wanted = found.words + 4 * CONSTANT_QUADS * listed * self._is_resident
        # What a block leaves is its cache. Each size is another kernel, so they go in steps.
        words = min(_WORDS_A_STEP * math.ceil(wanted / _WORDS_A_STEP), block.words(device))
        self.kernel = kernel(block, words)
        self.block_threads, self.threads = block.threads, count * block.threads
        self._room = min((words - found.words) // (4 * CONSTANT_QUADS), listed)
        # Whole rounds of the block, and never all of them: the letters are read before a round.
        self._inner = min(found.inner, listed - 1) // block.threads * block.threads
        tables = (found.vertices, found.triangles, found.sums, found.extra_slots)
        self._arrays = [wp.array(table, device=device) for table in tables]
        letters = 16 * count * found.sums.shape[1] * self._is_resident
        self._arrays += [wp.zeros(size, wp.int32, device) for size in (letters, count)]

    def runs_whole(self, plan: Plan) -> bool:
        """Whether one launch can run all the substeps. It leaves the state in `current`."""
        is_alone = all(launch.stage in STAGES for launch in plan.cloth) and not plan.contact
        return self._is_resident and is_alone and plan.substeps > 1

    def arguments(self, view: Any, steps: int) -> list[Any]:
        kept = self._room if steps > 1 else 0
        return [view, *self._arrays, steps, kept, self._inner]


def serves(plan: Plan) -> bool:
    """Whether the kernel does all that the plan's own stages would. If not, those must run."""
    cloth = [launch.stage for launch in plan.cloth]
    if not {shell_forces, advance_triangles} <= set(cloth):
        return False
    replaced = cloth[cloth.index(shell_forces) : cloth.index(advance_triangles) + 1]
    others = [check(launch.stage) for launch in plan.kinds if launch.stage not in replaced]
    return (
        _has_every_row()
        and all(stage in _COVERED and check(stage).is_within(_COVERED[stage]) for stage in replaced)
        and not any(
            each.reads & _INTERNAL or each.writes & (_INTERNAL | _CONSTANT) for each in others
        )
    )


def _has_every_row() -> bool:
    """The kernel packs a triangle's rows up to these two, and reads no others but those."""
    shapes, materials = layout.SHAPE_AREA, layout.MATERIAL_INVERSE_DENSITY
    are_last = (shapes + 1, materials + 1) == (layout.SHAPE_ROWS, layout.MATERIAL_ROWS)
    return are_last and shapes + materials + 3 <= 4 * CONSTANT_QUADS


def fuse(tables: Arrays, sizes: dict[str, int], device: Any) -> FusedShell | None:
    """None if there is no shell, or some vertices have too many triangles for any patch."""
    count = sizes["vertex_count"]
    # A spare vertex, in no triangle, means cuts: dropping the patches then would be a stall.
    if not sizes["triangle_count"] or tables["corners"].max() < count - 1:
        return None
    has_contact = tables["nodes"].shape[1] >= count
    rest = tables["nodes"][NODE_REST:] if has_contact else tables["current"][layout.POSITION :]
    divider = Divider(rest[:3, :count].T, tables)
    for block, size in _choices(count, device.sm_count, has_contact):
        found = divider.divide(size)
        if found.words <= block.words(device):
            return FusedShell(found, block, device)
    return None


def _choices(vertices: int, multiprocessors: int, has_contact: bool) -> Iterator[tuple[Block, int]]:
    """Blocks and patch sizes, the best first."""
    # A smaller patch ends sooner, as long as each still has a multiprocessor to itself.
    alone = [size for size in _SIZES if vertices <= size * multiprocessors]
    if alone and not has_contact:
        yield LARGE, alone[-1]
    largest = min([SMALL.threads, *alone])
    yield from ((SMALL, size) for size in _SIZES if size <= largest)


@cache
def kernel(block: Block, words: int) -> Any:
    """Takes `FusedShell.arguments`; launched with the block's threads a patch."""
    push, blow, advance = map(translate, (shell_forces, inflate, advance_triangles))
    source = Path(__file__).with_suffix(".cuh").read_text("utf-8")
    source = (
        constants_for(source, vars(layout) | vars(patches) | {"THREADS": block.threads}) + source
    )
    calls = {
        "SHELL_FORCES": push,
        "INFLATE": blow,
        "ADVANCE_TRIANGLES": advance,
        "AWAIT_PREVIOUS": await_previous,
    }
    for name, function in calls.items():
        source = source.replace(name, function.native_func)

    @wp.func_native(f"#ifdef __CUDA_ARCH__\n{source}\n#endif\n")
    def advance_patch(
        data: DeviceData,
        vertices: Rows,
        triangles: Records,
        sums: Records,
        extra_slots: Indices,
        mail: Indices,
        stamps: Indices,
        steps: int,
        kept: int,
        inner: int,
    ): ...

    def advance_patches(
        data: DeviceData,
        vertices: Rows,
        triangles: Records,
        sums: Records,
        extra_slots: Indices,
        mail: Indices,
        stamps: Indices,
        steps: int,
        kept: int,
        inner: int,
    ):
        if never():
            push(0, data)
            blow(0, data)
            advance(0, data)
            await_previous()
            # A tile is how a kernel asks Warp for more than 48 KiB of shared memory.
            wp.tile_empty(shape=words, dtype=wp.int32, storage="shared")
        advance_patch(
            data, vertices, triangles, sums, extra_slots, mail, stamps, steps, kept, inner
        )

    return own_module(advance_patches, "advance_patches", launch_bounds=tuple(block))
