"""The guard: whatever the impulses achieved, no pair crosses.

Each pair has a plane between its two sides. A vertex whose step would reach that plane has the step
cut short. Cutting other steps cannot undo this, so one pass is enough. Steps are cut
towards the motion that all the cloth shares; beside a collider, towards the collider's own.
"""

from clothsim.physics.stages import layout
from clothsim.physics.stages.constraints import shortened
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.geometry import blend, closest_weights, side_heights, spans
from clothsim.physics.stages.contact.impulses import LARGEST_KICK
from clothsim.physics.stages.contact.schedule import pair_nodes
from clothsim.physics.stages.contact.solids import STEP_UNITS, tally_vector
from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Scalar,
    Vector,
    anywhere,
    both,
    dot,
    either,
    highest,
    integer,
    inverse_root,
    load,
    load_index,
    load_vector,
    lowest,
    maximum,
    minimum,
    raise_to,
    real,
    root,
    setting,
    store,
    store_index,
    store_vector,
    vector,
    where,
)
from clothsim.physics.stages.integration import move
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

FLOOR = 0.1  # of the reach: the gap that is never given up
REGAIN = 0.5  # of what a collider has taken of the floor, in one substep
USABLE = 0.9  # of the rest of the gap, in one substep


def counter_vector(data: Data, row: Index) -> Vector:
    return vector(
        real(load_index(data.counters, row, 0)),
        real(load_index(data.counters, row + 1, 0)),
        real(load_index(data.counters, row + 2, 0)),
    ) * (1.0 / STEP_UNITS)


def common_step(data: Data) -> Vector:
    """The velocity, m/s, that all the cloth shares, towards which steps are cut.

    It is zero as soon as any cloth is at rest; in free flight it lets layers move together.
    """
    low = -counter_vector(data, rows.STEP_LOW)
    return lowest(highest(0.0 * low, low), counter_vector(data, rows.STEP_HIGH))


def longest_travel(data: Data) -> Scalar:
    """How far, m, any pair can close in this substep."""
    largest = highest(counter_vector(data, rows.STEP_LOW), counter_vector(data, rows.STEP_HIGH))
    speed = root(dot(largest, largest)) + 1.0 / STEP_UNITS
    closing = speed + maximum(speed, setting(data.progress, rows.TOP_SPEED))
    return closing * setting(data.settings, layout.SUBSTEP_SECONDS)


def advance_along(data: Data, node: Index, direction: Vector, carried: Vector) -> Scalar:
    """How far, m, a node means to go beyond the common step and `carried`; 0 for a collider."""
    step = load_vector(data.motion, rows.MOTION_STEP, node) - carried
    step = step - common_step(data)
    advance = dot(step, direction) * setting(data.settings, layout.SUBSTEP_SECONDS)
    return where(node < data.mobile_count, advance, 0.0)


def hold_back(
    data: Data,
    applies: Mask,
    node: Index,
    direction: Vector,
    carried: Vector,
    advance: Scalar,
    allowed: Scalar,
) -> None:
    """Keep a cloth vertex from advancing further than `allowed`, m, along `direction`."""
    mobile = both(applies, node < data.mobile_count)
    over = both(mobile, advance > allowed)
    if anywhere(over):
        cut = where(over, 1.0 - allowed / maximum(advance, 1e-20), 0.0)
        raise_to(data.tallies, rows.TALLY_CUT, node, integer(cut * rows.UNITS + 0.499))
    # Another pair's cut must not leave it standing where a collider is about to be.
    in_the_way = -dot(carried, direction) * setting(data.settings, layout.SUBSTEP_SECONDS) > allowed
    follows = both(both(mobile, dot(carried, carried) > 0.0), either(over, in_the_way))
    if anywhere(follows):
        for axis in range(3):
            units = integer(where(follows, carried[axis], 0.0) * rows.UNITS)
            raise_to(data.tallies, rows.TALLY_CARRY_UP + axis, node, units)
            raise_to(data.tallies, rows.TALLY_CARRY_DOWN + axis, node, -units)


def collider_velocity(data: Data, pair: Index, weights: Vector) -> Vector:
    """At the pair's closest point. The ends of a long, turning edge would say little about it."""
    node0, node1, node2, node3 = pair_nodes(data, pair)
    is_edges = load_index(data.pair_keys, rows.KEY_IS_EDGES, pair) == 1
    second = -blend(
        vector(where(is_edges, 0.0, weights[0]), weights[1], weights[2]),
        load_vector(data.current, layout.VELOCITY, node1),
        load_vector(data.current, layout.VELOCITY, node2),
        load_vector(data.current, layout.VELOCITY, node3),
    )
    return where(
        node0 < data.mobile_count, second, load_vector(data.current, layout.VELOCITY, node0)
    )


