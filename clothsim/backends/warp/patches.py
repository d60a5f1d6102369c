"""Divides a shell's vertices into compact patches, each with every triangle that pushes on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices, components, unique_edges
from clothsim.physics.stages import layout
from clothsim.physics.state import Arrays

STATE_WORDS = 9  # of shared memory, for a vertex
FIRST_FORCE = 3  # the place after the zero vector


@dataclass(frozen=True)
class Patches:
    """A *place* counts vertices or words in a patch's shared memory. Two share an integer.

    Its forces are the zero vector, then (6, listed, 3).
    """

    vertices: Indices  # (patches, size + border): its own, padded with -1; then others' it reads
    columns: Indices  # (patches, listed): its triangles
    patterns: Indices  # (patches,): which of the next two it has. In a grid, most are alike.
    triangles: Indices  # (patterns, listed, 4): the places of the six vertices, and padding
    sums: Indices  # (patterns, size, 8): twelve forces' places; the start and end of any more
    extra_slots: Indices  # the places of those
    inner: int  # The corners of every patch's first so many triangles are all its own.
    stretched: int  # After so many, they only bend it.

    def words(self, markers: int) -> int:
        """The shared memory of a patch, with so many of the solids' markers."""
        states = STATE_WORDS * (len(self.vertices[0]) + markers)
        return states + FIRST_FORCE + 18 * len(self.triangles[0])


class Divider:
    """`positions` is (vertices, 3), m, at rest."""

    def __init__(self, positions: NDArray[np.float32], tables: Arrays) -> None:
        self._positions, shapes = positions, tables["triangle_shapes"]
        self._columns = columns = shapes.shape[1]
        # Idle columns and stand-ins would tie a patch to far vertices, for forces that are zero.
        acts = np.tile(shapes[layout.SHAPE_AREA] > 0, (6, 1))
        acts[3:] &= shapes[layout.SHAPE_FLOORS :][:3] != layout.NO_HINGE
        self._corners = np.where(acts, tables["corners"], np.tile(tables["corners"][:3], (2, 1)))
        slots = tables["force_slots"][0]
        self._entries = np.flatnonzero(np.append(acts, False)[slots])
        self._roles, self._sources = np.divmod(slots[self._entries], columns)
        self._owners = self._corners[self._roles, self._sources]
        self._crowded, self._entry_count = tables["crowded"], len(slots)
        self._pieces = components(len(positions), unique_edges(self._corners[:3, acts[0]].T))

    def split(self, size: int) -> Indices:
        """(patches, size): the vertices of each, padded with -1."""
        parts = list(self._halved(np.argsort(self._pieces, kind="stable"), size))
        own = np.full((len(parts), size), -1, np.int32)
        for row, part in zip(own, parts, strict=True):
            row[: len(part)] = np.sort(part)
        return own

    def _halved(self, members: NDArray[np.intp], size: int) -> Iterator[NDArray[np.intp]]:
        """Between pieces of cloth first, since those that lie together share no triangle."""
        parts = -(-len(members) // size)
        if parts == 1:
            yield members
            return
        if (starts := np.flatnonzero(np.diff(self._pieces[members])) + 1).size:
            cut = starts[np.abs(starts - len(members) // 2).argmin()]
        else:
            points = self._positions[members]
            members = members[np.argsort(points[:, np.ptp(points, axis=0).argmax()], kind="stable")]
            cut = len(members) * (parts // 2) // parts
        yield from self._halved(members[:cut], size)
        yield from self._halved(members[cut:], size)

    def divide(self, own: Indices) -> Patches:
        """Into the patches of a `split`."""
        count, columns, size = len(self._positions), self._columns, own.shape[1]
        ranks = np.empty(count + 1, np.intp)
        ranks[own.ravel()] = np.arange(own.size)
        patch_of, place_of = np.divmod(ranks, size)
        keys, entry_rows = np.unique(
            patch_of[self._owners] * columns + self._sources, return_inverse=True
        )
        patch, triangle = np.divmod(keys, columns)
        corners = self._corners[:, triangle]
        is_foreign = patch_of[corners] != patch
        is_outer, only_bends = is_foreign[:3].any(axis=0), is_foreign[:3].all(axis=0)
        order = np.argsort(3 * patch + is_outer + only_bends, kind="stable")
        rows = np.empty_like(order)
        rows[order] = _ranks_within(patch)

        border, border_of = np.unique((patch * count + corners)[is_foreign], return_inverse=True)
        border_patch, border_vertex = np.divmod(border, count)
        border_ranks = _ranks_within(border_patch)
        places = place_of[corners]
        places[is_foreign] = size + border_ranks[border_of]
        # Padding names a vertex of the patch's own, whose letters always come.
        others = own[:, :1].repeat(border_ranks.max(initial=-1) + 1, axis=1)
        others[border_patch, border_ranks] = border_vertex

        # Padding works out forces that nobody gathers.
        listed = int(rows.max(initial=0)) + 1
        triangles = np.zeros((len(own), listed, 4), np.int32)
        triangles[patch, rows] = np.column_stack([*_paired(places), triangle])
        listing, triangles[..., 3] = triangles[..., 3].copy(), 0
        slots = np.zeros(self._entry_count, np.int32)
        slots[self._entries] = FIRST_FORCE + 3 * (self._roles * listed + rows[entry_rows])
        sums = np.zeros((8, count), np.int32)
        sums[:6] = _paired(slots[: layout.GATHER_WIDTH * count].reshape(-1, count))
        starts, lengths = self._crowded[layout.CROWDED_SLOTS :][:2]
        sums[6:, self._crowded[layout.CROWDED_VERTEX]] = starts, starts + lengths
        inner = np.bincount(patch[~is_outer], minlength=len(own)).min()
        stretched = np.bincount(patch[~only_bends], minlength=1).max()
        vertices = np.hstack([own, others]).astype(np.int32)
        sums = sums.T[own]
        seen: dict[bytes, int] = {}
        texts = (
            one.tobytes() + other.tobytes() for one, other in zip(triangles, sums, strict=True)
        )
        patterns = np.array([seen.setdefault(key, len(seen)) for key in texts], np.int32)
        firsts = np.unique(patterns, return_index=True)[1]
        shared = patterns, triangles[firsts], sums[firsts]
        return Patches(vertices, listing, *shared, slots, int(inner), int(stretched))


def _ranks_within(groups: NDArray[np.integer]) -> NDArray[np.intp]:
    """Each item's place in its run of equal, sorted `groups`."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def _paired(places: NDArray[np.integer]) -> Indices:
    """Even rows in the low 16 bits and odd rows in the high."""
    return (places[::2] | places[1::2] << 16).astype(np.int32)
