"""When to search for pairs, and how impulses survive a search.

A search assumes that each node keeps its velocity for a short horizon, and lists the pairs that
could touch if no node strays more than its slack from that path. Many times a frame a check asks
whether one is about to; only then, and once at the start of the frame, is the search run.
"""

from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import (
    Index,
    IndexTable,
    Scalar,
    Table,
    Vector,
    anywhere,
    both,
    claim,
    dot,
    integer,
    load,
    load_index,
    load_vector,
    maximum,
    minimum,
    most,
    number,
    raise_counter,
    real,
    root,
    setting,
    store,
    store_index,
    store_vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

# The horizon shrinks as speed grows, so that no box is swept over more than this many slacks.
SWEEP = 12.0
# Nor is it over this many times what the last search lasted: in an impact, paths soon change.
OPTIMISM = 2.0
SLACK_GROWTH = 0.5  # of the distance that a node is expected to go
SPEED_UNITS = 1024.0


def expected_velocity(data: Data, node: Index) -> Vector:
    """The velocity under this substep's forces and the last substep's contact impulses."""
    velocity = load_vector(data.following, layout.VELOCITY, node)
    return velocity + load_vector(data.motion, rows.MOTION_WARM, node)


def slack_for(data: Data, squared_drift: Scalar) -> Scalar:
    """How far, m, a node may stray. Slow ones get less, so that resting layers list few pairs."""
    wanted = setting(data.settings, layout.RESTING_SLACK) + SLACK_GROWTH * root(squared_drift)
    return minimum(wanted, setting(data.settings, layout.SLACK))


@stage(reads="current motion", writes="counters progress start_state", fuses=False)
def open_frame(node: Index, data: Data) -> None:
    """Stage, once a frame: keep the state, in case the lists overflow, and ask for a search."""
    for part in range(3):
        store_vector(data.start_state, 3 * part, node, load_vector(data.current, 3 * part, node))
    store_vector(
        data.start_state, rows.START_WARM, node, load_vector(data.motion, rows.MOTION_WARM, node)
    )
    if anywhere(number(node) == 0):
        store_index(data.counters, rows.SEARCH_WANTED, 0, 1)
        store(data.progress, rows.TIME_LEFT, 0, FRAME_SECONDS)
        store(data.progress, rows.AGE, 0, FRAME_SECONDS)
        for counter in range(rows.PAIR_PEAK, rows.START_COUNT + 1):
            store_index(data.counters, counter, 0, 0)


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


@stage(reads="current following motion progress settings", writes="counters", fuses=False)
def watch_nodes(node: Index, data: Data) -> None:
    """Stage: ask for a search if this node will have strayed by the next check."""
    interval = setting(data.settings, layout.CHECK_SECONDS)
    velocity = expected_velocity(data, node)
    share = minimum(
        (setting(data.progress, rows.AGE) + interval) / setting(data.progress, rows.HORIZON), 1.0
    )
    stray = load_vector(data.current, layout.POSITION, node) - load_vector(
        data.motion, rows.MOTION_MARK, node
    )
    drift = load_vector(data.motion, rows.MOTION_DRIFT, node)
    stray = stray + velocity * interval - drift * share
    slack = slack_for(data, dot(drift, drift))
    if anywhere(dot(stray, stray) > slack * slack):
        store_index(data.counters, rows.SEARCH_WANTED, 0, 1)
    speed = minimum(root(dot(velocity, velocity)), 1e5)
    raise_counter(data.counters, rows.FASTEST, integer(speed * SPEED_UNITS))


def note_peak(data: Data, count: Index, peak: Index) -> None:
    raise_counter(data.counters, peak, load_index(data.counters, count, 0))


@stage(reads="counters progress settings", writes="counters progress", fuses=False)
def open_search(item: Index, data: Data) -> None:
    """Stage, one item: open or shut the gates of the stages that follow."""
    interval = setting(data.settings, layout.CHECK_SECONDS)
    speed = real(load_index(data.counters, rows.FASTEST, 0)) / SPEED_UNITS
    store(data.progress, rows.TOP_SPEED, 0, speed)
    longest = minimum(
        setting(data.progress, rows.TIME_LEFT), OPTIMISM * setting(data.progress, rows.AGE)
    )
    store(data.progress, rows.AGE, 0, setting(data.progress, rows.AGE) + interval)
    store(data.progress, rows.TIME_LEFT, 0, setting(data.progress, rows.TIME_LEFT) - interval)
    note_peak(data, rows.NEAR_COUNT, rows.NEAR_PEAK)
    store_index(data.counters, rows.FASTEST, 0, 0)
    store_index(data.counters, rows.NEAR_COUNT, 0, 0)
    store_index(data.counters, rows.OLD_COUNT, 0, 0)
    store_index(data.counters, rows.SEARCH_GATE, 0, 0)
    if anywhere(load_index(data.counters, rows.SEARCH_WANTED, 0) > 0):
        horizon = SWEEP * setting(data.settings, layout.SLACK) / (speed + 1e-6)
        store(data.progress, rows.HORIZON, 0, maximum(minimum(horizon, longest), interval))
        store(data.progress, rows.AGE, 0, interval)
        store_index(data.counters, rows.OLD_COUNT, 0, load_index(data.counters, rows.PAIR_COUNT, 0))
        note_peak(data, rows.PAIR_COUNT, rows.PAIR_PEAK)
        store_index(data.counters, rows.PAIR_COUNT, 0, 0)
        store_index(data.counters, rows.KEPT_COUNT, 0, 0)
        store_index(data.counters, rows.SEARCH_WANTED, 0, 0)
        store_index(data.counters, rows.SEARCH_GATE, 0, rows.EVERYTHING)
        store_index(
            data.counters, rows.SEARCH_COUNT, 0, load_index(data.counters, rows.SEARCH_COUNT, 0) + 1
        )


@stage(reads="current following motion progress", writes="buckets motion", fuses=False)
def mark_nodes(node: Index, data: Data) -> None:
    """Stage: fix the path that the search assumes, and empty this node's bucket."""
    drift = expected_velocity(data, node) * setting(data.progress, rows.HORIZON)
    store_vector(
        data.motion, rows.MOTION_MARK, node, load_vector(data.current, layout.POSITION, node)
    )
    store_vector(data.motion, rows.MOTION_DRIFT, node, drift)
    store_index(data.buckets, 1, node, 0)


# The old pairs that carry an impulse are filed in buckets by a counting sort in three stages.


def bucket_of(data: Data, node0: Index, node1: Index, node2: Index, node3: Index) -> Index:
    return (node0 + 3 * node1 + 7 * node2 + 17 * node3) % data.vertex_count


def pair_nodes(data: Data, pair: Index) -> tuple[Index, Index, Index, Index]:
    return (
        load_index(data.pair_keys, 0, pair),
        load_index(data.pair_keys, 1, pair),
        load_index(data.pair_keys, 2, pair),
        load_index(data.pair_keys, 3, pair),
    )


def pair_bucket(data: Data, pair: Index) -> Index:
    node0, node1, node2, node3 = pair_nodes(data, pair)
    return bucket_of(data, node0, node1, node2, node3)


@stage(reads="pair_keys pairs", writes="buckets kept_ranks", fuses=False)
def count_kept(pair: Index, data: Data) -> None:
    kept = load(data.pairs, rows.PAIR_PUSH, pair) > 0.0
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
    writes="kept_impulses kept_keys",
    fuses=False,
    diverges=True,
)
def file_kept(pair: Index, data: Data) -> None:
    kept = load(data.pairs, rows.PAIR_PUSH, pair) > 0.0
    if anywhere(kept):
        slot = load_index(data.buckets, 0, pair_bucket(data, pair)) + load_index(
            data.kept_ranks, 0, pair
        )
        copy_pair(
            data, pair, data.kept_keys, data.kept_impulses, where(kept, slot, data.pair_capacity)
        )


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
