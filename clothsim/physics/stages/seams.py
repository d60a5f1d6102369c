"""Thread draws each group of sewn vertices to its centre of mass, and then keeps it there."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.constraints import allowed_share, revise
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    cross,
    dot,
    inverse_root,
    load,
    load_index,
    load_vector,
    maximum,
    minimum,
    most,
    root,
    setting,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data
from clothsim.physics.stages.shell import arctangent

CLOSING = 0.2  # of the gap, a substep
CLOSED = 0.001  # m from the centre, within which a stitch carries any load
# Contact acts after the thread, and a body would wedge a tight seam open. So the thread allows for
# this share of contact's last push. With all of it, whatever it caught would be crushed;
FORESIGHT = 0.9
EMPTY = 0.002  # but a stitch this near its centre, m, has caught nothing, and does allow for all.
MOST_URGENCY = 1.5  # m/s
LEAD_SPEED = 0.5  # m/s at most, round a body
LEAST_LEAD = 1.0  # of the resistance, so that a seam slips off what it is closing on
SPREADING = 0.005  # of a thread's strength: it keeps a panel from crumpling on its way in
FOLD_GAP = 0.25  # of an edge's length; a seam that is open wider does not bend


def member_of(data: Data, group: Index, rank: Index) -> Index:
    """A rank past the group's size gives its last member again."""
    count = load_index(data.seam_groups, 1, group)
    return load_index(data.seam_groups, 0, group) + where(rank < count, rank, count - 1)


def contact_push(data: Data, member: Index) -> Vector:
    """The change of velocity, m/s, that contact is expected to make in this substep."""
    warm = load_vector(data.motion, rows.MOTION_WARM, load_index(data.seam_members, 0, member))
    return warm * setting(data.settings, layout.SUBSTEP_SECONDS)


def member_offset(data: Data, member: Index, origin: Vector) -> Vector:
    vertex = load_index(data.seam_members, 0, member)
    return load_vector(data.current, layout.POSITION, vertex) - origin


def foreseen_velocity(data: Data, member: Index, foresight: Scalar) -> Vector:
    vertex = load_index(data.seam_members, 0, member)
    velocity = load_vector(data.following, layout.VELOCITY, vertex)
    return velocity + contact_push(data, member) * foresight


def closing_speed(data: Data, member: Index, distance: Scalar) -> Scalar:
    """m/s. Whatever holds a member back meets a force that grows as the member falls behind."""
    lateness = maximum(distance - load(data.seam_values, layout.SEAM_DUE, member), 0.0)
    urgency = minimum(load(data.seam_values, layout.SEAM_URGENCY, member) * lateness, MOST_URGENCY)
    return load(data.seam_values, layout.SEAM_SPEED, member) + urgency


def held(data: Data, member: Index, common: Vector) -> Vector:
    """The change of its group's velocity, m/s, that keeps a seam from sliding along itself."""
    hold = load_vector(data.seam_values, layout.SEAM_HOLD, member)
    way = hold * inverse_root(dot(hold, hold) + 1e-30)
    strength = dot(hold, way) * load(data.seam_values, layout.SEAM_STRENGTH, member)
    limit = strength * setting(data.settings, layout.SUBSTEP_SECONDS)
    return way * maximum(minimum(-dot(common, way), limit), -limit)


def led(data: Data, member: Index, common: Vector, blocked: Scalar, widest: Scalar) -> Vector:
    """The change of its group's velocity, m/s, that takes a thread round the body."""
    lead = load_vector(data.seam_values, layout.SEAM_LEAD, member)
    way = lead * inverse_root(dot(lead, lead) + 1e-30)
    speed = dot(common, way)
    strength = load(data.seam_values, layout.SEAM_STRENGTH, member)
    spreading = SPREADING * strength * setting(data.settings, layout.SUBSTEP_SECONDS)
    change = maximum(minimum(-speed, spreading), 0.0)
    leverage = maximum(dot(lead, way), LEAST_LEAD / (widest + CLOSED))
    return way * maximum(change, minimum(leverage * blocked, LEAD_SPEED - speed))


