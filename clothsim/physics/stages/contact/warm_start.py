"""How pairs' impulses survive a search, and a frame that is undone.

The old pairs that carry an impulse are filed in buckets, by a counting sort in three stages.
"""

from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import (
    Index,
    IndexTable,
    Mask,
    Table,
    anywhere,
    both,
    claim,
    load,
    load_index,
    most,
    number,
    setting,
    store,
    store_index,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data


@stage(
    reads="pair_keys pairs", writes="counters start_impulses start_keys", fuses=False, diverges=True
)
def save_pairs(pair: Index, data: Data) -> None:
    """Stage, once a frame: keep the impulses too."""
    kept = load(data.pairs, rows.PAIR_PUSH, pair) > 0.0
    if anywhere(kept):
        slot = claim(data.counters, rows.START_COUNT, 0, where(kept, 1, 0))
        copy_pair(
            data, pair, data.start_keys, data.start_impulses, where(kept, slot, data.pair_capacity)
        )


def copy_pair(data: Data, pair: Index, keys: IndexTable, impulses: Table, slot: Index) -> None:
    for row in range(rows.KEY_ROWS):
        store_index(keys, row, slot, load_index(data.pair_keys, row, pair))
    for row in range(rows.IMPULSE_ROWS):
        store(impulses, row, slot, load(data.pairs, row, pair))


def bucket_of(data: Data, node0: Index, node1: Index, node2: Index, node3: Index) -> Index:
    return (node0 + 3 * node1 + 7 * node2 + 17 * node3) % data.vertex_count


def pair_nodes(data: Data, pair: Index) -> tuple[Index, Index, Index, Index]:
    return (
        load_index(data.pair_keys, 0, pair),
        load_index(data.pair_keys, 1, pair),
        load_index(data.pair_keys, 2, pair),
        load_index(data.pair_keys, 3, pair),
    )


def any_of(
    table: IndexTable, row: Index, node0: Index, node1: Index, node2: Index, node3: Index
) -> Mask:
    first = load_index(table, row, node0) | load_index(table, row, node1)
    return (first | load_index(table, row, node2) | load_index(table, row, node3)) > 0


def pair_bucket(data: Data, pair: Index) -> Index:
    node0, node1, node2, node3 = pair_nodes(data, pair)
    return bucket_of(data, node0, node1, node2, node3)


@stage(reads="buckets pair_keys pairs progress", writes="buckets kept_ranks pairs", fuses=False)
def count_kept(pair: Index, data: Data) -> None:
    """Stage: drop the pairs of the nodes with new paths."""
    is_dropped = number(pair) >= 0
    if anywhere(setting(data.progress, rows.PASSED) > 0.0):
        node0, node1, node2, node3 = pair_nodes(data, pair)
        is_dropped = any_of(data.buckets, rows.IS_NEW, node0, node1, node2, node3)
    clearance = load(data.pairs, rows.PAIR_CLEARANCE, pair)
    store(data.pairs, rows.PAIR_CLEARANCE, pair, where(is_dropped, rows.DROPPED, clearance))
    kept = both(is_dropped, load(data.pairs, rows.PAIR_PUSH, pair) > 0.0)
    if anywhere(kept):
        rank = claim(data.buckets, 1, pair_bucket(data, pair), where(kept, 1, 0))
        store_index(data.kept_ranks, 0, pair, rank)


@stage(reads="buckets", writes="buckets counters", fuses=False)
def place_buckets(bucket: Index, data: Data) -> None:
    size = load_index(data.buckets, 1, bucket)
    if anywhere(size > 0):
        store_index(data.buckets, 0, bucket, claim(data.counters, rows.KEPT_COUNT, 0, size))


@stage(
    reads="buckets kept_ranks pair_keys pairs",
    writes="kept_impulses kept_keys pairs",
    fuses=False,
    diverges=True,
)
def file_kept(pair: Index, data: Data) -> None:
    push = load(data.pairs, rows.PAIR_PUSH, pair)
    kept = both(push > 0.0, load(data.pairs, rows.PAIR_CLEARANCE, pair) == rows.DROPPED)
    if anywhere(kept):
        slot = load_index(data.buckets, 0, pair_bucket(data, pair)) + load_index(
            data.kept_ranks, 0, pair
        )
        copy_pair(
            data, pair, data.kept_keys, data.kept_impulses, where(kept, slot, data.pair_capacity)
        )
        store(data.pairs, rows.PAIR_PUSH, pair, where(kept, 0.0, push))


def kept_slot(
    data: Data, node0: Index, node1: Index, node2: Index, node3: Index, is_edges: Index
) -> Index:
    """Where this pair's last impulses are filed, or -1."""
    bucket = bucket_of(data, node0, node1, node2, node3)
    start = load_index(data.buckets, 0, bucket)
    size = load_index(data.buckets, 1, bucket)
    found = 0 * size - 1
    for rank in range(most(size)):
        slot = where(rank < size, start + rank, 0)
        differences = (
            (load_index(data.kept_keys, 0, slot) ^ node0)
            | (load_index(data.kept_keys, 1, slot) ^ node1)
            | (load_index(data.kept_keys, 2, slot) ^ node2)
            | (load_index(data.kept_keys, 3, slot) ^ node3)
            | (load_index(data.kept_keys, rows.KEY_IS_EDGES, slot) ^ is_edges)
        )
        found = where(both(rank < size, differences == 0), slot, found)
    return found
