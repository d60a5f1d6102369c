"""The array engine, with its tables in a tensor library."""

from types import ModuleType
from typing import Any, cast

from numpy.typing import NDArray

from clothsim.backends.arrays import ArrayEngine
from clothsim.backends.arrays.batching import BatchingTranslator
from clothsim.backends.arrays.vocabulary import Library, TensorTable, Vocabulary
from clothsim.backends.translation import Translator
from clothsim.physics.plan import Launch
from clothsim.physics.stages.language.checker import check
from clothsim.physics.stages.layout import POSITION


class TensorEngine(ArrayEngine):
    def __init__(
        self, library: Library, tables: dict[str, NDArray[Any]], sizes: dict[str, int]
    ) -> None:
        self._library = library
        super().__init__(tables, sizes)
        self._words = Vocabulary(library)
        self._plain = Translator(cast(ModuleType, self._words), {}, lambda function: function)
        self._batching = BatchingTranslator(library, sizes, self._tables["settings"])

    def write(self, name: str, values: NDArray[Any]) -> None:
        rows, columns = values.shape
        self._tables[name].tensor[:rows, :columns] = self._library.upload(values)

    def read(self, name: str, columns: int | None = None) -> NDArray[Any]:
        return self._library.download(self._tables[name].tensor)[:, :columns].copy()

    def fetch_positions(self) -> None:
        self.positions[:] = self._library.download(self._tables["current"].block(POSITION, 3)).T

    def _new_table(self, values: NDArray[Any]) -> TensorTable:
        return TensorTable(self._library.upload(values))

    def _as_read_only(self, table: TensorTable) -> TensorTable:
        return TensorTable(table.tensor, is_read_only=True)

    def _launch(self, launch: Launch, swapped: bool) -> None:
        if items := self._items(launch):
            if "while" in check(launch.stage).words:  # `anywhere` is always true here.
                raise NotImplementedError(f"{launch.stage.__name__}: tensors have no `while`")
            is_whole = items == range(self._sizes["vertex_count"])
            stage = (self._batching if is_whole else self._plain)(launch.stage)
            stage(slice(items.start, items.stop), self._data(launch.stage, swapped))
