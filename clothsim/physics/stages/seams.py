"""Thread draws each group of sewn vertices to its centre of mass, and then keeps it there."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.constraints import allowed_share, revise
from clothsim.physics.stages.dialect import (
    Index,
    Vector,
    load,
    load_index,
    load_vector,
    minimum,
    most,
    setting,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

SEWING_SPEED = 0.4  # m/s at which the farthest member closes in
CLOSING = 0.2  # of the gap, a substep


def member_of(data: Data, group: Index, rank: Index) -> Index:
    """A rank past the group's size gives its last member again."""
    count = load_index(data.seam_groups, 1, group)
    return load_index(data.seam_groups, 0, group) + where(rank < count, rank, count - 1)


def member_state(data: Data, member: Index, origin: Vector) -> tuple[Vector, Vector]:
    vertex = load_index(data.seam_members, 0, member)
    offset = load_vector(data.current, layout.POSITION, vertex) - origin
    return offset, load_vector(data.following, layout.VELOCITY, vertex)


@stage(
    reads="current following inverse_mass seam_groups seam_members seam_values settings",
    writes="following",
)
def pull_seams(group: Index, data: Data) -> None:
    """One rate and one share serve a whole group, so that it keeps its momentum."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    count = load_index(data.seam_groups, 1, group)
    first = load_index(data.seam_members, 0, load_index(data.seam_groups, 0, group))
    origin = load_vector(data.current, layout.POSITION, first)
    centre = vector(0.0, 0.0, 0.0)
    common = vector(0.0, 0.0, 0.0)
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        offset, velocity = member_state(data, member, origin)
        weight = where(rank < count, load(data.seam_values, layout.SEAM_SHARE, member), 0.0)
        centre = centre + offset * weight
        common = common + velocity * weight
    rate = CLOSING / seconds
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        offset, velocity = member_state(data, member, origin)
        speed = load(data.seam_values, layout.SEAM_SPEED, member)
        speed = speed + (SEWING_SPEED - speed) * setting(data.settings, layout.SEWN)
        rate = rate * allowed_share((centre - offset) * rate, speed)
    share = 1.0 + 0.0 * rate
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        offset, velocity = member_state(data, member, origin)
        limit = load(data.seam_values, layout.SEAM_STRENGTH, member) * seconds
        share = minimum(share, allowed_share(common + (centre - offset) * rate - velocity, limit))
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        offset, velocity = member_state(data, member, origin)
        change = (common + (centre - offset) * rate - velocity) * where(rank < count, share, 0.0)
        revise(data, load_index(data.seam_members, 0, member), velocity + change)
