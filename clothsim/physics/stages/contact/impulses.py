"""Pairs push and rub: one Jacobi sweep a substep, started from the last substep's impulses.

The warm start is what makes friction hold. A resting pair's impulse grows until nothing slips,
where a sweep from zero would leave some of every substep's slip behind.
"""

from clothsim.physics.stages import layout
from clothsim.physics.stages.constraints import shortened
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.geometry import (
    blend,
    closest_weights,
    spans,
)
from clothsim.physics.stages.contact.schedule import expected_velocity, pair_nodes
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    add_to,
    anywhere,
    both,
    dot,
    either,
    integer,
    inverse_root,
    load,
    load_index,
    load_vector,
    magnitude,
    maximum,
    minimum,
    number,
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

RECOVERY = 0.05  # of a pair's overlap, a substep
RECOVERY_SPEED = 0.1  # m/s at most, so that cloth that starts too close does not spring apart
SOFT_ZONE = 0.02  # of the reach: within it a gap closes gently, so that rounding does not chatter
MOST_GIVE = 0.3  # of the reach, however heavy the load
GRAZING = 0.2  # of a step: an overlap that a pair which is only passing may have
LARGEST_KICK = 100.0  # m/s; more could overflow the tallies


def least_speed(data: Data, pair: Index, clearance: Scalar, give: Scalar) -> Scalar:
    """The lowest speed of separation, m/s, for a pair whose load would squeeze it by `give` m."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    reach = load(data.pairs, rows.PAIR_REACH, pair)
    gap = clearance - reach
    # Under a heavy load the pair stiffens, and recovers more slowly, as it must to stay stable.
    softness = MOST_GIVE * reach / (give + MOST_GIVE * reach + 1e-12)
    gentle = minimum(-RECOVERY * softness * (gap + give * softness) / seconds, RECOVERY_SPEED)
    return minimum(
        gentle, where(gap > SOFT_ZONE * reach, (SOFT_ZONE * reach - gap) / seconds, gentle)
    )


def add_load(data: Data, node: Index, weight: Scalar) -> None:
    if anywhere(both(node < data.mobile_count, weight != 0.0)):
        # Rounded up, as too small a load would let the sweep overshoot.
        add_to(data.tallies, rows.TALLY_LOAD, node, integer(magnitude(weight) * 4096.0 + 0.499))


@stage(
    reads="current following motion pair_keys pairs progress settings",
    writes="counters pairs tallies",
    fuses=False,
)
def measure_pairs(pair: Index, data: Data) -> None:
    """Stage: find a pair's closest points, and whether it needs an impulse."""
    # Only the guard needs the range of the steps, so it can grow stale while there is no pair.
    if anywhere(number(pair) == 0):
        for row in range(rows.STEP_LOW, rows.STEP_HIGH + 3):
            store_index(data.counters, row, 0, -rows.EVERYTHING)
    reach = load(data.pairs, rows.PAIR_REACH, pair)
    pushing = load(data.pairs, rows.PAIR_PUSH, pair) > 0.0
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    closing = (2.0 * setting(data.progress, rows.TOP_SPEED) + 0.2) * seconds
    bound = load(data.pairs, rows.PAIR_CLEARANCE, pair)
    awake = either(pushing, bound < reach + closing)
    store(data.pairs, rows.PAIR_ACTIVE, pair, 0.0)
    if anywhere(awake):
        node0, node1, node2, node3 = pair_nodes(data, pair)
        is_edges = load_index(data.pair_keys, rows.KEY_IS_EDGES, pair)
        first, second, third = spans(data.current, layout.POSITION, node0, node1, node2, node3)
        weights = closest_weights(is_edges, first, second, third)
        apart = blend(weights, first, second, third)
        base = expected_velocity(data, node0)
        rate1 = expected_velocity(data, node1) - base
        rate2 = expected_velocity(data, node2) - base
        rate3 = expected_velocity(data, node3) - base
        velocity = blend(weights, rate1, rate2, rate3)
        squared = dot(apart, apart) + 1e-30
        clearance = squared * inverse_root(squared) - load(data.pairs, rows.PAIR_RADIUS, pair)
        # Sides that start exactly together have no normal; they are held to the side they leave.
        normal = where(squared > 1e-15, apart, -velocity)
        normal = normal * inverse_root(dot(normal, normal) + 1e-20)
        store(data.pairs, rows.PAIR_CLEARANCE, pair, where(awake, clearance, bound))
        active = either(pushing, dot(normal, velocity) < least_speed(data, pair, clearance, 0.0))
        active = both(both(awake, active), reach > 0.0)
        fresh = both(active, load(data.pairs, rows.PAIR_PUSH, pair) == 0.0)
        if anywhere(fresh):
            # Sliding over a surface, the next edge seems to be in the way until the step is tried.
            ahead1 = first + rate1 * seconds
            ahead2 = second + rate2 * seconds
            ahead3 = third + rate3 * seconds
            ahead = blend(closest_weights(is_edges, ahead1, ahead2, ahead3), ahead1, ahead2, ahead3)
            distance = root(dot(ahead, ahead))
            grazing = minimum(GRAZING * seconds * root(dot(velocity, velocity)), SOFT_ZONE * reach)
            blocked = distance - load(data.pairs, rows.PAIR_RADIUS, pair) < reach - grazing
            active = both(
                active, either(pushing, either(blocked, dot(ahead, normal) < 0.5 * distance))
            )
        if anywhere(active):
            share = where(active, 1.0, 0.0)
            store(data.pairs, rows.PAIR_ACTIVE, pair, share)
            store_vector(data.pairs, rows.PAIR_NORMAL, pair, normal)
            store_vector(data.pairs, rows.PAIR_WEIGHTS, pair, weights)
            store_vector(data.pairs, rows.PAIR_VELOCITY, pair, velocity)
            add_load(data, node0, share * (weights[0] + weights[1] + weights[2]))
            add_load(data, node1, share * weights[0])
            add_load(data, node2, share * weights[1])
            add_load(data, node3, share * weights[2])


