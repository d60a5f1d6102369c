"""The NumPy backend, which runs the stages as they are written."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.backends.hardware import processor_name
from clothsim.backends.protocol import Availability
from clothsim.physics.plan import Plan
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
        self._tables = {name: table.copy() for name, table in tables.items()}
        self._views = straight, swapped = Data(), Data()
        for view in self._views:
            vars(view).update(self._tables | sizes)
        swapped.current, swapped.following = straight.following, straight.current
        self.positions = np.empty((sizes["vertex_count"], 3), np.float32)

    def write(self, name: str, values: NDArray[Any]) -> None:
        self._tables[name][:] = values

    def read(self, name: str) -> NDArray[Any]:
        return self._tables[name].copy()

    def prepare(self, plan: Plan) -> None:
        """Nothing needs compiling."""

    def run(self, plan: Plan, with_positions: bool) -> None:
        for (stage, items), swapped in plan.launches():
            for start in range(0, items, _BATCH):
                stage(slice(start, min(start + _BATCH, items)), self._views[swapped])
        if with_positions:
            self.fetch_positions()

    def fetch_positions(self) -> None:
        self.positions[:] = self._tables["current"][POSITION : POSITION + 3].T
