"""The NumPy backend, which runs the stages as they are written. PyTorch and Paddle build on it."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.backends.hardware import processor_name
from clothsim.backends.protocol import Availability, time_calls
from clothsim.physics.plan import UNGATED, Launch, Plan
from clothsim.physics.stages.layout import POSITION, Data

# Items a call: enough to hide Python's overhead, few enough for the temporaries to stay in cache.
_BATCH = 8192


def probe(device: str) -> Availability:
    return Availability("numpy", device, True, description=processor_name())


def create_engine(
    device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]
) -> "ArrayEngine":
    return ArrayEngine(tables, sizes)


class ArrayEngine:
    def __init__(self, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> None:
        self._tables = {name: self._new_table(table) for name, table in tables.items()}
        self._views = straight, swapped = Data(), Data()
        for view in self._views:
            vars(view).update(self._tables | sizes)
        swapped.current, swapped.following = straight.following, straight.current
        self.positions = np.empty((sizes["vertex_count"], 3), np.float32)

    def write(self, name: str, values: NDArray[Any]) -> None:
        self._tables[name][: values.shape[0], : values.shape[1]] = values

    def read(self, name: str, columns: int | None = None) -> NDArray[Any]:
        return np.array(self._tables[name][:, :columns])

    def prepare(self, plan: Plan) -> None:
        """Nothing needs compiling."""

    def run(self, plan: Plan, with_positions: bool) -> None:
        for launch, swapped in plan.launches():
            self._launch(launch, swapped)
        if with_positions:
            self.fetch_positions()

    def time_launches(self, plan: Plan) -> list[float]:
        return time_calls(partial(self._launch, *launch) for launch in plan.launches())

    def fetch_positions(self) -> None:
        self.positions[:] = self._tables["current"][
            POSITION : POSITION + 3, : len(self.positions)
        ].T

    def _new_table(self, values: NDArray[Any]) -> Any:
        return values.copy()

    def _launch(self, launch: Launch, swapped: bool) -> None:
        stage, items, first, gate = launch
        if gate != UNGATED:
            items = min(items, int(self._tables["counters"][gate, 0]))
        for start in range(first, first + items, _BATCH):
            stage(slice(start, min(start + _BATCH, first + items)), self._views[swapped])
