"""Taichi's memory and launches. A frame is one compute graph, to spare Python's cost a launch."""

import ctypes
import weakref
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.backends.hardware import cuda_driver
from clothsim.backends.progress import with_progress
from clothsim.backends.protocol import recall, time_calls
from clothsim.backends.taichi import kernels, runtime
from clothsim.backends.taichi.runtime import ti
from clothsim.errors import ClothsimError
from clothsim.physics.plan import UNGATED, Launch, Plan

_ALIGNMENT = 32  # numbers: one cache line of a GPU

# Where a substep is one stage, a kernel runs this many: a launch costs more than a small substep.
_REPEATS = 4


class TaichiEngine:
    def __init__(self, device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> None:
        self._session = runtime.start(device)
        self._shapes = {name: (table.shape, table.dtype) for name, table in tables.items()}
        self._starts, ends = {}, {"f": 0, "i": 2 * kernels.DIRECTORY_SIZE}
        for name, table in tables.items():
            self._starts[name] = -(-ends[table.dtype.kind] // _ALIGNMENT) * _ALIGNMENT
            ends[table.dtype.kind] = self._starts[name] + table.size
        if max(ends.values()) >= 2**31:
            raise ClothsimError(
                "this scene is too large for Taichi; lower the resolution or use Warp"
            )
        self._arenas = {"f": ti.ndarray(ti.f32, ends["f"]), "i": ti.ndarray(ti.i32, ends["i"])}
        kernels.COPY_KERNELS["i"][0](self._arenas["i"], 0, 1, 1, self._directories(sizes))
        for name, table in tables.items():
            self.write(name, table)
        self.positions = np.zeros((sizes["vertex_count"], 3), np.float32)
        if device == "cuda":
            _lock_pages(self, self.positions)
        self._graphs: dict[Plan, tuple[Any, dict[str, Any]]] = {}

    def write(self, name: str, values: NDArray[Any]) -> None:
        self._copy(0, name, values)

    def read(self, name: str, columns: int | None = None) -> NDArray[Any]:
        (height, width), kind = self._shapes[name]
        values = np.empty((height, width if columns is None else columns), kind)
        self._copy(1, name, values)
        return values

    def prepare(self, plan: Plan) -> None:
        self._check_session()
        kinds = {(launch, 1) for launch in plan.kinds}
        kinds |= {(launch, repeats) for launch, _, repeats in _batches(plan)}
        for launch, repeats in with_progress(kinds):
            _kernel(launch, repeats)(*self._arenas.values(), 0, 0, 0, 0)
        self._graph(plan)
        self.fetch_positions()

    def run(self, plan: Plan, with_positions: bool) -> None:
        self._check_session()
        graph, arguments = self._graph(plan)
        graph.run(arguments)
        if with_positions:
            self.fetch_positions()
        else:
            ti.sync()

    def time_launches(self, plan: Plan) -> list[float]:
        def run(launch: Launch, swapped: bool) -> None:
            _kernel(launch, 1)(*self._arenas.values(), *launch[1:], int(swapped))
            ti.sync()

        self._check_session()
        return time_calls(partial(run, *launch) for launch in plan.launches())

    def fetch_positions(self) -> None:
        self._check_session()
        start, count = self._starts["current"], self._shapes["current"][0][1]
        kernels.interleave_positions(self._arenas["f"], start, count, self.positions.reshape(-1))

    def _directories(self, sizes: dict[str, int]) -> NDArray[np.int32]:
        directories = np.zeros((2, kernels.DIRECTORY_SIZE), np.int32)
        for name, (shape, _) in self._shapes.items():
            directories[:, kernels.PLACES[name] :][:, :2] = self._starts[name], shape[1]
        for name, size in sizes.items():
            directories[:, kernels.PLACES[name]] = size
        states = [kernels.PLACES["current"], kernels.PLACES["following"]]
        directories[1, states] = directories[0, states[::-1]]
        return directories.ravel()

    def _copy(self, direction: int, name: str, values: NDArray[Any]) -> None:
        self._check_session()
        if values.size:
            kind = values.dtype.kind
            width, columns = self._shapes[name][0][1], values.shape[1]
            kernels.COPY_KERNELS[kind][direction](
                self._arenas[kind], self._starts[name], width, columns, values.reshape(-1)
            )

    def _graph(self, plan: Plan) -> tuple[Any, dict[str, Any]]:
        """The compiled graph, and its arguments."""
        return recall(self._graphs, plan, lambda: self._build_graph(plan))

    def _build_graph(self, plan: Plan) -> tuple[Any, dict[str, Any]]:
        arguments: dict[str, Any] = {"floats": self._arenas["f"], "integers": self._arenas["i"]}
        arrays = [
            ti.graph.Arg(ti.graph.ArgKind.NDARRAY, name, array.dtype, ndim=1)
            for name, array in arguments.items()
        ]

        def constant(value: int) -> Any:
            arguments[str(value)] = value
            return ti.graph.Arg(ti.graph.ArgKind.SCALAR, str(value), ti.i32)

        builder = ti.graph.GraphBuilder()
        nodes: dict[tuple[Launch, bool, int], Any] = {}
        for key in _batches(plan):
            if key not in nodes:
                launch, swapped, repeats = key
                nodes[key] = builder.create_sequential()
                scalars = [constant(value) for value in (*launch[1:], int(swapped))]
                nodes[key].dispatch(_kernel(launch, repeats), *arrays, *scalars)
            builder.append(nodes[key])
        return builder.compile(), arguments

    def _check_session(self) -> None:
        if not self._session.is_current:
            raise ClothsimError(
                "Taichi runs on one device at a time, and another simulation has moved it off "
                f"{self._session.device}; use one process for each device"
            )


def _kernel(launch: Launch, repeats: int) -> Any:
    return kernels.stage_kernel(launch.stage, repeats, launch.gate != UNGATED)


def _batches(plan: Plan) -> Iterator[tuple[Launch, bool, int]]:
    """The plan's launches, with runs of one stage joined: launch, first swap, repeats."""
    for launch, run in groupby(plan.launches(), key=lambda found: found[0]):
        swaps = [swapped for _, swapped in run]
        joined = len(swaps) - len(swaps) % _REPEATS
        yield from ((launch, swapped, _REPEATS) for swapped in swaps[:joined:_REPEATS])
        yield from ((launch, swapped, 1) for swapped in swaps[joined:])


def _lock_pages(owner: object, array: NDArray[Any]) -> None:
    """Page-lock a host array while `owner` lives, which speeds CUDA's copies severalfold."""
    driver, address = cuda_driver(), ctypes.c_void_p(array.ctypes.data)
    if driver.cuMemHostRegister_v2(address, ctypes.c_size_t(array.nbytes), 0) == 0:
        weakref.finalize(
            owner, lambda kept: driver.cuMemHostUnregister(address), array
        ).atexit = False