@stage(
    reads="counters current motion pair_keys pairs progress settings",
    writes="pairs tallies",
    fuses=False,
)
def guard_pairs(pair: Index, data: Data) -> None:
    """Stage: share out a pair's gap between its sides, and hold back what exceeds its share."""
    travel = longest_travel(data)
    clearance = load(data.pairs, rows.PAIR_CLEARANCE, pair)
    floor = FLOOR * load(data.pairs, rows.PAIR_REACH, pair) + 1e-6
    # A pair that starts inside a solid is left free to get out.
    at_risk = both(clearance > 0.0, USABLE * (clearance - floor) < travel)
    store(data.pairs, rows.PAIR_CLEARANCE, pair, clearance - travel)
    if anywhere(at_risk):
        node0, node1, node2, node3 = pair_nodes(data, pair)
        kind = load_index(data.pair_keys, rows.KEY_IS_EDGES, pair)
        is_edges = kind == 1
        first, second, third = spans(data.current, layout.POSITION, node0, node1, node2, node3)
        weights = closest_weights(kind, first, second, third)
        apart = blend(weights, first, second, third)
        normal = apart * inverse_root(dot(apart, apart) + 1e-30)
        low, high = side_heights(is_edges, normal, first, second, third)
        spare = low - high - load(data.pairs, rows.PAIR_RADIUS, pair) - floor
        room = USABLE * maximum(spare, 0.0)
        # A node already within the floor may not advance at all. If it could come level with its
        # side's front, rounding in the normal would wear the gap away.
        deficit = minimum(spare, 0.0)

        carried = vector(0.0, 0.0, 0.0)
        has_collider = either(node0 >= data.mobile_count, node3 >= data.mobile_count)
        if anywhere(has_collider):
            # A turning collider does wear the gap away, so the cloth also wins it back.
            away = where(node0 < data.mobile_count, -REGAIN, REGAIN) * deficit
            moving = collider_velocity(data, pair, weights) - common_step(data)
            moving = moving + normal * (away / setting(data.settings, layout.SUBSTEP_SECONDS))
            carried = where(has_collider, shortened(moving, LARGEST_KICK), carried)

        # How far each node stands behind the front of its side, and how far it means to advance.
        direction1 = normal * where(is_edges, -1.0, 1.0)
        behind0 = maximum(deficit - low, 0.0)
        behind1 = maximum(
            deficit + where(is_edges, dot(normal, first) - low, high - dot(normal, first)), 0.0
        )
        behind2 = maximum(deficit + high - dot(normal, second), 0.0)
        behind3 = maximum(deficit + high - dot(normal, third), 0.0)
        advance0 = advance_along(data, node0, -normal, carried)
        advance1 = advance_along(data, node1, direction1, carried)
        advance2 = advance_along(data, node2, normal, carried)
        advance3 = advance_along(data, node3, normal, carried)
        need_first = maximum(advance0 - behind0, where(is_edges, advance1 - behind1, 0.0))
        need_second = maximum(advance2 - behind2, advance3 - behind3)
        need_second = maximum(need_second, where(is_edges, 0.0, advance1 - behind1))

        # The sides share in proportion to their needs, and a collider has none.
        need_first = maximum(need_first, 0.0) + where(node0 < data.mobile_count, 1e-12, 0.0)
        need_second = maximum(need_second, 0.0) + where(node3 < data.mobile_count, 1e-12, 0.0)
        share_first = room * (need_first / (need_first + need_second + 1e-30))
        share_second = maximum(room - share_first, 0.0)
        share1 = where(is_edges, share_first, share_second)
        hold_back(data, at_risk, node0, -normal, carried, advance0, behind0 + share_first)
        hold_back(data, at_risk, node1, direction1, carried, advance1, behind1 + share1)
        hold_back(data, at_risk, node2, normal, carried, advance2, behind2 + share_second)
        hold_back(data, at_risk, node3, normal, carried, advance3, behind3 + share_second)


@stage(
    reads="counters current following inverse_mass motion settings tallies",
    writes="following tallies",
    fuses=False,
)
def finish_substep(vertex: Index, data: Data) -> None:
    """Stage: take what the guard left of the step, and clear the tallies."""
    step = load_vector(data.motion, rows.MOTION_STEP, vertex)
    velocity = load_vector(data.following, layout.VELOCITY, vertex)
    cut = minimum(real(load_index(data.tallies, rows.TALLY_CUT, vertex)) * (1.0 / rows.UNITS), 1.0)
    free = where(load(data.inverse_mass, 0, vertex) > 0.0, 1.0, 0.0)
    carried = tally_vector(data, rows.TALLY_CARRY_UP, vertex)
    carried = carried - tally_vector(data, rows.TALLY_CARRY_DOWN, vertex)
    safe = common_step(data) + carried * free
    move(data, vertex, step + (safe - step) * cut)
    store_vector(
        data.following, layout.VELOCITY, vertex, velocity + (safe - velocity) * (cut * free)
    )
    for row in range(rows.TALLY_ROWS):
        store_index(data.tallies, row, vertex, 0)


@stage(reads="current settings", writes="following", fuses=False)
def move_colliders(node: Index, data: Data) -> None:
    """Stage: colliders' nodes follow their script."""
    move(data, node, load_vector(data.current, layout.VELOCITY, node))
