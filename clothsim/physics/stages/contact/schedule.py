"""When to search for pairs, and along which paths.

A search assumes that each node keeps its velocity for a short horizon, and lists the pairs that
could touch if no node strays more than its slack from that path. Many times a frame a check asks
whether one is about to; only then, and once at the start of the frame, is the search run.

It is often a handful of nodes that stray. A *partial* search gives only those a new path, drops
their pairs where they lie in the list, and adds their new ones at its end.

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
    Mask,
    Scalar,
    Vector,
    add_to,
    anywhere,
    dot,
    either,
    highest,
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
SWEEP = 4.0
SLACK_GROWTH = 0.5  # of the distance that a node is expected to go
RESTLESS = 0.6  # of its slack: a node this far off its path gets a new one along with the strays
PARTIAL_SHARE = 16  # A search is whole if over one node in so many is restless.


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
        store_index(data.counters, rows.SEARCH_WANTED, 0, rows.WHOLE)
        empty_near(data)
        store_index(data.counters, rows.ACTIVE_COUNT, 0, 1)
        store(data.progress, rows.COLLIDERS_MOVE, 0, 0.0)
        store(data.progress, rows.TIME_LEFT, 0, FRAME_SECONDS)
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


def off_path(data: Data, moved: Vector, drift: Vector, age: Scalar) -> Vector:
    """From where the search expected a node to be, `age` seconds after it, m."""
    shared = load_vector(data.progress, rows.SHARED_VELOCITY, 0) * age
    return moved - shared - drift * minimum(age / setting(data.progress, rows.HORIZON), 1.0)


def is_restless(stray: Vector, slack: Scalar) -> Mask:
    return dot(stray, stray) > (RESTLESS * RESTLESS) * (slack * slack)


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
    if anywhere(is_restless(ahead, slack)):
        add_to(data.counters, rows.STRAY_COUNT, 0, where(is_restless(ahead, slack), 1, 0))
    if anywhere(dot(ahead, ahead) > slack * slack):
        raise_counter(data.counters, rows.SEARCH_WANTED, 1)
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


def choose_paths(data: Data, longest: Scalar) -> None:
    """For a whole search: the shared velocity, and a horizon of at most `longest` seconds."""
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


def must_be_whole(data: Data, left: Scalar) -> Mask:
    """With `left` seconds to the horizon. What is released changes pairs whose nodes keep still."""
    asked = load_index(data.counters, rows.SEARCH_WANTED, 0) == rows.WHOLE
    releases = load_index(data.counters, rows.YIELDING, 0) > 0
    is_late = left < 0.99 * setting(data.settings, layout.CHECK_SECONDS)
    many = PARTIAL_SHARE * load_index(data.counters, rows.STRAY_COUNT, 0) > data.vertex_count
    listed = load_index(data.counters, rows.PAIR_COUNT, 0)
    is_littered = (
        2 * listed > 3 * load_index(data.counters, rows.WHOLE_COUNT, 0) + data.vertex_count
    )
    return either(either(asked, releases), either(is_late, either(many, is_littered)))


def begin_search(data: Data, passed: Scalar, time_left: Scalar) -> None:
    """`passed` seconds after the last."""
    listed = load_index(data.counters, rows.PAIR_COUNT, 0)
    store_index(data.counters, rows.OLD_COUNT, 0, listed)
    raise_counter(data.counters, rows.PAIR_PEAK, listed)
    left = setting(data.progress, rows.HORIZON) - passed
    store(data.progress, rows.HORIZON, 0, left)
    if anywhere(either(must_be_whole(data, left), listed > data.pair_capacity)):
        choose_paths(data, time_left)
        store_index(data.counters, rows.PAIR_COUNT, 0, 0)
        store(data.progress, rows.PASSED, 0, 0.0)
    else:
        store(data.progress, rows.PASSED, 0, passed)
    store_index(data.counters, rows.FIRST_NEW, 0, load_index(data.counters, rows.PAIR_COUNT, 0))
    store(data.progress, rows.AGE, 0, setting(data.settings, layout.CHECK_SECONDS))
    store(data.progress, rows.SKIPS_NEIGHBOURS, 0, 1.0 - setting(data.settings, layout.THOROUGH))
    store_index(data.counters, rows.KEPT_COUNT, 0, 0)
    store_index(data.counters, rows.SEARCH_WANTED, 0, 0)
    store_index(data.counters, rows.SEARCH_GATE, 0, rows.EVERYTHING)


@stage(reads="counters progress settings", writes="counters progress", fuses=False)
def open_search(item: Index, data: Data) -> None:
    """Stage, one item: open or shut the gates of the stages that follow."""
    interval = setting(data.settings, layout.CHECK_SECONDS)
    passed = setting(data.progress, rows.AGE)
    time_left = setting(data.progress, rows.TIME_LEFT)
    store(data.progress, rows.AGE, 0, passed + interval)
    store(data.progress, rows.TIME_LEFT, 0, time_left - interval)
    for row in range(6):
        found = load_index(data.counters, rows.NODE_RANGE + row, 0)
        store_index(data.counters, rows.CHECKED_RANGE + row, 0, found)
        store_index(data.counters, rows.NODE_RANGE + row, 0, -rows.EVERYTHING)
    if anywhere(load_index(data.counters, rows.SEARCH_GATE, 0) > 0):
        empty_near(data)
        if anywhere(setting(data.progress, rows.PASSED) == 0.0):
            listed = load_index(data.counters, rows.PAIR_COUNT, 0)
            store_index(data.counters, rows.WHOLE_COUNT, 0, listed)
    store_index(data.counters, rows.OLD_COUNT, 0, 0)
    store_index(data.counters, rows.SEARCH_GATE, 0, 0)
    store_index(data.counters, rows.FIRST_NEW, 0, rows.EVERYTHING)
    if anywhere(load_index(data.counters, rows.SEARCH_WANTED, 0) > 0):
        begin_search(data, passed, time_left)
        reset_step(data)
    store_index(data.counters, rows.STRAY_COUNT, 0, 0)


@stage(reads="motion progress settings", writes="buckets motion", fuses=False)
def mark_nodes(node: Index, data: Data) -> None:
    """Stage: fix the path that the search assumes, and empty this node's bucket."""
    shared = load_vector(data.progress, rows.SHARED_VELOCITY, 0)
    horizon = setting(data.progress, rows.HORIZON)
    mark = start_position(data, node)
    drift = (expected_chord(data, node) - shared) * horizon
    is_new = number(node) >= 0
    passed = setting(data.progress, rows.PASSED)
    if anywhere(passed > 0.0):  # It may keep what is left of its old path.
        rate = load_vector(data.motion, rows.MOTION_DRIFT, node) * (1.0 / (horizon + passed))
        old_mark = load_vector(data.motion, rows.MOTION_MARK, node) + (shared + rate) * passed
        old_drift = rate * horizon
        interval = setting(data.settings, layout.CHECK_SECONDS)
        ahead = mark - old_mark + (drift - old_drift) * (interval / horizon)
        is_new = is_restless(ahead, slack_for(data, dot(old_drift, old_drift)))
        mark = where(is_new, mark, old_mark)
        drift = where(is_new, drift, old_drift)
    store_vector(data.motion, rows.MOTION_MARK, node, mark)
    store_vector(data.motion, rows.MOTION_DRIFT, node, drift)
    store_index(data.buckets, rows.IS_NEW, node, where(is_new, 1, 0))
    store_index(data.buckets, 1, node, 0)
