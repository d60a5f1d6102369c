"""When to search for pairs, and how impulses survive a search.

A search assumes that each node keeps its velocity for a short horizon, and lists the pairs that
could touch if no node strays more than its slack from that path. Many times a frame a check asks
whether one is about to; only then, and once at the start of the frame, is the search run.

Paths are taken relative to the velocity that all the nodes share, so that a scene in flight is
searched as cheaply as one at rest.
"""

from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.motion import (
    counter_vector,
    expected_chord,
    start_position,
    widen_range,
)
from clothsim.physics.stages.dialect import (
    Index,
    IndexTable,
    Mask,
    Scalar,
    Table,
    Vector,
    anywhere,
    both,
    claim,
    dot,
    highest,
    load,
    load_index,
    load_vector,
    lowest,
    maximum,
    minimum,
    most,
    number,
    raise_counter,
    root,
    setting,
    store,
    store_index,
    store_vector,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

# The horizon shrinks as speed grows, so that no box is swept over more than this many slacks.
SWEEP = 8.0
# Nor is it over this many times what the last search lasted: in an impact, paths soon change.
OPTIMISM = 1.5
SLACK_GROWTH = 0.5  # of the distance that a node is expected to go


def slack_for(data: Data, squared_drift: Scalar) -> Scalar:
    """How far, m, a node may stray. Slow ones get less, so that resting layers list few pairs."""
    wanted = setting(data.settings, layout.RESTING_SLACK) + SLACK_GROWTH * root(squared_drift)
    return minimum(wanted, setting(data.settings, layout.SLACK))


@stage(
    reads="counters current motion",
    writes="counters motion progress releases start_state tallies",
    fuses=False,
)
def open_frame(node: Index, data: Data) -> None:
    """Stage, once a frame: keep the state, in case the lists overflow, and ask for a search."""
    for part in range(3):
        store_vector(data.start_state, 3 * part, node, load_vector(data.current, 3 * part, node))
    for part in range(2):
        forces = load_vector(data.motion, rows.MOTION_WARM + 3 * part, node)
        store_vector(data.start_state, rows.START_WARM + 3 * part, node, forces)
    store_vector(data.motion, rows.MOTION_EARLIER, node, vector(0.0, 0.0, 0.0))
    position = load_vector(data.current, layout.POSITION, node)
    store_vector(data.motion, rows.MOTION_START, node, position)
    store_index(data.releases, rows.RELEASE_OVERLOADED, node, 0)
    for row in range(rows.TALLY_ROWS):
        store_index(data.tallies, row, node, 0)
    if anywhere(number(node) == 0):
        store_index(data.counters, rows.SEARCH_WANTED, 0, 1)
        empty_near(data)
        store_index(data.counters, rows.ACTIVE_COUNT, 0, 1)
        store(data.progress, rows.COLLIDERS_MOVE, 0, 0.0)
        store(data.progress, rows.TIME_LEFT, 0, FRAME_SECONDS)
        store(data.progress, rows.AGE, 0, FRAME_SECONDS)
        for counter in range(rows.CENSUS_GATE, rows.START_COUNT + 1):
            store_index(data.counters, counter, 0, 0)
        for row in range(6):
            store_index(data.counters, rows.NODE_RANGE + row, 0, -rows.EVERYTHING)


def doubt(data: Data, mask: Mask) -> None:
    """Ask for a census after this frame: the search or the guard may have missed something."""
    if anywhere(mask):
        store_index(data.counters, rows.CENSUS_GATE, 0, rows.EVERYTHING)


def reset_step(data: Data) -> None:
    """Shut the guard's gates, and narrow the range of chords to what the last check found."""
    for gate in range(2 * most(load_index(data.counters, rows.SWEEP, 0)) + 2):
        store_index(data.counters, rows.SWEEP_GATES + gate, 0, 0)
    store_index(data.counters, rows.SWEEP, 0, 0)
    for row in range(6):
        checked = load_index(data.counters, rows.CHECKED_RANGE + row, 0)
        store_index(data.counters, rows.CHORD_RANGE + row, 0, checked)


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


def off_path(data: Data, moved: Vector, drift: Vector, age: Scalar) -> Vector:
    """From where the search expected a node to be, `age` seconds after it, m."""
    shared = load_vector(data.progress, rows.SHARED_VELOCITY, 0) * age
    return moved - shared - drift * minimum(age / setting(data.progress, rows.HORIZON), 1.0)


@stage(reads="counters motion progress settings", writes="counters", fuses=False)
def watch_nodes(node: Index, data: Data) -> None:
    """Stage: ask for a search if this node will have strayed by the next check."""
    interval = setting(data.settings, layout.CHECK_SECONDS)
    velocity = expected_chord(data, node)
    age = setting(data.progress, rows.AGE)
    moved = start_position(data, node) - load_vector(data.motion, rows.MOTION_MARK, node)
    drift = load_vector(data.motion, rows.MOTION_DRIFT, node)
    slack = slack_for(data, dot(drift, drift))
    ahead = off_path(data, moved + velocity * interval, drift, age + interval)
    if anywhere(dot(ahead, ahead) > slack * slack):
        store_index(data.counters, rows.SEARCH_WANTED, 0, 1)
        # The first check of a frame has no path to go by.
        if anywhere(setting(data.progress, rows.TIME_LEFT) < FRAME_SECONDS):
            stray = off_path(data, moved, drift, age)
            margin = slack + 0.25 * setting(data.settings, layout.SLACK)
            doubt(data, dot(stray, stray) > margin * margin)
    widen_range(data, rows.NODE_RANGE, velocity)


def empty_near(data: Data) -> None:
    """Empty the broad phase's lists, and keep the size of the longest."""
    longest = load_index(data.counters, rows.NEAR_COUNT, 0)
    longest = where(longest < 0, rows.EVERYTHING, longest)
    for level in range(1, rows.MOST_LEVELS):
        count = load_index(data.counters, rows.BOX_PAIR_COUNTS + level, 0)
        longest = where(count > longest, count, longest)
    raise_counter(data.counters, rows.NEAR_PEAK, longest)
    store_index(data.counters, rows.NEAR_COUNT, 0, 0)
    for level in range(1, rows.MOST_LEVELS):
        store_index(data.counters, rows.BOX_PAIR_COUNTS + level, 0, 0)


def begin_search(data: Data, longest: Scalar) -> None:
    """Choose the shared velocity and a horizon of at most `longest` seconds; empty the lists."""
    interval = setting(data.settings, layout.CHECK_SECONDS)
    high = counter_vector(data, rows.CHECKED_RANGE)
    low = -counter_vector(data, rows.CHECKED_RANGE + 3)
    shared = lowest(highest(0.0 * low, low), high)
    fastest = highest(high - shared, shared - low)
    speed = maximum(fastest[0], maximum(fastest[1], fastest[2]))
    horizon = SWEEP * setting(data.settings, layout.SLACK) / (speed + 1e-6)
    for axis in range(3):
        store(data.progress, rows.SHARED_VELOCITY + axis, 0, shared[axis])
    store(data.progress, rows.HORIZON, 0, maximum(minimum(horizon, longest), interval))
    store(data.progress, rows.AGE, 0, interval)
    store(data.progress, rows.SKIPS_NEIGHBOURS, 0, 1.0 - setting(data.settings, layout.THOROUGH))
    store_index(data.counters, rows.OLD_COUNT, 0, load_index(data.counters, rows.PAIR_COUNT, 0))
    raise_counter(data.counters, rows.PAIR_PEAK, load_index(data.counters, rows.PAIR_COUNT, 0))
    store_index(data.counters, rows.PAIR_COUNT, 0, 0)
    store_index(data.counters, rows.KEPT_COUNT, 0, 0)
    store_index(data.counters, rows.SEARCH_WANTED, 0, 0)
    store_index(data.counters, rows.SEARCH_GATE, 0, rows.EVERYTHING)


@stage(reads="counters progress settings", writes="counters progress", fuses=False)
def open_search(item: Index, data: Data) -> None:
    """Stage, one item: open or shut the gates of the stages that follow."""
    interval = setting(data.settings, layout.CHECK_SECONDS)
    longest = minimum(
        setting(data.progress, rows.TIME_LEFT), OPTIMISM * setting(data.progress, rows.AGE)
    )
    store(data.progress, rows.AGE, 0, setting(data.progress, rows.AGE) + interval)
    store(data.progress, rows.TIME_LEFT, 0, setting(data.progress, rows.TIME_LEFT) - interval)
    for row in range(6):
        found = load_index(data.counters, rows.NODE_RANGE + row, 0)
        store_index(data.counters, rows.CHECKED_RANGE + row, 0, found)
        store_index(data.counters, rows.NODE_RANGE + row, 0, -rows.EVERYTHING)
    if anywhere(load_index(data.counters, rows.SEARCH_GATE, 0) > 0):
        empty_near(data)
    store_index(data.counters, rows.OLD_COUNT, 0, 0)
    store_index(data.counters, rows.SEARCH_GATE, 0, 0)
    if anywhere(load_index(data.counters, rows.SEARCH_WANTED, 0) > 0):
        begin_search(data, longest)
        reset_step(data)


@stage(
    reads="motion progress",
    writes="buckets motion",
    fuses=False,
)
def mark_nodes(node: Index, data: Data) -> None:
    """Stage: fix the path that the search assumes, and empty this node's bucket."""
    velocity = expected_chord(data, node) - load_vector(data.progress, rows.SHARED_VELOCITY, 0)
    store_vector(data.motion, rows.MOTION_MARK, node, start_position(data, node))
    store_vector(
        data.motion, rows.MOTION_DRIFT, node, velocity * setting(data.progress, rows.HORIZON)
    )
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
