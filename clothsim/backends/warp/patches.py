"""Divides a shell's vertices into compact patches, each with every triangle that pushes on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.model.topology import Indices
from clothsim.physics.contact.primitives import spatial_order
from clothsim.physics.stages import layout

MOST_TRIANGLES = 672  # in a patch: their forces fill the 48 kB of shared memory that every GPU has
_SIZES = (256, 128, 64, 32)  # vertices


@dataclass(frozen=True)
class Patches:
    """Rows are padded with -1."""

    vertices: Indices  # (patches, size)
    crowded: Indices  # (patches, size): each vertex's column of `crowded`, or -1
    triangles: Indices  # (patches, at most MOST_TRIANGLES)
    force_slots: Indices  # (1, entries): `force_slots`, as columns of the patch's own forces


def find_patches(
    positions: NDArray[np.float32],
    force_slots: Indices,
    crowded: Indices,
    triangles: int,
    multiprocessors: int,
) -> Patches | None:
    """None if some vertices have too many triangles for any patch. `positions` is (vertices, 3)."""
    count, slots = len(positions), force_slots[0]
    owners = np.arange(len(slots)) % count
    starts, lengths = crowded[layout.CROWDED_SLOTS :][:2]
    extra = np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    owners[extra] = np.repeat(crowded[layout.CROWDED_VERTEX], lengths)
    used = np.flatnonzero(slots < 6 * triangles)
    order = spatial_order(positions.astype(np.float64), np.zeros(count, np.int32))
    ranks = np.argsort(order)
    for size in _SIZES:
        # A smaller patch ends sooner, as long as each still has a multiprocessor to itself.
        if size > _SIZES[-1] and count / (size // 2) <= multiprocessors:
            continue
        keys = ranks[owners[used]] // size * triangles + slots[used] % triangles
        listed, columns = np.unique(keys, return_inverse=True)
        patch = listed // triangles
        places = np.arange(len(listed)) - np.searchsorted(patch, patch)
        if len(places) and places.max() < MOST_TRIANGLES:
            break
    else:
        return None
    vertices = np.sort(np.pad(order, (0, -count % size), constant_values=-1).reshape(-1, size))
    items = np.full(count + 1, -1, np.int32)
    items[crowded[layout.CROWDED_VERTEX]] = np.arange(crowded.shape[1])
    table = np.full((len(vertices), places.max() + 1), -1, np.int32)
    table[patch, places] = listed % triangles
    own_slots = np.full(len(slots), 6 * MOST_TRIANGLES, np.int32)
    own_slots[used] = slots[used] // triangles * MOST_TRIANGLES + places[columns]
    return Patches(vertices.astype(np.int32), items[vertices], table, own_slots[None])
