"""The array engine, with its tables in a tensor library."""

from typing import Any

from numpy.typing import NDArray

from clothsim.backends.arrays import ArrayEngine
from clothsim.backends.arrays.batching import BatchingTranslator
from clothsim.backends.arrays.vocabulary import Library, TensorTable
from clothsim.physics.plan import Launch
from clothsim.physics.stages.layout import POSITION


class TensorEngine(ArrayEngine):
    def __init__(
        self, library: Library, tables: dict[str, NDArray[Any]], sizes: dict[str, int]
    ) -> None:
        self._library = library
        super().__init__(tables, sizes)
        self._translate = BatchingTranslator(library, sizes, self._tables["settings"])

    def write(self, name: str, values: NDArray[Any]) -> None:
        rows, columns = values.shape
        self._tables[name].tensor[:rows, :columns] = self._library.upload(values)

    def read(self, name: str, columns: int | None = None) -> NDArray[Any]:
        return self._library.download(self._tables[name].tensor)[:, :columns].copy()

    def fetch_positions(self) -> None:
        self.positions[:] = self._library.download(self._tables["current"].block(POSITION, 3)).T

    def _new_table(self, values: NDArray[Any]) -> TensorTable:
        return TensorTable(self._library.upload(values))

    def _launch(self, launch: Launch, swapped: bool) -> None:
        self._translate(launch.stage)(slice(0, launch.items), self._views[swapped])
