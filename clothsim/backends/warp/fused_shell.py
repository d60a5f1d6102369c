"""CUDA's fast path for a shell: forces and integration in one launch.

The forces that triangles hand to vertices are most of a substep's memory traffic. Here a block
works out one patch's triangles, its neighbours' border ones included, and keeps their forces in
shared memory. It runs the stages themselves, with `triangle_forces` pointed there.
"""

from functools import cache
from typing import Any

import warp as wp

from clothsim.backends.warp.kernels import DeviceData, await_previous, own_module, translate
from clothsim.backends.warp.patches import MOST_TRIANGLES
from clothsim.physics.stages.integration import advance_triangles, sum_crowded
from clothsim.physics.stages.shell import shell_forces

THREADS = 384
_OCCUPANCY = 2
STAGES = (shell_forces, sum_crowded, advance_triangles)

_SOURCE = """
#ifdef __CUDA_ARCH__
    constexpr int most = {most}, width = 6 * most + 1;
    __shared__ float forces[3 * width];
    if (threadIdx.x < 3) forces[threadIdx.x * width + 6 * most] = 0.0f;
    const int size = vertices.shape[1], listed = triangles.shape[1];
    const int vertex = threadIdx.x < size ? vertices.data[blockIdx.x * size + threadIdx.x] : -1;
    const int item = threadIdx.x < size ? crowded.data[blockIdx.x * size + threadIdx.x] : -1;
    auto own = data;
    own.triangle_count = most;
    own.triangle_forces.width = width;
    own.force_slots.address = (wp::uint64)force_slots.data;
    #pragma unroll 1
    for (int place = threadIdx.x; place < listed; place += blockDim.x) {{
        const int triangle = triangles.data[blockIdx.x * listed + place];
        own.triangle_forces.address = (wp::uint64)forces + 4ll * (place - triangle);
        if (triangle >= 0) {0}(triangle, own);
    }}
    __syncthreads();
    own.triangle_forces.address = (wp::uint64)forces;
    if (item >= 0) {1}(item, own);
    if (vertex >= 0) {2}(vertex, own);
#endif
"""
Indices: Any = wp.array2d[wp.int32]


@cache
def kernel() -> Any:
    """Takes the data and the arrays of `Patches`; launched with `THREADS` a patch."""
    push, crowd, advance = map(translate, STAGES)
    names = push.native_func, crowd.native_func, advance.native_func

    @wp.func_native(_SOURCE.format(*names, most=MOST_TRIANGLES))
    def advance_patch(
        data: DeviceData,
        vertices: Indices,
        crowded: Indices,
        triangles: Indices,
        force_slots: Indices,
    ): ...

    def advance_patches(
        data: DeviceData,
        vertices: Indices,
        crowded: Indices,
        triangles: Indices,
        force_slots: Indices,
    ):
        # Never true; the mention makes Warp emit the functions that the native code calls.
        if data.vertex_count < 0:
            push(0, data)
            crowd(0, data)
            advance(0, data)
        await_previous()
        advance_patch(data, vertices, crowded, triangles, force_slots)

    return own_module(advance_patches, "advance_patches", launch_bounds=(THREADS, _OCCUPANCY))
