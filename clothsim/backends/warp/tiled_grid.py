"""CUDA's fast path for a grid of springs: several substeps a launch, in shared memory.

A substep of a small grid takes less time than its launch, and one of a large grid is bound by
memory. So a block loads a tile with a halo, and runs several substeps on it while the
valid part shrinks by the stencil's reach. It does the arithmetic of `advance_grid`.
"""

import math
from functools import cache
from typing import Any

import warp as wp

from clothsim.backends.warp.kernels import (
    DeviceData,
    await_previous,
    constants_for,
    never,
    own_module,
    translate,
)
from clothsim.physics.plan import Plan
from clothsim.physics.stages import layout
from clothsim.physics.stages.integration import accelerated, advance_grid
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.springs import spring_force

THREADS = 672
_OCCUPANCY = 2
_PITCH = 40  # vertices across a tile with its halo: 38 kB, which every CUDA device has
_STEPS_AT_ONCE = 4  # substeps a launch while all the tiles run at once
_STEPS_IN_TURN = 2  # and when there are more tiles than that

_SOURCE = """
    __shared__ float4 heads[PITCH * PITCH];  // position, and velocity along X
    __shared__ float2 tails[PITCH * PITCH];  // velocity along Y and Z
    const int columns = data.columns, count = data.vertex_count, rows = count / columns;
    const int tiles_across = (columns + tile - 1) / tile;
    const int left = (blockIdx.x % tiles_across) * tile - 2 * steps;
    const int top = (blockIdx.x / tiles_across) * tile - 2 * steps;
    const float* settings = (float*)data.settings.address;
    const float* current = (float*)data.current.address;
    float* following = (float*)data.following.address;
    const float stiffness = settings[GRID_STIFFNESS], damping = settings[GRID_DAMPING];
    const float across = settings[GRID_ACROSS], down = settings[GRID_DOWN];
    const float diagonal = settings[GRID_DIAGONAL], seconds = settings[SUBSTEP_SECONDS];

    int side = tile + 4 * steps;
    #pragma unroll
    for (int cell = threadIdx.x; cell < PITCH * PITCH; cell += THREADS) {
        const int y = cell / PITCH, x = cell % PITCH;
        if (x >= side || y >= side) continue;
        // Past the border any finite value will do: its springs are masked.
        const int row = min(max(top + y, 0), rows - 1);
        const int vertex = row * columns + min(max(left + x, 0), columns - 1);
        const float* position = current + POSITION * count + vertex;
        const float* velocity = current + VELOCITY * count + vertex;
        heads[cell] = make_float4(position[0], position[count], position[2 * count], velocity[0]);
        tails[cell] = make_float2(velocity[count], velocity[2 * count]);
    }

    for (int step = 1; step <= steps; ++step) {
        side -= 4;
        const float inverse_side = 1.0f / side;
        int cells[ROUNDS];
        wp::vec3 positions[ROUNDS], velocities[ROUNDS];
        __syncthreads();
        #pragma unroll
        for (int round = 0; round < ROUNDS; ++round) {
            // Threads are packed onto the valid square, so whole warps fall idle as it shrinks.
            const int item = threadIdx.x + round * THREADS;
            const int line = (int)((item + 0.5f) * inverse_side);
            const int y = line + 2 * step, x = item - line * side + 2 * step;
            const int row = top + y, column = left + x, cell = y * PITCH + x;
            cells[round] = -1;
            if (line >= side || row < 0 || row >= rows || column < 0 || column >= columns) continue;
            const int vertex = row * columns + column;
            const float inverse_mass = ((float*)data.inverse_mass.address)[vertex];
            const wp::vec3 position(heads[cell].x, heads[cell].y, heads[cell].z);
            const wp::vec3 before(heads[cell].w, tails[cell].x, tails[cell].y);
            wp::vec3 force(0.0f);
            auto pull = [&](int right, int below, float rest) {
                const float4 head = heads[cell + below * PITCH + right];
                const float2 tail = tails[cell + below * PITCH + right];
                const wp::vec3 spring = SPRING_FORCE(
                    wp::sub(wp::vec3(head.x, head.y, head.z), position),
                    wp::sub(wp::vec3(head.w, tail.x, tail.y), before), rest, stiffness, damping);
                if ((right >= 0 || column >= -right) && (right <= 0 || column < columns - right)
                    && (below >= 0 || row >= -below) && (below <= 0 || row < rows - below))
                    force = wp::add(force, spring);
            };
            pull(0, -2, 2.0f * down);
            pull(-1, -1, diagonal), pull(0, -1, down), pull(1, -1, diagonal);
            pull(-2, 0, 2.0f * across), pull(-1, 0, across);
            pull(1, 0, across), pull(2, 0, 2.0f * across);
            pull(-1, 1, diagonal), pull(0, 1, down), pull(1, 1, diagonal);
            pull(0, 2, 2.0f * down);
            const wp::vec3 velocity = ACCELERATED(data, before, force, inverse_mass);
            const wp::vec3 moved = wp::add(position, wp::mul(velocity, seconds));
            cells[round] = cell, positions[round] = moved, velocities[round] = velocity;
            if (step == steps) {
                for (int axis = 0; axis < 3; ++axis) {
                    following[(POSITION + axis) * count + vertex] = moved[axis];
                    following[(VELOCITY + axis) * count + vertex] = velocity[axis];
                }
            }
        }
        if (step == steps && !packed) return;
        __syncthreads();
        #pragma unroll
        for (int round = 0; round < ROUNDS; ++round) {
            if (cells[round] < 0) continue;
            const wp::vec3 position = positions[round], velocity = velocities[round];
            heads[cells[round]] = make_float4(position[0], position[1], position[2], velocity[0]);
            tails[cells[round]] = make_float2(velocity[1], velocity[2]);
        }
    }

    // A thread a number, so that the writes, which may cross the bus, are contiguous.
    __syncthreads();
    for (int item = threadIdx.x; item < 3 * tile * tile; item += THREADS) {
        const int y = item / (3 * tile) + 2 * steps, x = item % (3 * tile) / 3 + 2 * steps;
        if (top + y >= rows || left + x >= columns) continue;
        const float value = ((float*)&heads[y * PITCH + x])[item % 3];
        ((float*)packed)[3 * ((top + y) * columns + left + x) + item % 3] = value;
    }
"""


