"""Divides a shell's vertices into compact patches, each with every triangle that pushes on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices
from clothsim.physics.stages import layout
from clothsim.physics.state import Arrays
from clothsim.physics.tables.contact.primitives import spatial_order

# Words of shared memory. Odd strides keep neighbouring threads on different banks.
STATE_WORDS = 9  # for a vertex
FORCE_WORDS = 19  # for a triangle
CONSTANT_QUADS = 6  # for a triangle whose constants are kept there


@dataclass(frozen=True)
class Patches:
    """A *place* counts words in a patch's shared memory. Two places share an integer."""

    vertices: (
        Indices  # (patches, size + border): its own, padded with -1; then others' that it reads
    )
    triangles: Indices  # (patches, listed, 4): the column, and its six vertices' places
    sums: Indices  # (patches, size, 8): twelve forces' places; the start and end of any more
    extra_slots: Indices  # the places of those
    inner: int  # The first so many triangles of every patch read only its own vertices.

    @property
    def words(self) -> int:
        """The shared memory that a patch needs, before it keeps any constants."""
        return STATE_WORDS * len(self.vertices[0]) + FORCE_WORDS * len(self.triangles[0]) + 3


class Divider:
    """`positions` is (vertices, 3), m, at rest."""

    def __init__(self, positions: NDArray[np.float32], tables: Arrays) -> None:
        self._count, shapes = len(positions), tables["triangle_shapes"]
        self._columns = columns = shapes.shape[1]
        self._order = spatial_order(positions.astype(np.float64), np.zeros(self._count, np.int32))
        self._ranks = np.argsort(self._order)
        # Idle columns and stand-ins would tie a patch to far vertices, for forces that are zero.
        acts = np.tile(shapes[layout.SHAPE_AREA] > 0, (6, 1))
        acts[3:] &= shapes[layout.SHAPE_FLOORS :][:3] != layout.NO_HINGE
        self._corners = np.where(acts, tables["corners"], np.tile(tables["corners"][:3], (2, 1)))
        slots = tables["force_slots"][0]
        self._entries = np.flatnonzero(np.append(acts, False)[slots])
        self._roles, self._sources = np.divmod(slots[self._entries], columns)
        self._owners = self._corners[self._roles, self._sources]
        self._crowded, self._entry_count = tables["crowded"], len(slots)

    def divide(self, size: int) -> Patches:
        """Into patches of `size` vertices, a power of two."""
        count, columns, patch_of = self._count, self._columns, self._ranks // size
        own = np.pad(self._order, (0, -count % size), constant_values=-1).reshape(-1, size)
        own.sort()
        keys, entry_rows = np.unique(
            patch_of[self._owners] * columns + self._sources, return_inverse=True
        )
        patch, triangle = np.divmod(keys, columns)
        corners = self._corners[:, triangle]
        is_foreign = patch_of[corners] != patch
        is_outer = is_foreign.any(axis=0)
        order = np.argsort(2 * patch + is_outer, kind="stable")
        rows = np.empty_like(order)
        rows[order] = _ranks_within(patch)

        border, border_of = np.unique((patch * count + corners)[is_foreign], return_inverse=True)
        border_patch, border_vertex = np.divmod(border, count)
        border_ranks = _ranks_within(border_patch)
        places = np.empty(count + 1, np.intp)
        places[own] = np.arange(size)
        places = places[corners]
        places[is_foreign] = size + border_ranks[border_of]
        # Padding names a vertex of the patch's own, whose letters always come.
        others = own[:, -1:].repeat(border_ranks.max(initial=-1) + 1, axis=1)
        others[border_patch, border_ranks] = border_vertex

        # Padding works out forces that nobody gathers.
        listed = int(rows.max(initial=0)) + 1
        triangles = np.zeros((len(own), listed, 4), np.int32)
        triangles[patch, rows] = np.column_stack([triangle, *_paired(STATE_WORDS * places)])
        slots = np.full(self._entry_count, FORCE_WORDS * listed, np.int32)
        slots[self._entries] = FORCE_WORDS * rows[entry_rows] + 3 * self._roles
        sums = np.zeros((8, count), np.int32)
        sums[:6] = _paired(slots[: layout.GATHER_WIDTH * count].reshape(-1, count))
        starts, lengths = self._crowded[layout.CROWDED_SLOTS :][:2]
        sums[6:, self._crowded[layout.CROWDED_VERTEX]] = starts, starts + lengths
        first_outer = np.full(len(own), listed)
        np.minimum.at(first_outer, patch[is_outer], rows[is_outer])
        vertices = np.hstack([own, others]).astype(np.int32)
        return Patches(vertices, triangles, sums.T[own], slots, int(first_outer.min()))


def _ranks_within(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """Each item's place in its run of equal, sorted `groups`."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _paired(places: NDArray[np.integer]) -> Indices:
    """Even rows in the low 16 bits and odd rows in the high."""
    return (places[::2] | places[1::2] << 16).astype(np.int32)
