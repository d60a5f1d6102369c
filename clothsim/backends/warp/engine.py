"""Warp's memory and launches. On CUDA a whole frame is one graph."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from clothsim.backends.protocol import time_calls
from clothsim.backends.warp import kernels, tiled_grid
from clothsim.physics.plan import UNGATED, Launch, Plan
from clothsim.physics.stages.integration import advance_grid
from clothsim.physics.stages.layout import POSITION

_FRAMES_KEPT = 6
_BLOCK = 128
_GATED_BLOCKS = 8  # for each multiprocessor


class WarpEngine:
    """What the two devices share."""

    positions: NDArray[np.float32]

    def __init__(self, device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> None:
        self._device = wp.get_device(device)
        self._arrays = {
            name: wp.array(table, device=self._device) for name, table in tables.items()
        }
        self._views = straight, swapped = kernels.DeviceData(), kernels.DeviceData()
        for view in self._views:
            for name, value in (self._arrays | sizes).items():
                setattr(view, name, value)
        swapped.current, swapped.following = straight.following, straight.current
        self._commands: dict[tuple[Launch, bool], Callable[[], None]] = {}
        self._frames: dict[tuple[Plan, bool], Callable[[], None]] = {}

    def write(self, name: str, values: NDArray[Any]) -> None:
        array: Any = self._arrays[name]
        if values.shape != array.shape:
            array = array[: values.shape[0], : values.shape[1]]
            values = wp.array(values, device=self._device)
        array.assign(values)

    def read(self, name: str, columns: int | None = None) -> NDArray[Any]:
        array: Any = self._arrays[name]
        if columns == 0:
            return np.empty((array.shape[0], 0), wp.dtype_to_numpy(array.dtype))
        return np.array((array if columns is None else array[:, :columns].contiguous()).numpy())

    def prepare(self, plan: Plan) -> None:
        for launch in plan.kinds:
            self._record(launch, swapped=False)
        self.fetch_positions()
        for with_positions in (False, True):
            self._frame(plan, with_positions)

    def run(self, plan: Plan, with_positions: bool) -> None:
        self._frame(plan, with_positions)()

    def fetch_positions(self) -> None:
        raise NotImplementedError

    def _record(self, launch: Launch, swapped: bool) -> Callable[[], None]:
        """Compile a launch and pack its arguments."""
        raise NotImplementedError

    def _join(self, commands: list[Callable[[], None]], with_positions: bool) -> Callable[[], None]:
        """One call that runs a frame's commands and waits for them."""
        raise NotImplementedError

    def _pack(
        self, kernel: Any, threads: int, arguments: list[Any], block: int
    ) -> Callable[[], None]:
        command: Any = wp.launch(
            kernel, threads, arguments, device=self._device, block_dim=block, record_cmd=True
        )
        launch: Callable[[], None] = command.launch
        return launch

    def _commands_of(self, plan: Plan) -> list[Callable[[], None]]:
        launches = list(plan.launches())
        for launch in set(launches) - self._commands.keys():
            self._commands[launch] = self._record(*launch)
        return [self._commands[launch] for launch in launches]

    def _frame(self, plan: Plan, with_positions: bool) -> Callable[[], None]:
        frame = self._frames.get((plan, with_positions))
        if frame is None:
            if len(self._frames) >= _FRAMES_KEPT:
                del self._frames[next(iter(self._frames))]
            frame = self._join(self._commands_of(plan), with_positions)
            self._frames[plan, with_positions] = frame
        return frame


class CpuEngine(WarpEngine):
    """Replays packed launches. Capturing a CPU graph takes longer than it would ever save."""

    def __init__(self, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> None:
        super().__init__("cpu", tables, sizes)
        self.positions = np.empty((sizes["vertex_count"], 3), np.float32)
        self._interleaved = self._arrays["current"].numpy()[POSITION:][:3, : len(self.positions)].T

    def time_launches(self, plan: Plan) -> list[float]:
        return time_calls(self._commands_of(plan))

    def fetch_positions(self) -> None:
        np.copyto(self.positions, self._interleaved)

    def _record(self, launch: Launch, swapped: bool) -> Callable[[], None]:
        return self._pack(
            kernels.cpu_kernel(launch.stage), 1, [self._views[swapped], *launch[1:]], 1
        )

    def _join(self, commands: list[Callable[[], None]], with_positions: bool) -> Callable[[], None]:
        positions, interleaved = self.positions, self._interleaved

        def frame() -> None:
            for command in commands:
                command()
            if with_positions:
                np.copyto(positions, interleaved)

        return frame


class CudaEngine(WarpEngine):
    def __init__(self, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> None:
        super().__init__("cuda", tables, sizes)
        self._host = wp.empty(3 * sizes["vertex_count"], dtype=float, device="cpu", pinned=True)
        self.positions = self._host.numpy().reshape(-1, 3)

    def fetch_positions(self) -> None:
        self._send_positions()
        wp.synchronize_stream(self._device.stream)

    def time_launches(self, plan: Plan) -> list[float]:
        commands = super()._commands_of(plan)
        wp.timing_begin(cuda_filter=wp.TIMING_KERNEL)
        for command in commands:
            command()
        return [timing.elapsed / 1000 for timing in wp.timing_end()]

    def _send_positions(self) -> None:
        # The kernel writes straight to the host's pinned memory, which saves a copy's latency.
        arguments = [self._arrays["current"], self._host]
        wp.launch(kernels.interleave_positions, self._host.size, arguments, device=self._device)

    def _commands_of(self, plan: Plan) -> list[Callable[[], None]]:
        if [launch.stage for launch in plan.cloth] != [advance_grid] or plan.substeps == 1:
            return super()._commands_of(plan)
        columns = self._views[0].columns
        side, tiles = tiled_grid.tiling(columns, plan.node_count // columns, self._device.sm_count)
        return super()._commands_of(replace(plan, substeps=0)) + [
            self._pack(
                tiled_grid.kernel(),
                tiles * tiled_grid.THREADS,
                [self._views[number % 2], side, steps],
                tiled_grid.THREADS,
            )
            for number, steps in enumerate(tiled_grid.split_substeps(plan.substeps))
        ]

    def _record(self, launch: Launch, swapped: bool) -> Callable[[], None]:
        kernel = kernels.cuda_kernel(launch.stage, launch.gate != UNGATED)
        threads = launch.items
        if launch.gate != UNGATED:
            # A list is often far shorter than its capacity, and idle blocks are not free.
            threads = min(threads, _GATED_BLOCKS * _BLOCK * self._device.sm_count)
        return self._pack(kernel, threads, [self._views[swapped], *launch[1:], threads], _BLOCK)

    def _join(self, commands: list[Callable[[], None]], with_positions: bool) -> Callable[[], None]:
        with wp.ScopedCapture(self._device, force_module_load=False) as capture:
            for command in commands:
                command()
            if with_positions:
                self._send_positions()
        graph, stream = capture.graph, self._device.stream

        def frame() -> None:
            wp.capture_launch(graph, stream)
            wp.synchronize_stream(stream)

        return frame