def serves(plan: Plan) -> bool:
    """Whether the kernel does all that the plan's own stages would. If not, those must run."""
    if [launch.stage for launch in plan.cloth] != [advance_grid] or plan.contact or plan.after:
        return False
    used = check(advance_grid)
    is_covered = used.reads <= {"current", "inverse_mass", "settings"}
    return is_covered and used.writes == {"following"} and plan.substeps > 1


@cache
def kernel() -> Any:
    """Takes the data, the tile's side, the substeps and where to send the positions, or 0.

    It is launched with `THREADS` a tile.
    """
    force, accelerate = translate(spring_force), translate(accelerated)
    constants = vars(layout) | {
        "PITCH": _PITCH,
        "THREADS": THREADS,
        "ROUNDS": math.ceil((_PITCH - 4) ** 2 / THREADS),
    }
    source = constants_for(_SOURCE, constants)
    source += _SOURCE.replace("SPRING_FORCE", force.native_func).replace(
        "ACCELERATED", accelerate.native_func
    )

    @wp.func_native(f"#ifdef __CUDA_ARCH__\n{source}\n#endif\n")
    def advance_tile(data: DeviceData, tile: int, steps: int, packed: wp.uint64): ...

    def advance_tiles(data: DeviceData, tile: int, steps: int, packed: wp.uint64):
        if never():
            accelerate(data, wp.vec3(), force(wp.vec3(), wp.vec3(), 0.0, 0.0, 0.0), 0.0)
        await_previous()
        advance_tile(data, tile, steps, packed)

    return own_module(advance_tiles, "advance_tiles", launch_bounds=(THREADS, _OCCUPANCY))


def tiling(
    columns: int, rows: int, multiprocessors: int, substeps: int
) -> tuple[int, int, list[int]]:
    """A tile's side, the number of tiles, and the substeps of each launch."""

    def count(side: int) -> int:
        return math.ceil(columns / side) * math.ceil(rows / side)

    # While all tiles run at once, launches cost most, and small tiles end soonest. After that the
    # halo's repeated work costs most.
    fitting = [
        side for side in range(4, _PITCH - 4 * _STEPS_AT_ONCE + 1) if count(side) <= multiprocessors
    ]
    side, steps = (
        (fitting[0], _STEPS_AT_ONCE) if fitting else (_PITCH - 4 * _STEPS_IN_TURN, _STEPS_IN_TURN)
    )
    launches = 2 * math.ceil(substeps / (2 * steps))  # even, so that the state ends where it began
    return side, count(side), [(substeps + launch) // launches for launch in range(launches)]
