"""Warp's memory and launches. A whole frame is one graph, on the CPU too."""

from collections import OrderedDict
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from clothsim.backends.warp import kernels
from clothsim.physics.plan import Plan, Stage
from clothsim.physics.stages.layout import POSITION

_GRAPHS_KEPT = 6
_BLOCK = 128
_DIRECT = 1 << 30


class WarpEngine:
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
        self._host = wp.empty(
            3 * sizes["vertex_count"], dtype=float, device="cpu", pinned=self._device.is_cuda
        )
        self.positions: NDArray[np.float32] = self._host.numpy().reshape(-1, 3)
        self._packed = wp.empty(self._host.size, dtype=float, device=self._device)
        self._graphs: OrderedDict[tuple[Plan, bool], Any] = OrderedDict()
        self._latest: tuple[Plan | None, bool, Any] = None, False, None

    def write(self, name: str, values: NDArray[Any]) -> None:
        self._arrays[name].assign(values)

    def read(self, name: str) -> NDArray[Any]:
        return np.array(self._arrays[name].numpy())

    def prepare(self, plan: Plan) -> None:
        for stage in plan.stages:
            self._command(stage, 1, swapped=False)
        self.fetch_positions()
        self._graph(plan, with_positions=False)

    def run(self, plan: Plan, with_positions: bool) -> None:
        # At small sizes a frame takes tens of microseconds, so even hashing the plan shows.
        if self._latest[0] is not plan or self._latest[1] != with_positions:
            self._latest = (
                plan,
                with_positions,
                self._graph(plan, with_positions and self._device.is_cuda),
            )
        wp.capture_launch(self._latest[2])
        if self._device.is_cuda:
            wp.synchronize_stream(self._device.stream)
        elif with_positions:
            self.fetch_positions()

    def fetch_positions(self) -> None:
        if self._device.is_cuda:
            self._send_positions()
            wp.synchronize_stream(self._device.stream)
        else:
            self.positions[:] = self._arrays["current"].numpy()[POSITION : POSITION + 3].T

    def _send_positions(self) -> None:
        direct = self._host.size <= _DIRECT
        arguments = [self._arrays["current"], self._host if direct else self._packed]
        wp.launch(kernels.interleave_positions, self._host.size, arguments, device=self._device)
        if not direct:
            wp.copy(self._host, self._packed)

    def _command(self, stage: Stage, items: int, swapped: bool) -> Any:
        data = self._views[swapped]
        if self._device.is_cuda:
            kernel = kernels.cuda_kernel(stage)
            return wp.launch(
                kernel, items, [data], device=self._device, block_dim=_BLOCK, record_cmd=True
            )
        return wp.launch(
            kernels.cpu_kernel(stage), 1, [data, items], device=self._device, record_cmd=True
        )

    def _graph(self, plan: Plan, with_positions: bool) -> Any:
        key = plan, with_positions
        if key not in self._graphs:
            launches = list(plan.launches())
            commands = {
                (launch, swapped): self._command(*launch, swapped)
                for launch, swapped in set(launches)
            }
            with wp.ScopedCapture(self._device, force_module_load=False) as capture:
                for launch in launches:
                    commands[launch].launch()
                if with_positions:
                    self._send_positions()
            self._graphs[key] = capture.graph
            if len(self._graphs) > _GRAPHS_KEPT:
                self._graphs.popitem(last=False)
        self._graphs.move_to_end(key)
        return self._graphs[key]
