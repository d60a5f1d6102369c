"""Free balls. Each is one node with a radius, and meets cloth and meshes through pairs."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.solids import locate, node_extent, surface_velocity
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    both,
    dot,
    inverse_root,
    load,
    load_vector,
    maximum,
    minimum,
    number,
    setting,
    shifted,
    store_vector,
    where,
)
from clothsim.physics.stages.integration import move
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

RESTITUTION = 0.55
SLOWEST_BOUNCE = 0.3  # m/s
PARTING_RATE = 20.0  # 1/s at which overlapping balls part


def rebound(gap: Scalar, approach: Scalar, seconds: Scalar) -> Scalar:
    """The change of speed, m/s, of an impact within this substep."""
    hits = both(approach > SLOWEST_BOUNCE, gap < approach * seconds)
    return where(hits, (1.0 + RESTITUTION) * approach, 0.0)


@stage(reads="current inverse_mass nodes progress settings solids", writes="following", fuses=False)
def advance_balls(node: Index, data: Data) -> None:
    """Stage: fall and bounce. The solids then see to resting and friction."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    position = load_vector(data.current, layout.POSITION, node)
    before = load_vector(data.current, layout.VELOCITY, node)
    mobility = load(data.inverse_mass, 0, node)
    extent = node_extent(data, node)
    velocity = before + load_vector(data.settings, layout.GRAVITY, 0) * seconds
    for other in range(data.vertex_count, data.mobile_count):
        apart = position - load_vector(data.current, layout.POSITION, other)
        squared = dot(apart, apart) + 1e-20
        normal = apart * inverse_root(squared)
        gap = squared * inverse_root(squared) - extent - node_extent(data, other)
        approach = dot(load_vector(data.current, layout.VELOCITY, other) - before, normal)
        stop = maximum(approach - maximum(gap / seconds, gap * PARTING_RATE), 0.0)
        # At most a half each way keeps a ball between two others from ringing.
        change = maximum(rebound(gap, approach, seconds), minimum(0.5 * stop, SLOWEST_BOUNCE))
        share = mobility / (mobility + load(data.inverse_mass, 0, other))
        velocity = velocity + normal * where(number(node) == other, 0.0, change * share)
    for solid in range(data.solid_count):
        distance, outward, local = locate(data, solid, position)
        closing = dot(surface_velocity(data, solid, local) - velocity, outward)
        velocity = velocity + outward * rebound(distance - extent, closing, seconds)
    # A ball that falls for ever would make every search for contacts allow for its speed.
    flown = position - load_vector(data.nodes, rows.NODE_REST, node)
    farthest = setting(data.settings, layout.BALL_RANGE)
    move(data, node, velocity * where(dot(flown, flown) < farthest * farthest, 1.0, 0.0))


@stage(reads="current", writes="ball_places", fuses=False)
def report_balls(ball: Index, data: Data) -> None:
    """Stage, once a frame: copy the balls' places to a table that is quick to read."""
    place = load_vector(data.current, layout.POSITION, shifted(ball, data.vertex_count))
    store_vector(data.ball_places, 0, ball, place)
