"""The tables of `close_gaps`."""

import numpy as np

from clothsim.geometry.seams import Gap
from clothsim.physics.state import Arrays


def gap_tables(gaps: list[Gap]) -> tuple[Arrays, tuple[range, ...]]:
    """Also the gaps' numbers, in batches that share no vertex and so can close at once."""
    batches: list[tuple[list[Gap], set[int]]] = []
    for gap in gaps:
        ends = {*gap.across, *gap.beside}
        if all(taken & ends for _, taken in batches):
            batches.append(([], set()))
        batch, taken = next(each for each in batches if not each[1] & ends)
        batch.append(gap)
        taken |= ends
    if not (gaps := [gap for batch, _ in batches for gap in batch]):
        return {}, ()
    counts = np.array([len(gap.vertices) for gap in gaps])
    stitched = np.transpose([(*gap.across, *gap.beside) for gap in gaps])
    shares = np.concatenate([gap.shares for gap in gaps])
    tables: Arrays = {
        "gaps": np.vstack([stitched, counts.cumsum() - counts, counts], dtype=np.int32),
        "gap_members": np.concatenate([gap.vertices for gap in gaps], dtype=np.int32)[None],
        "gap_shares": np.array([shares, counts.repeat(counts)]),
    }
    bounds = np.cumsum([0, *(len(batch) for batch, _ in batches)]).tolist()
    return tables, tuple(map(range, bounds, bounds[1:]))
