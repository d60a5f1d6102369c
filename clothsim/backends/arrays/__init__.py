"""The NumPy backend, which runs the stages as they are written. PyTorch and Paddle build on it."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.backends.hardware import processor_name
from clothsim.backends.protocol import Availability, time_calls
from clothsim.physics.plan import UNGATED, Launch, Plan
from clothsim.physics.stages.language import Stage
from clothsim.physics.stages.language.checker import check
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
        self._sizes = sizes
        self._read_only = {name: self._as_read_only(table) for name, table in self._tables.items()}
        self._views: dict[tuple[Stage, bool], Data] = {}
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

    def _as_read_only(self, table: Any) -> Any:
        view = table.view()
        view.flags.writeable = False
        return view

    def _launch(self, launch: Launch, swapped: bool) -> None:
        items, data = self._items(launch), self._data(launch.stage, swapped)
        for start in items[::_BATCH]:
            launch.stage(slice(start, min(start + _BATCH, items.stop)), data)

    def _items(self, launch: Launch) -> range:
        _, count, first, gate = launch
        if gate != UNGATED:
            count = min(count, int(self.read("counters")[gate, 0]))
        return range(first, first + count)

    def _data(self, stage: Stage, swapped: bool) -> Data:
        """The tables that a stage does not write are read-only, so its loads need not copy them."""
        if (stage, swapped) not in self._views:
            written, data = check(stage).writes, Data()
            places = {"current": "following", "following": "current"} if swapped else {}
            vars(data).update(self._sizes)
            for name in self._tables:
                tables = self._tables if name in written else self._read_only
                setattr(data, name, tables[places.get(name, name)])
            self._views[stage, swapped] = data
        return self._views[stage, swapped]
