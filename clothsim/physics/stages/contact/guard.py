"""The guard: whatever the impulses achieved, no pair crosses.

Each pair has a plane between its two sides. A vertex whose step would reach that plane has the step
cut short. Cutting other steps cannot undo this, so one pass is enough.
"""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.geometry import blend, side_heights, spans
from clothsim.physics.stages.contact.impulses import closest_points, pair_nodes
from clothsim.physics.stages.contact.solids import STEP_UNITS, tally_vector
from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Scalar,
    Vector,
    anywhere,
    both,
    dot,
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
from clothsim.physics.stages.layout import Data

FLOOR = 0.02  # of the reach: the gap that is never given up
USABLE = 0.9  # of the rest of the gap, in one substep


def counter_vector(data: Data, row: Index) -> Vector:
    return vector(
        real(load_index(data.counters, row, 0)),
        real(load_index(data.counters, row + 1, 0)),
        real(load_index(data.counters, row + 2, 0)),
    ) * (1.0 / STEP_UNITS)


def sum_up_steps(item: Index, data: Data) -> None:
    """Stage, one item: what the steps have in common, and how far a pair can close."""
    low = -counter_vector(data, rows.STEP_LOW)
    high = counter_vector(data, rows.STEP_HIGH)
    # Steps are cut towards this. It is zero as soon as any cloth is at rest; in free flight it
    # lets layers move together however fast.
    store_vector(data.progress, rows.COMMON_STEP, item, lowest(highest(0.0 * low, low), high))
    largest = highest(-low, high)
    speed = root(dot(largest, largest)) + 1.0 / STEP_UNITS
    closing = speed + maximum(speed, setting(data.progress, rows.TOP_SPEED))
    store(
        data.progress, rows.TRAVEL, item, closing * setting(data.settings, layout.SUBSTEP_SECONDS)
    )
    for row in range(rows.STEP_LOW, rows.STEP_HIGH + 3):
        store_index(data.counters, row, item, -rows.EVERYTHING)


def advance_along(data: Data, node: Index, direction: Vector) -> Scalar:
    step = where(
        node < data.mobile_count,
        load_vector(data.motion, rows.MOTION_STEP, node),
        load_vector(data.current, layout.VELOCITY, node),
    )
    step = step - load_vector(data.progress, rows.COMMON_STEP, 0)
    return dot(step, direction) * setting(data.settings, layout.SUBSTEP_SECONDS)


def hold_back(
    data: Data, applies: Mask, node: Index, direction: Vector, advance: Scalar, allowed: Scalar
) -> None:
    """Keep a cloth vertex from advancing further than `allowed`, m, along `direction`."""
    over = both(both(applies, node < data.mobile_count), advance > allowed)
    if anywhere(over):
        cut = where(both(over, allowed >= 0.0), 1.0 - allowed / maximum(advance, 1e-20), 0.0)
        raise_to(data.tallies, rows.TALLY_CUT, node, integer(cut * rows.UNITS + 0.499))
        # Standing still is not enough where a moving collider is about to take the space.
        excess = where(both(over, allowed < 0.0), advance - allowed, 0.0)
        speed = minimum(excess / setting(data.settings, layout.SUBSTEP_SECONDS), 100.0)
        for axis in range(3):
            shove = integer(-direction[axis] * speed * rows.UNITS)
            raise_to(data.tallies, rows.TALLY_SHOVE_UP + axis, node, shove)
            raise_to(data.tallies, rows.TALLY_SHOVE_DOWN + axis, node, -shove)