@stage(
    reads="current following inverse_mass motion seam_groups seam_members seam_values settings",
    writes="following",
)
def pull_seams(group: Index, data: Data) -> None:
    """One rate and one share serve a whole group, so that it keeps its momentum.

    The exception is a thread that is led round a body. The harder the body resists it, the more it
    pulls outwards, as it would if it lay on the body. Its seam cannot slide along itself.
    """
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    count = load_index(data.seam_groups, 1, group)
    first = load_index(data.seam_groups, 0, group)
    origin = load_vector(data.current, layout.POSITION, load_index(data.seam_members, 0, first))
    centre = vector(0.0, 0.0, 0.0)
    common = vector(0.0, 0.0, 0.0)
    pushed = vector(0.0, 0.0, 0.0)
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        weight = where(rank < count, load(data.seam_values, layout.SEAM_SHARE, member), 0.0)
        centre = centre + member_offset(data, member, origin) * weight
        common = common + foreseen_velocity(data, member, 0.0) * weight
        pushed = pushed + contact_push(data, member) * weight
    rate = CLOSING / seconds
    widest = 0.0 * centre[0]
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        miss = centre - member_offset(data, member, origin)
        distance = root(dot(miss, miss))
        widest = maximum(widest, distance)
        rate = minimum(rate, closing_speed(data, member, distance) / (distance + 1e-15))
    foresight = where(widest < EMPTY, 1.0, FORESIGHT)
    common = common + pushed * foresight
    common = common + held(data, first, common)
    share = 1.0 + 0.0 * rate
    blocked = 0.0 * rate  # m²/s: the speed that contact takes away, times the distance to go
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        miss = centre - member_offset(data, member, origin)
        change = common + miss * rate - foreseen_velocity(data, member, foresight)
        limit = load(data.seam_values, layout.SEAM_STRENGTH, member) * seconds
        share = minimum(share, where(widest < CLOSED, 1.0, allowed_share(change, limit)))
        weight = where(rank < count, load(data.seam_values, layout.SEAM_SHARE, member), 0.0)
        blocked = blocked + weight * maximum(-dot(contact_push(data, member), miss), 0.0)
    common = common + led(data, first, common, FORESIGHT * blocked, widest)
    for rank in range(most(count)):
        member = member_of(data, group, rank)
        miss = centre - member_offset(data, member, origin)
        change = common + miss * rate - foreseen_velocity(data, member, foresight)
        change = change * where(rank < count, share, 0.0)
        vertex = load_index(data.seam_members, 0, member)
        revise(data, vertex, load_vector(data.following, layout.VELOCITY, vertex) + change)


def fold_span(data: Data, row: Index, corner: Index, fold: Index) -> Vector:
    """The position or velocity of one of a fold's vertices, relative to the start of its edge."""
    start = load_vector(data.current, row, load_index(data.folds, layout.FOLD_START, fold))
    return load_vector(data.current, row, load_index(data.folds, corner, fold)) - start


def wing(data: Data, corner: Index, fold: Index, edge: Vector) -> tuple[Vector, Scalar]:
    """The angle's gradient at a triangle's tip, 1/m, up to its sign; and the foot of that tip."""
    tip = fold_span(data, layout.POSITION, corner, fold)
    normal = cross(edge, tip)
    size = maximum(dot(normal, normal), load(data.fold_values, layout.FOLD_FLOOR, fold))
    squared = dot(edge, edge) + 1e-30
    return normal * (root(squared) / size), dot(tip, edge) / squared


def fold_force(data: Data, fold: Index) -> Vector:
    """N, on the one of its four vertices that this column is for."""
    edge = fold_span(data, layout.POSITION, layout.FOLD_END, fold)
    near, near_foot = wing(data, layout.FOLD_NEAR, fold, edge)
    far, far_foot = wing(data, layout.FOLD_FAR, fold, edge)
    far = -far
    sine = dot(cross(far, near), edge) * inverse_root(dot(edge, edge) + 1e-30)
    end = -(near * near_foot + far * far_foot)
    rate = dot(near, fold_span(data, layout.VELOCITY, layout.FOLD_NEAR, fold))
    rate = rate + dot(far, fold_span(data, layout.VELOCITY, layout.FOLD_FAR, fold))
    rate = rate + dot(end, fold_span(data, layout.VELOCITY, layout.FOLD_END, fold))
    moment = load(data.fold_values, layout.FOLD_STIFFNESS, fold) * arctangent(sine, dot(near, far))
    moment = moment + load(data.fold_values, layout.FOLD_DAMPING, fold) * rate
    gap = fold_span(data, layout.POSITION, layout.FOLD_TWIN, fold)
    moment = where(dot(gap, gap) < FOLD_GAP * FOLD_GAP * dot(edge, edge), moment, 0.0)
    role = load_index(data.folds, layout.FOLD_ROLE, fold)
    gradient = where(role == layout.FOLD_END, end, -(near + far + end))
    gradient = where(role == layout.FOLD_NEAR, near, where(role == layout.FOLD_FAR, far, gradient))
    return gradient * -moment


@stage(
    reads="current fold_lists fold_values folds following inverse_mass settings", writes="following"
)
def bend_seams(item: Index, data: Data) -> None:
    """A vertex on or beside a seam gathers the forces that would lay the seam flat."""
    vertex = load_index(data.fold_lists, 0, item)
    first = load_index(data.fold_lists, 1, item)
    count = load_index(data.fold_lists, 2, item)
    force = vector(0.0, 0.0, 0.0)
    for rank in range(most(count)):
        push = fold_force(data, first + where(rank < count, rank, 0))
        force = force + push * where(rank < count, 1.0, 0.0)
    mobility = load(data.inverse_mass, 0, vertex) * setting(data.settings, layout.SUBSTEP_SECONDS)
    revise(data, vertex, load_vector(data.following, layout.VELOCITY, vertex) + force * mobility)
