"""The PyTorch backend, on CUDA and the CPU."""

import os
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray

from clothsim.backends.arrays.tensor_engine import TensorEngine
from clothsim.backends.arrays.vocabulary import Library
from clothsim.backends.hardware import processor_name, simulation_threads
from clothsim.backends.protocol import Availability, Engine, time_calls
from clothsim.physics.plan import UNGATED, Launch, Plan
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.layout import POSITION


def probe(device: str) -> Availability:
    if device == "cpu":
        return Availability("torch", device, True, description=processor_name())
    if not torch.version.cuda:
        return Availability("torch", device, False, "this build of PyTorch has no CUDA")
    if not torch.cuda.is_available():
        return Availability("torch", device, False, "PyTorch found no NVIDIA GPU and driver")
    name = torch.cuda.get_device_name()
    return Availability("torch", device, True, description=name, accelerated=True)


def limit_threads() -> None:
    """The setting is the whole process's, so it is left alone unless the user has given one."""
    if os.environ.get("CLOTHSIM_THREADS"):
        torch.set_num_threads(simulation_threads())


def create_engine(device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> Engine:
    limit_threads()
    library = Library(
        torch,
        upload=partial(torch.tensor, device=device),
        download=lambda tensor: tensor.cpu().numpy(),
        take_columns=lambda rows, index: rows.index_select(1, index),
        total=torch.sum,
    )
    return (_CudaEngine if device == "cuda" else _Engine)(library, tables, sizes)


class _Engine(TensorEngine):
    def _launch(self, launch: Launch, swapped: bool) -> None:
        with torch.inference_mode():
            super()._launch(launch, swapped)


class _CudaEngine(_Engine):
    """Replays each stage as a CUDA graph. A graph of a frame would not outlive its substeps."""

    def __init__(
        self, library: Library, tables: dict[str, NDArray[Any]], sizes: dict[str, int]
    ) -> None:
        super().__init__(library, tables, sizes)
        self._graphs: dict[tuple[Launch, bool], Any] = {}
        self._pool = torch.cuda.graph_pool_handle()  # No temporary outlives its stage.
        self._pinned = torch.empty(self.positions.shape, dtype=torch.float32, pin_memory=True)
        self.positions = self._pinned.numpy()

    def run(self, plan: Plan, with_positions: bool) -> None:
        super().run(plan, with_positions)
        torch.cuda.synchronize()

    def time_launches(self, plan: Plan) -> list[float]:
        def finished(launch: Launch, swapped: bool) -> None:
            self._launch(launch, swapped)
            torch.cuda.synchronize()

        return time_calls(partial(finished, *launch) for launch in plan.launches())

    def fetch_positions(self) -> None:
        self._pinned.copy_(self._tables["current"].tensor[POSITION : POSITION + 3].T.contiguous())

    def _launch(self, launch: Launch, swapped: bool) -> None:
        if graph := self._graphs.get((launch, swapped)):
            graph.replay()
            return
        # Running it first uploads the stage's constants, which a capture may not do. Nor may it
        # wait for the device, as `most` and a gate do.
        super()._launch(launch, swapped)
        if launch.gate == UNGATED and "most" not in check(launch.stage).words:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, pool=self._pool):
                super()._launch(launch, swapped)
            self._graphs[launch, swapped] = graph
