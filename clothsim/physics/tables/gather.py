"""Lists each vertex's contributions in the order in which it sums them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.physics.stages import layout

ANY_SLOT = -1


@dataclass(frozen=True)
class GatherList:
    """Entry `slot * vertices + vertex` is a vertex's contribution number `slot`.

    That part has a fixed width, so its loads are contiguous and its loop unrolls. What a vertex
    has beyond it follows as one run of entries.
    """

    sources: NDArray[np.int32]  # (entries,) the contribution, or -1 for none
    extra_starts: NDArray[np.int32]  # (vertices,)
    extra_counts: NDArray[np.int32]  # (vertices,)


def gather_list(
    owners: NDArray[np.integer],
    vertex_count: int,
    wanted: NDArray[np.int32] | int = ANY_SLOT,
    halves: int = 1,
) -> GatherList:
    """Group contributions by `owners`, their vertices. An owner of -1 is left out.

    `wanted` may give a slot to each contribution of a vertex, or else to none. With two `halves`,
    each half of the contributions keeps to its own half of the slots.
    """
    wanted, width = np.broadcast_to(wanted, owners.shape), layout.GATHER_WIDTH // halves
    placed = np.flatnonzero((owners >= 0) & (wanted != ANY_SLOT))
    order = np.flatnonzero((owners >= 0) & (wanted == ANY_SLOT))
    order = order[np.argsort(owners[order], kind="stable")]
    vertices, half = owners[order], order * halves // max(len(owners), 1)
    groups = vertices * halves + half
    counts = np.bincount(groups)
    ranks = np.arange(len(order)) - (np.cumsum(counts) - counts)[groups]
    fits = ranks < width
    fixed = np.full(layout.GATHER_WIDTH * vertex_count, -1, np.int32)
    fixed[((half * width + ranks) * vertex_count + vertices)[fits]] = order[fits]
    fixed[wanted[placed] * vertex_count + owners[placed]] = placed
    extra = np.bincount(vertices[~fits], minlength=vertex_count)
    return GatherList(
        sources=np.concatenate([fixed, order[~fits]], dtype=np.int32),
        extra_starts=(len(fixed) + np.cumsum(extra) - extra).astype(np.int32),
        extra_counts=extra.astype(np.int32),
    )


def inherited(whole: GatherList, heirs: NDArray[np.integer], fresh: GatherList) -> GatherList:
    """A vertex gets the entries of that in `whole` named by `heirs`; for -1, of `fresh`."""
    count, is_heir = len(heirs), heirs >= 0
    old = whole.sources[: layout.GATHER_WIDTH * len(whole.extra_counts)]
    fixed = old.reshape(layout.GATHER_WIDTH, -1).take(heirs, axis=1)
    others = np.flatnonzero(~is_heir)
    fixed[:, others] = fresh.sources[: fixed.size].reshape(-1, count)[:, others]
    counts = np.where(is_heir, whole.extra_counts[heirs], fresh.extra_counts)
    starts = np.cumsum(counts, dtype=np.int32) - counts
    pool = np.append(whole.sources[len(old) :], fresh.sources[fixed.size :])
    froms = np.where(
        is_heir,
        whole.extra_starts[heirs] - len(old),
        fresh.extra_starts - fixed.size + len(whole.sources) - len(old),
    )
    extra = pool[np.arange(counts.sum()) + np.repeat(froms - starts, counts)]
    return GatherList(np.append(fixed, extra), starts + fixed.size, counts)


def crowded_table(springs: GatherList, slots: GatherList) -> NDArray[np.int32]:
    """The `crowded` table of the layout."""
    vertices = np.flatnonzero(springs.extra_counts + slots.extra_counts)
    runs = (springs.extra_starts, springs.extra_counts, slots.extra_starts, slots.extra_counts)
    return np.array([vertices, *(run[vertices] for run in runs)], np.int32)
