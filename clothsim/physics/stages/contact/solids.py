"""Each vertex takes its pairs' impulses, then meets the planes, spheres, capsules and boxes."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.constraints import shortened
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.geometry import blend, spans
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    add_to,
    anywhere,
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
    raise_counter,
    real,
    setting,
    store_vector,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

SLOP = 5e-6  # m either side of the resting distance that counts as touching; above float32's grain
PUSH_OUT = 0.5  # of the depth, a substep; a half lets two jaws agree on the middle
PUSH_OUT_SPEED = 2.0  # m/s at most
STEP_UNITS = 65536.0


def tally_vector(data: Data, row: Index, vertex: Index) -> Vector:
    return vector(
        real(load_index(data.tallies, row, vertex)),
        real(load_index(data.tallies, row + 1, vertex)),
        real(load_index(data.tallies, row + 2, vertex)),
    ) * (1.0 / rows.UNITS)


def nearest_face(below: Vector, above: Vector) -> tuple[Scalar, Vector]:
    """The depth under the nearest face of a box, and its normal, from the depth under each."""
    depths = lowest(below, above)
    depth = minimum(depths[0], minimum(depths[1], depths[2]))
    axis = where(depths[0] == depth, vector(1.0, 0.0, 0.0), vector(0.0, 0.0, 1.0))
    axis = where(depths[1] == depth, vector(0.0, 1.0, 0.0), axis)
    return depth, axis * where(dot(axis, above) == depth, 1.0, -1.0)


def locate(data: Data, solid: Index, position: Vector) -> tuple[Scalar, Vector, Vector]:
    """The signed distance to a solid, its normal there, and the point in the solid's frame."""
    marker = data.mobile_count + 4 * solid
    x, y, z = spans(data.current, layout.POSITION, marker, marker + 1, marker + 2, marker + 3)
    # Markers move in straight lines within a frame, so a turning solid's axes shrink a little.
    x = x * inverse_root(dot(x, x))
    y = y * inverse_root(dot(y, y))
    z = z * inverse_root(dot(z, z))
    offset = position - load_vector(data.current, layout.POSITION, marker)
    local = vector(dot(offset, x), dot(offset, y), dot(offset, z))
    low = load_vector(data.solids, rows.SOLID_LOW, solid)
    high = load_vector(data.solids, rows.SOLID_HIGH, solid)
    outside = local - lowest(highest(local, low), high)
    squared = dot(outside, outside)
    normal = outside * inverse_root(squared + 1e-36)
    distance = dot(outside, normal)
    if anywhere(squared == 0.0):
        depth, face = nearest_face(local - low, high - local)
        distance = where(squared == 0.0, -depth, distance)
        normal = where(squared == 0.0, face, normal)
    return distance - load(data.solids, rows.SOLID_RADIUS, solid), blend(normal, x, y, z), local


def surface_velocity(data: Data, solid: Index, local: Vector) -> Vector:
    marker = data.mobile_count + 4 * solid
    x, y, z = spans(data.current, layout.VELOCITY, marker, marker + 1, marker + 2, marker + 3)
    return load_vector(data.current, layout.VELOCITY, marker) + blend(local, x, y, z)


def node_extent(data: Data, node: Index) -> Scalar:
    """How far, m, a vertex or the centre of a ball stays from a solid."""
    return load(data.nodes, rows.NODE_SKIN, node) + load(data.nodes, rows.NODE_RADIUS, node)


@stage(
    reads="current following inverse_mass nodes settings solids tallies",
    writes="counters following motion",
)
def meet_solids(vertex: Index, data: Data) -> None:
    """Stage: exact Coulomb contact against each solid in turn."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    position = load_vector(data.current, layout.POSITION, vertex)
    before = load_vector(data.following, layout.VELOCITY, vertex)
    velocity = before + tally_vector(data, rows.TALLY_KICK, vertex)
    free = load(data.inverse_mass, 0, vertex) > 0.0
    push_out = 0.0 * position
    extent = node_extent(data, vertex)
    rate = 1.0 / seconds
    for solid in range(data.solid_count):
        distance, normal, local = locate(data, solid, position)
        gap = distance - extent
        relative = velocity - surface_velocity(data, solid, local)
        approach = -dot(relative, normal)
        stop = where(free, maximum(approach - maximum(gap - SLOP, 0.0) * rate, 0.0), 0.0)
        # Getting out moves the vertex without leaving it any speed, yet it grips like a squeeze.
        squeeze = where(
            free, minimum(PUSH_OUT * maximum(-gap - SLOP, 0.0) * rate, PUSH_OUT_SPEED), 0.0
        )
        if anywhere(stop + squeeze > 0.0):
            friction = load(data.solids, rows.SOLID_GRIP, solid) * load(
                data.nodes, rows.NODE_GRIP, vertex
            )
            friction = friction * setting(data.settings, layout.SEWN)
            slip = relative + normal * approach
            velocity = velocity + normal * stop - shortened(slip, friction * (stop + squeeze))
            push_out = push_out + normal * squeeze
    step = velocity + push_out
    store_vector(data.motion, rows.MOTION_WARM, vertex, velocity - before)
    store_vector(data.motion, rows.MOTION_STEP, vertex, step)
    store_vector(data.following, layout.VELOCITY, vertex, velocity)
    for axis in range(3):
        units = integer(minimum(maximum(step[axis], -3e4), 3e4) * STEP_UNITS)
        raise_counter(data.counters, rows.STEP_HIGH + axis, units)
        raise_counter(data.counters, rows.STEP_LOW + axis, -units)


@stage(reads="current nodes solids", writes="counters")
def count_touching(vertex: Index, data: Data) -> None:
    """Stage, once a frame: count the vertices that rest on each solid."""
    position = load_vector(data.current, layout.POSITION, vertex)
    for solid in range(data.solid_count):
        distance, _normal, _local = locate(data, solid, position)
        touching = distance < 1.02 * load(data.nodes, rows.NODE_SKIN, vertex)
        if anywhere(touching):
            add_to(data.counters, rows.CONTACT_COUNT, 0, where(touching, 1, 0))
