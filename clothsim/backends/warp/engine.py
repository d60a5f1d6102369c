"""Warp's memory and launches on CUDA, where a whole frame is one graph."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from clothsim.backends.hardware import compiler_threads
from clothsim.backends.protocol import recall
from clothsim.backends.warp import fused_shell, kernels, tiled_grid, vocabulary
from clothsim.backends.warp.overlap import overlap_launches
from clothsim.physics.plan import UNGATED, Launch, Plan

_BLOCK = 128
_GATED_BLOCKS = 8  # for each multiprocessor

Command = Callable[[], None]


class CudaEngine:
    def __init__(self, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> None:
        self._device = wp.get_device("cuda")
        self._arrays: dict[str, Any] = {
            name: wp.array(table, device=self._device) for name, table in tables.items()
        }
        self._views = straight, _ = kernels.DeviceData(), kernels.DeviceData()
        for view in self._views:
            for name, size in sizes.items():
                setattr(view, name, size)
            for name, array in self._arrays.items():
                place = {"current": "following", "following": "current"}.get(name, name)
                setattr(view, name if view is straight else place, _table(array))
        self._commands: dict[tuple[Launch, bool], Command] = {}
        self._graphs: dict[tuple[Plan, bool], Any] = {}
        self._plan: Plan | None = None
        self._with_positions = False
        self._stream = self._device.stream
        self._host = wp.empty(3 * sizes["vertex_count"], dtype=float, device="cpu", pinned=True)
        self.positions: NDArray[np.float32] = self._host.numpy().reshape(-1, 3)
        self._fused = fused_shell.fuse(tables, sizes, self._device)

    def write(self, name: str, values: NDArray[Any]) -> None:
        if name in ("force_slots", "crowded") and self._fused:  # The cloth has been cut.
            self._fused = self._plan = None
            self._graphs.clear()
        array = self._arrays[name]
        if values.shape == array.shape:
            array.assign(values)
        else:
            corner = array[: values.shape[0], : values.shape[1]]
            corner.assign(wp.array(values, device=self._device))

    def read(self, name: str, columns: int | None = None) -> NDArray[Any]:
        array = self._arrays[name]
        if columns == 0:
            return np.empty((array.shape[0], 0), wp.dtype_to_numpy(array.dtype))
        return np.array((array if columns is None else array[:, :columns].contiguous()).numpy())

    def prepare(self, plan: Plan) -> None:
        modules = {
            kernels.cuda_kernel(each.stage, each.gate != UNGATED).module for each in plan.kinds
        }
        wp.force_load(self._device, list(modules), _BLOCK, max_workers=compiler_threads())
        self.fetch_positions()
        for with_positions in (False, True):
            self._graph(plan, with_positions)

    def run(self, plan: Plan, with_positions: bool) -> None:
        # A small frame takes tens of microseconds, so even hashing the plan would show.
        if plan is not self._plan or with_positions != self._with_positions:
            self._latest = self._graph(plan, with_positions)
            self._plan, self._with_positions = plan, with_positions
        wp.capture_launch(self._latest)
        wp.synchronize_stream(self._stream)

    def time_launches(self, plan: Plan) -> list[float]:
        commands = self._plain_commands(plan)
        wp.timing_begin(cuda_filter=wp.TIMING_KERNEL)
        for command in commands:
            command()
        return [timing.elapsed / 1000 for timing in wp.timing_end()]

    def fetch_positions(self) -> None:
        self._send_positions()
        wp.synchronize_stream(self._stream)

    def _send_positions(self) -> None:
        # Kernels write straight to the host's pinned memory, which is faster than a copy after.
        arguments = [self._views[0].current, self._host]
        wp.launch(kernels.interleave_positions, self._host.size, arguments, device=self._device)

    def _graph(self, plan: Plan, with_positions: bool) -> Any:
        key = plan, with_positions
        return recall(self._graphs, key, lambda: self._capture(plan, with_positions))

    def _capture(self, plan: Plan, with_positions: bool) -> Any:
        is_tiled = tiled_grid.serves(plan)
        commands = (
            self._tiled_commands(plan, with_positions) if is_tiled else self._fused_commands(plan)
        )
        with wp.ScopedCapture(self._device, force_module_load=False) as capture:
            for command in commands:
                command()
            if with_positions and not is_tiled:
                self._send_positions()
        overlap_launches(capture.graph)
        return capture.graph

    def _plain_commands(self, plan: Plan) -> list[Command]:
        launches = list(plan.launches())
        for launch in set(launches) - self._commands.keys():
            self._commands[launch] = self._record(*launch)
        return [self._commands[launch] for launch in launches]

    def _fused_commands(self, plan: Plan) -> list[Command]:
        fused = self._fused
        if not fused or not fused_shell.serves(plan):
            return self._plain_commands(plan)

        def advance(view: Any, steps: int) -> Command:
            arguments = fused.arguments(view, steps)
            return self._pack(fused.kernel, fused.threads, arguments, fused.block_threads)

        if fused.runs_whole(plan):
            before = self._plain_commands(replace(plan, substeps=0))
            return [*before, advance(self._views[0], plan.substeps)]
        steps, last = [advance(view, 1) for view in self._views], fused_shell.STAGES[-1]
        return [
            steps[swapped] if launch.stage is last else command
            for (launch, swapped), command in zip(
                plan.launches(), self._plain_commands(plan), strict=True
            )
            if launch.stage is last or launch.stage not in fused_shell.STAGES
        ]

    def _tiled_commands(self, plan: Plan, with_positions: bool) -> list[Command]:
        columns = self._views[0].columns
        rows = plan.node_count // columns
        side, tiles, parts = tiled_grid.tiling(columns, rows, self._device.sm_count, plan.substeps)
        outputs = [0] * (len(parts) - 1) + [self._host.ptr if with_positions else 0]
        return self._plain_commands(replace(plan, substeps=0)) + [
            self._pack(
                tiled_grid.kernel(),
                tiles * tiled_grid.THREADS,
                [self._views[number % 2], side, steps, outputs[number]],
                tiled_grid.THREADS,
            )
            for number, steps in enumerate(parts)
        ]

    def _record(self, launch: Launch, swapped: bool) -> Command:
        """Compile a launch and pack its arguments."""
        kernel = kernels.cuda_kernel(launch.stage, launch.gate != UNGATED)
        threads = launch.items
        if launch.gate != UNGATED:
            # A list is often far shorter than its capacity, and idle blocks are not free.
            threads = min(threads, _GATED_BLOCKS * _BLOCK * self._device.sm_count)
        return self._pack(kernel, threads, [self._views[swapped], *launch[1:], threads], _BLOCK)

    def _pack(self, kernel: Any, threads: int, arguments: list[Any], block: int) -> Command:
        recorded: Any = wp.launch(
            kernel, threads, arguments, device=self._device, block_dim=block, record_cmd=True
        )
        command: Command = recorded.launch
        return command


def _table(array: Any) -> Any:
    table: Any = vocabulary.Table() if array.dtype == wp.float32 else vocabulary.IndexTable()
    table.address, table.width = array.ptr or 0, array.shape[1]
    return table
