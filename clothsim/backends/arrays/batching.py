"""Binds the stages to tensors, with each sum over a vertex's neighbours as one wide operation.

A tensor operation takes microseconds to start, whatever its size. So where a stage calls a force
law once for each of twelve neighbours, this calls the same law once for all of them.
"""

from functools import cached_property
from types import FunctionType, ModuleType, SimpleNamespace
from typing import NamedTuple, cast

import numpy as np

from clothsim.backends.arrays.vocabulary import Library, Tensor, TensorTable, Vocabulary
from clothsim.backends.translation import Translator
from clothsim.physics.stages import integration, layout, springs
from clothsim.physics.stages.dialect import Vector
from clothsim.physics.stages.layout import Data


class _Stencil(NamedTuple):
    """The springs that run from each vertex to a later one, one offset after another."""

    offsets: tuple[int, ...]
    exists: Tensor  # (offsets × vertices,)
    rest_lengths: Tensor  # (offsets × vertices,), m
    forces: TensorTable  # (3, offsets[0] + offsets × vertices), N, after a margin of zeros


class BatchingTranslator(Translator):
    """Serves those launches of one engine that cover all of its vertices."""

    def __init__(self, library: Library, sizes: dict[str, int], settings: TensorTable) -> None:
        self._library, self._sizes, self._settings = library, sizes, settings
        self._words = Vocabulary(library)
        super().__init__(cast(ModuleType, self._words), {}, lambda function: function)
        self._translated |= {
            springs.stencil_force: self._stencil_force,
            springs.network_force: self._network_force,
            integration.slots_force: self._slots_force,
        }

    def _network_force(self, data: Data, vertices: slice) -> Vector:
        each = (vertices,) * layout.GATHER_WIDTH
        position = self._words.load_vector(data.current, layout.POSITION, each)
        velocity = self._words.load_vector(data.current, layout.VELOCITY, each)
        entries = slice(0, layout.GATHER_WIDTH * vertices.stop)
        return self._summed(self(springs.entry_force)(data, entries, position, velocity))

    def _slots_force(self, data: Data, vertices: slice, count: int) -> Vector:
        entries = slice(0, count * vertices.stop)
        return self._summed(self(integration.slot_force)(data, entries))

    def _stencil_force(self, data: Data, vertices: slice) -> Vector:
        """Each spring is worked out once, and its far end reads the reaction."""
        offsets, exists, rest_lengths, forces = self._stencil
        each, count, margin = (vertices,) * len(offsets), vertices.stop, offsets[0]
        pulls = self(springs.neighbour_force)(data, each, offsets, rest_lengths, exists)
        self._words.store_vector(forces, 0, slice(margin, None), pulls)
        # Offsets fall, so a read before a run's start finds only springs that do not exist.
        starts = (margin + run * count - offset for run, offset in enumerate(offsets))
        reactions = tuple(slice(start, start + count) for start in starts)
        return self._summed(pulls - self._words.load_vector(forces, 0, reactions))

    def _summed(self, forces: Vector) -> Vector:
        return self._library.total(forces.reshape([3, -1, self._sizes["vertex_count"]]), 1)

    @cached_property
    def _stencil(self) -> _Stencil:
        """Asks the stage's own function which springs there are, by having it list its calls."""
        count, upload = self._sizes["vertex_count"], self._library.upload
        names = vars(springs) | {"neighbour_force": lambda data, vertex, *spring: [spring]}
        data = SimpleNamespace(
            **self._sizes, settings=self._library.download(self._settings.tensor)
        )
        listed = FunctionType(springs.stencil_force.__code__, names)(data, slice(0, count))
        onward = sorted((each for each in listed if each[0] > 0), key=lambda each: -each[0])
        offsets, lengths, exists = zip(*onward, strict=True)
        return _Stencil(
            offsets,
            upload(np.concatenate(exists)),
            upload(np.repeat(np.array(lengths, np.float32), count)),
            TensorTable(upload(np.zeros((3, offsets[0] + len(offsets) * count), np.float32))),
        )