def guard_pairs(pair: Index, data: Data) -> None:
    """Stage: share out a pair's gap between its sides, and hold back what exceeds its share."""
    travel = setting(data.progress, rows.TRAVEL)
    clearance = load(data.pairs, rows.PAIR_CLEARANCE, pair)
    floor = FLOOR * load(data.pairs, rows.PAIR_REACH, pair) + 1e-6
    # A pair that starts inside a solid is left free to get out.
    at_risk = both(clearance > 0.0, USABLE * (clearance - floor) < travel)
    store(data.pairs, rows.PAIR_CLEARANCE, pair, clearance - travel)
    if anywhere(at_risk):
        node0, node1, node2, node3 = pair_nodes(data, pair)
        is_edges = load_index(data.pair_keys, rows.KEY_IS_EDGES, pair) == 1
        first, second, third = spans(data.current, layout.POSITION, node0, node1, node2, node3)
        apart = blend(closest_points(data, pair, first, second, third), first, second, third)
        normal = apart * inverse_root(dot(apart, apart) + 1e-30)
        low, high = side_heights(is_edges, normal, first, second, third)
        spare = low - high - load(data.pairs, rows.PAIR_RADIUS, pair) - floor
        room = USABLE * maximum(spare, 0.0)
        # A node already within the floor may not advance at all. If it could come level with its
        # side's front, rounding in the normal would wear the gap away.
        deficit = minimum(spare, 0.0)

        # How far each node stands behind the front of its side, and how far it means to advance.
        direction1 = normal * where(is_edges, -1.0, 1.0)
        behind0 = -low
        behind1 = where(is_edges, dot(normal, first) - low, high - dot(normal, first))
        behind2 = high - dot(normal, second)
        behind3 = high - dot(normal, third)
        advance0 = advance_along(data, node0, -normal)
        advance1 = advance_along(data, node1, direction1)
        advance2 = advance_along(data, node2, normal)
        advance3 = advance_along(data, node3, normal)
        need_first = advance0 - behind0
        need_second = maximum(advance2 - behind2, advance3 - behind3)
        need_first = where(is_edges, maximum(need_first, advance1 - behind1), need_first)
        need_second = where(is_edges, need_second, maximum(need_second, advance1 - behind1))

        # Two cloths share in proportion to their needs; a collider takes all that it needs.
        total = maximum(need_first, 0.0) + maximum(need_second, 0.0) + 1e-20
        share_first = room * minimum(maximum(need_first, 0.0) / total, 1.0)
        share_first = where(node3 < data.mobile_count, share_first, room - need_second)
        share_first = where(node0 < data.mobile_count, share_first, need_first)
        share_second = room - share_first
        share1 = where(is_edges, share_first, share_second)
        hold_back(
            data, at_risk, node0, -normal, advance0, maximum(behind0 + deficit, 0.0) + share_first
        )
        hold_back(
            data, at_risk, node1, direction1, advance1, maximum(behind1 + deficit, 0.0) + share1
        )
        hold_back(
            data, at_risk, node2, normal, advance2, maximum(behind2 + deficit, 0.0) + share_second
        )
        hold_back(
            data, at_risk, node3, normal, advance3, maximum(behind3 + deficit, 0.0) + share_second
        )


def finish_substep(vertex: Index, data: Data) -> None:
    """Stage: take what the guard left of the step, and clear the tallies."""
    step = load_vector(data.motion, rows.MOTION_STEP, vertex)
    cut = minimum(real(load_index(data.tallies, rows.TALLY_CUT, vertex)) * (1.0 / rows.UNITS), 1.0)
    free = where(load(data.inverse_mass, 0, vertex) > 0.0, 1.0, 0.0)
    shove = tally_vector(data, rows.TALLY_SHOVE_UP, vertex) - tally_vector(
        data, rows.TALLY_SHOVE_DOWN, vertex
    )
    change = (load_vector(data.progress, rows.COMMON_STEP, 0) - step) * cut + shove * free
    velocity = load_vector(data.following, layout.VELOCITY, vertex)
    velocity = (
        velocity
        + ((load_vector(data.progress, rows.COMMON_STEP, 0) - velocity) * cut + shove) * free
    )
    move(data, vertex, step + change)
    store_vector(data.following, layout.VELOCITY, vertex, velocity)
    for row in range(rows.TALLY_ROWS):
        store_index(data.tallies, row, vertex, 0)


def move_colliders(node: Index, data: Data) -> None:
    """Stage: colliders' nodes follow their script."""
    move(data, node, load_vector(data.current, layout.VELOCITY, node))