def shared_mobility(data: Data, node: Index, weight: Scalar) -> Scalar:
    """1/kg. A node's mass is split among its active pairs, so that they cannot overshoot."""
    crowding = real(load_index(data.tallies, rows.TALLY_LOAD, node)) * (1.0 / 4096.0)
    return magnitude(weight) * crowding * load(data.inverse_mass, 0, node)


def kick(data: Data, node: Index, weight: Scalar, impulse: Vector) -> None:
    mobility = weight * load(data.inverse_mass, 0, node)
    if anywhere(mobility != 0.0):
        change = shortened(impulse * mobility, LARGEST_KICK) * rows.UNITS
        for axis in range(3):
            add_to(data.tallies, rows.TALLY_KICK + axis, node, integer(change[axis]))


@stage(reads="inverse_mass pair_keys pairs settings tallies", writes="pairs tallies", fuses=False)
def solve_pairs(pair: Index, data: Data) -> None:
    """Stage: update an active pair's impulses, and add them to its nodes."""
    active = load(data.pairs, rows.PAIR_ACTIVE, pair) > 0.0
    if anywhere(active):
        node0, node1, node2, node3 = pair_nodes(data, pair)
        weights = load_vector(data.pairs, rows.PAIR_WEIGHTS, pair)
        weight0 = -(weights[0] + weights[1] + weights[2])
        mobility = (
            shared_mobility(data, node0, weight0)
            + shared_mobility(data, node1, weights[0])
            + shared_mobility(data, node2, weights[1])
            + shared_mobility(data, node3, weights[2])
        )
        moves = both(active, mobility > 1e-9)
        mass = 1.0 / maximum(mobility, 1e-9)
        normal = load_vector(data.pairs, rows.PAIR_NORMAL, pair)
        velocity = load_vector(data.pairs, rows.PAIR_VELOCITY, pair)
        # Where a step is long beside the gap, as in a knot, the normal swings about. The last
        # impulse then says nothing about the next, and repeating it would feed the motion.
        clearance = load(data.pairs, rows.PAIR_CLEARANCE, pair)
        distance = clearance + load(data.pairs, rows.PAIR_RADIUS, pair)
        step = velocity * setting(data.settings, layout.SUBSTEP_SECONDS)
        squeezed = maximum(
            1.0 - 2.0 * clearance / (load(data.pairs, rows.PAIR_REACH, pair) + 1e-12), 0.0
        )
        swing = minimum(squeezed, 1.0) * dot(step, step)
        memory = distance * distance / (distance * distance + swing + 1e-30)
        push = load(data.pairs, rows.PAIR_PUSH, pair) * memory
        # A loaded pair gives like the stiffest spring that the substep carries. A rigid one would
        # make a stack of layers ring.
        give = push * mobility * setting(data.settings, layout.SUBSTEP_SECONDS)
        wanted = least_speed(data, pair, clearance, give)
        push = where(moves, maximum(push + mass * (wanted - dot(normal, velocity)), 0.0), 0.0)
        friction = load(data.pairs, rows.PAIR_FRICTION, pair) * setting(data.settings, layout.SEWN)
        rub = load_vector(data.pairs, rows.PAIR_RUB, pair) * memory - velocity * mass
        rub = shortened(rub - normal * dot(normal, rub), push * friction)
        store(data.pairs, rows.PAIR_PUSH, pair, push)
        store_vector(data.pairs, rows.PAIR_RUB, pair, rub)
        impulse = normal * push + rub
        kick(data, node0, weight0, impulse)
        kick(data, node1, weights[0], impulse)
        kick(data, node2, weights[1], impulse)
        kick(data, node3, weights[2], impulse)


@stage(reads="pairs", writes="counters", fuses=False)
def count_contacts(item: Index, data: Data) -> None:
    """Stage, once a frame: count the pairs that push."""
    pushing = load(data.pairs, rows.PAIR_PUSH, item) > 0.0
    if anywhere(pushing):
        add_to(data.counters, rows.CONTACT_COUNT, 0, where(pushing, 1, 0))
