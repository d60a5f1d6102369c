"""What a backend provides."""

import typing
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from clothsim.physics.plan import Plan
from clothsim.physics.stages import dialect
from clothsim.physics.stages.layout import Data

FIELDS = typing.get_type_hints(Data, include_extras=True)
TABLE_TYPES: dict[str, type[np.float32] | type[np.int32]] = {
    name: np.float32 if kind == dialect.Table else np.int32
    for name, kind in FIELDS.items()
    if kind != dialect.Index
}


@dataclass(frozen=True)
class Availability:
    backend: str
    device: str
    available: bool
    reason: str = ""  # why not, and the cure
    description: str = ""  # the hardware's name
    accelerated: bool = False  # a real GPU, not a software one


class Engine(Protocol):
    """One simulation's tables on one device. Every array passed in has its table's type."""

    def write(self, name: str, values: NDArray[Any]) -> None:
        """Replace a table's contents."""

    def read(self, name: str) -> NDArray[Any]:
        """A copy of a table."""

    def prepare(self, plan: Plan) -> None:
        """Compile what `plan` needs, without changing any table."""

    def run(self, plan: Plan, with_positions: bool) -> None:
        """Run one frame and wait for it; optionally refresh `positions` in the same wait."""

    def fetch_positions(self) -> None:
        """Refresh `positions`."""

    @property
    def positions(self) -> NDArray[np.float32]:
        """(vertices, 3) on the host, as last refreshed."""


class Backend(Protocol):
    """A backend's package."""

    def probe(self, device: str) -> Availability: ...

    def create_engine(
        self, device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]
    ) -> Engine: ...
