"""Lets each kernel of a graph start up while the one before it still runs.

A substep's kernels take about as long to launch as to run. From Hopper on, CUDA can launch one
early and have it wait on the device ("programmatic dependent launch"). Warp has no call for that,
so the edges of its captured graph are changed through the driver.
"""

import ctypes
from typing import Any

import warp as wp

from clothsim.backends.hardware import cuda_driver

_FIRST_ARCHITECTURE = 90
_PROGRAMMATIC_EDGE = 0x010001  # CUgraphEdgeData: from the programmatic port, of that type


def overlap_launches(graph: Any) -> None:
    """`graph` must hold only kernels that start with `await_previous`, and not have run yet."""
    architecture = graph.device.arch
    if architecture < _FIRST_ARCHITECTURE or architecture not in wp.get_cuda_supported_archs():
        return
    driver, count = cuda_driver(), ctypes.c_size_t()
    _check(driver.cuGraphGetEdges_v2(graph.graph, None, None, None, ctypes.byref(count)))
    if not count.value:
        return
    starts, ends, kinds = ((ctypes.c_uint64 * count.value)() for _ in range(3))
    _check(driver.cuGraphGetEdges_v2(graph.graph, starts, ends, kinds, ctypes.byref(count)))
    _check(driver.cuGraphRemoveDependencies_v2(graph.graph, starts, ends, kinds, count))
    kinds[:] = [_PROGRAMMATIC_EDGE] * count.value
    _check(driver.cuGraphAddDependencies_v2(graph.graph, starts, ends, kinds, count))


def _check(status: int) -> None:
    if status:
        raise RuntimeError(f"the CUDA driver refused to edit a graph, with error {status}")
