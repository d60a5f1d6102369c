"""Finds the two planes through which each vertex meets the figures, several times a frame.

The first is from the nearest face, and the second from the nearest that points another way: the
other wall of a crease, or the other jaw of a pinch. A vertex that has sunk behind a face remembers
it, and so comes out on the side where it went in. Pinched cloth lies between the jaws, as in the
flypapering of Baraff, Witkin and Kass 2003, but it is free to slide.
"""

from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.figure_tree import face_corner, squared_box_distance
from clothsim.physics.stages.contact.geometry import blend, triangle_weights, unit, unit_clamp
from clothsim.physics.stages.contact.planes import plane_gap
from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Scalar,
    Vector,
    add_to,
    anywhere,
    both,
    cross,
    dot,
    earliest,
    either,
    integer,
    load,
    load_index,
    load_vector,
    magnitude,
    maximum,
    minimum,
    most,
    real,
    root,
    setting,
    store,
    store_index,
    store_vector,
    together,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

TRAVEL = 0.015  # m that a figure's fastest part moves from one look to the next
LEAST_LOOKS = 3.0  # a frame
DEEPEST = 0.08  # m behind a face, past which a vertex forgets it
SHALLOW = 0.004  # m behind a face, within which it passes from one face to the next
TIE = 0.02  # Of the faces at an edge, the one that it lies squarely over tells the side.

# Cosines.
ALIKE = 0.9  # between two planes, of which one is enough
REMEMBERED = 0.8  # between a face and the one that the vertex has sunk behind
SQUARE = 0.7  # between a face's normal and the way to the vertex
BEHIND = -0.2  # the same, below which the vertex is inside
OPPOSED = -0.3  # between the jaws of a pinch

FIRMNESS = 0.5  # of HEAVIEST_LOAD, that a figure can exert
PINCHING = 500.0  # m/s² that the jaw of a pinch can, if it alone yields
PINCH_ROOM = 6.0  # half-thicknesses to spare, below which cloth is pinched
DOMINANCE = 3.0  # the share of the yielding that a jaw is spared, for each unit of greater bulk

# What a walk through the tree looks for.
HELD = 0  # the surface that the vertex has sunk behind; it takes PLANES turns
NEAREST = rows.PLANES
OTHER = NEAREST + 1


def face_frame(data: Data, face: Index, point: Vector, time: Scalar) -> tuple[Vector, Vector]:
    """Its unit normal, and the vector, m, from its first corner to the point."""
    first = face_corner(data, face, 0, point, time)
    second = face_corner(data, face, 1, point, time)
    return unit(cross(second - first, face_corner(data, face, 2, point, time) - first)), -first


def face_point(data: Data, face: Index, point: Vector, time: Scalar) -> tuple[Vector, Vector]:
    """The barycentric coordinates of its nearest point, and the vector, m, from there."""
    first = face_corner(data, face, 0, point, time)
    second = face_corner(data, face, 1, point, time)
    third = face_corner(data, face, 2, point, time)
    weights = triangle_weights(first, second, third)
    return -weights, blend(weights, first, second, third)


def nearer_score(
    data: Data, turn: Index, face: Index, hit: Mask, point: Vector, time: Scalar, axis: Vector
) -> Scalar:
    """About the face's distance, m; or far more, if it is not of the kind that this turn wants."""
    normal, _offset = face_frame(data, face, point, time)
    cosine = dot(normal, axis)
    suits = both(hit, dot(normal, normal) > 0.5)
    if turn < NEAREST:
        suits = both(suits, cosine > REMEMBERED)
    if turn == OTHER:
        suits = both(suits, cosine < ALIKE)
    score = 1e9 + 0.0 * time
    if anywhere(suits):
        _weights, apart = face_point(data, face, point, time)
        distance = root(dot(apart, apart))
        height = dot(normal, apart)
        if turn == OTHER:
            # A face that the vertex is behind may be buried, or on the far side of the same limb.
            is_new = dot(apart, axis) < ALIKE * distance
            suits = both(suits, both(height > SQUARE * distance, is_new))
        score = where(suits, distance - TIE * magnitude(height), score)
    return score


def find_face(
    data: Data, turn: Index, point: Vector, time: Scalar, axis: Vector, reach: Scalar
) -> Index:
    """The nearest of the kind that this turn wants, or -1. The walk is that of `find_near`."""
    best = reach
    found = integer(0.0 * reach) - 1
    cursor = earliest(where(reach > 0.0, 0, data.face_count))
    level = 0 * cursor + data.face_top_level
    while anywhere(cursor < data.face_count):
        live = cursor < data.face_count
        box = earliest(load_index(data.face_levels, 0, level))
        box = where(live, box + (cursor >> (rows.BRANCH_BITS * level)), 0)
        squared = squared_box_distance(data, box, point, time)
        hit = both(live, squared * ((1.0 - TIE) * (1.0 - TIE)) < best * best)
        is_face = both(hit, level == 0)
        if anywhere(is_face):
            face = where(level == 0, box, 0)
            score = nearer_score(data, turn, face, is_face, point, time, axis)
            found = where(score < best, face, found)
            best = minimum(score, best)
        descend = both(together(hit), level > 0)
        cursor = where(descend, cursor, cursor + where(live, 1 << (rows.BRANCH_BITS * level), 0))
        aligned = (cursor & ((rows.BRANCHES << (rows.BRANCH_BITS * level)) - 1)) == 0
        ascend = both(aligned, level < data.face_top_level)
        level = where(descend, level - 1, where(ascend, level + 1, level))
    return found


def choose_faces(
    data: Data, vertex: Index, point: Vector, time: Scalar, reach: Scalar
) -> tuple[Index, Vector, Index, Vector]:
    """Each plane's face, or -1, and its normal. It updates the vertex's holds."""
    first = integer(0.0 * reach) - 1
    second = first
    first_hold = first
    second_hold = first
    first_normal = 0.0 * point
    second_normal = first_normal
    for turn in range(most(OTHER + 1)):
        axis = first_normal
        held = 0 * first - 1
        wanted = where(both(second < 0, (first + 1) * (OTHER - turn) == 0), reach, 0.0)
        if turn == OTHER:
            wanted = where(first < 0, 0.0, wanted)
        if turn < NEAREST:
            held = load_index(data.holds, turn, vertex)
            axis, offset = face_frame(data, where(held < 0, 0, held), point, time)
            depth = -dot(axis, offset)
            wanted = where(both(held >= 0, depth > 0.0), minimum(depth + reach, DEEPEST), 0.0)
        if anywhere(wanted > 0.0):
            face = find_face(data, turn, point, time, axis, wanted)
            normal, _offset = face_frame(data, where(face < 0, 0, face), point, time)
            _weights, apart = face_point(data, where(face < 0, 0, face), point, time)
            distance = root(dot(apart, apart))
            way = unit(apart) * where(dot(normal, apart) < BEHIND * distance, -1.0, 1.0)
            way = where(distance > 1e-5, way, normal)
            hold = face
            if turn < NEAREST:
                way = where(distance < SHALLOW, normal, axis)
                hold = where(distance < SHALLOW, face, held)
                is_under = dot(way, apart) < -SQUARE * distance
                face = where(both(is_under, dot(way, first_normal) < ALIKE), face, -1)
            is_second = both(face >= 0, first >= 0)
            second = where(is_second, face, second)
            second_hold = where(is_second, hold, second_hold)
            second_normal = where(is_second, way, second_normal)
            is_first = both(face >= 0, first < 0)
            first = where(is_first, face, first)
            first_hold = where(is_first, hold, first_hold)
            first_normal = where(is_first, way, first_normal)
    store_index(data.holds, 0, vertex, first_hold)
    store_index(data.holds, 1, vertex, second_hold)
    return first, first_normal, second, second_normal


def surface_at(
    data: Data, found: Index, normal: Vector, point: Vector, time: Scalar, skin: Scalar
) -> tuple[Scalar, Vector, Scalar, Scalar]:
    """The vertex's gap, m, and the velocity, m/s, the bulk and the √μ of the face under it."""
    face = where(found < 0, 0, found)
    weights, apart = face_point(data, face, point, time)
    padding = dot(weights, load_vector(data.face_traits, rows.TRAIT_PADDINGS, face))
    velocity = blend(
        weights,
        load_vector(data.faces, rows.FACE_VELOCITIES, face),
        load_vector(data.faces, rows.FACE_VELOCITIES + 3, face),
        load_vector(data.faces, rows.FACE_VELOCITIES + 6, face),
    )
    return (
        where(found < 0, 1e9, dot(normal, apart) - padding - skin),
        velocity,
        dot(weights, load_vector(data.face_traits, rows.TRAIT_BULKS, face)),
        load(data.nodes, rows.NODE_GRIP, load_index(data.face_nodes, 0, face)),
    )


def store_plane(
    data: Data,
    row: Index,
    vertex: Index,
    normal: Vector,
    offset: Scalar,
    rise: Scalar,
    velocity: Vector,
    grip: Scalar,
    yielding: Scalar,
) -> None:
    """`offset` is as it is now, and `yielding` the plane's share of a pinch."""
    strength = FIRMNESS * setting(data.settings, layout.HEAVIEST_LOAD)
    strength = minimum(strength, PINCHING / (yielding + 1e-9))
    strength = where(load(data.inverse_mass, 0, vertex) > 0.0, strength, 0.0)
    friction = grip * load(data.nodes, rows.NODE_GRIP, vertex) * setting(data.settings, layout.SEWN)
    earlier = rise * load(data.planes, rows.PLANE_CLOCK, vertex)
    store_vector(data.planes, row + rows.PLANE_NORMAL, vertex, normal)
    store(data.planes, row + rows.PLANE_OFFSET, vertex, offset - earlier)
    store(data.planes, row + rows.PLANE_RISE, vertex, rise)
    store_vector(data.planes, row + rows.PLANE_VELOCITY, vertex, velocity)
    store(data.planes, row + rows.PLANE_STRENGTH, vertex, strength)
    store(data.planes, row + rows.PLANE_GRIP, vertex, friction * (1.0 - yielding))
    store(data.planes, row + rows.PLANE_YIELDING, vertex, yielding)


def let_go(data: Data, vertex: Index) -> None:
    """Forget the faces that the vertex cannot have got behind."""
    position = load_vector(data.current, layout.POSITION, vertex)
    for plane in range(rows.PLANES):
        row = plane * rows.PLANE_ROWS
        has_sunk = plane_gap(data, row, vertex, position) < -load(
            data.nodes, rows.NODE_SKIN, vertex
        )
        stays = either(has_sunk, load(data.planes, row + rows.PLANE_YIELDING, vertex) > 0.0)
        held = load_index(data.holds, plane, vertex)
        store_index(data.holds, plane, vertex, where(stays, held, -1))


def look(data: Data, vertex: Index, time: Scalar, period: Scalar, shared: Vector) -> None:
    """Set the planes for the next `period` seconds. `shared`, m/s, is the figures' velocity."""
    point = load_vector(data.current, layout.POSITION, vertex)
    skin = load(data.nodes, rows.NODE_SKIN, vertex)
    own = load_vector(data.current, layout.VELOCITY, vertex) - shared
    reach = TRAVEL + root(dot(own, own)) * period + 2.0 * setting(data.settings, layout.SLACK)
    face0, normal0, face1, normal1 = choose_faces(
        data, vertex, point, time, maximum(reach + skin, 0.0)
    )
    gap0, velocity0, bulk0, grip0 = surface_at(data, face0, normal0, point, time, skin)
    gap1, velocity1, bulk1, grip1 = surface_at(data, face1, normal1, point, time, skin)
    rise0 = dot(normal0, velocity0)
    rise1 = dot(normal1, velocity1)
    # The jaws of a pinch give way until the cloth just fits, now and at the next look.
    room = gap0 + gap1
    later = room - (rise0 + rise1) * period
    is_pinched = both(dot(normal0, normal1) < OPPOSED, minimum(room, later) < PINCH_ROOM * skin)
    share = unit_clamp(0.5 + DOMINANCE * (bulk1 - bulk0))
    share0 = where(is_pinched, share, 0.0)
    share1 = where(is_pinched, 1.0 - share, 0.0)
    overlap = maximum(-room, 0.0)
    growth = (maximum(-later, 0.0) - overlap) / period
    offset0 = dot(normal0, point) - gap0 - share0 * overlap
    offset1 = dot(normal1, point) - gap1 - share1 * overlap
    rise0 = rise0 - share0 * growth
    rise1 = rise1 - share1 * growth
    store_plane(data, 0, vertex, normal0, offset0, rise0, velocity0, grip0, share0)
    store_plane(data, rows.PLANE_ROWS, vertex, normal1, offset1, rise1, velocity1, grip1, share1)


@stage(reads="holds", writes="holds planes")
def open_planes(vertex: Index, data: Data) -> None:
    """Stage, once a frame: start the clock, and keep the holds in case the frame is undone."""
    store(data.planes, rows.PLANE_CLOCK, vertex, 0.0)
    store(data.planes, rows.PLANE_DUE, vertex, 0.0)
    for plane in range(rows.PLANES):
        store_index(
            data.holds, rows.START_HOLDS + plane, vertex, load_index(data.holds, plane, vertex)
        )


@stage(
    reads="current face_boxes face_levels face_nodes face_traits faces holds inverse_mass "
    "nodes planes settings vertex_order",
    writes="holds planes",
)
def find_planes(item: Index, data: Data) -> None:
    """Stage, at the start of a frame and at each check. All vertices are due at the same ones."""
    vertex = load_index(data.vertex_order, 0, item)
    due = load(data.planes, rows.PLANE_DUE, vertex)
    time = load(data.planes, rows.PLANE_CLOCK, vertex)
    if anywhere(time >= due):
        whole = earliest(load_index(data.face_levels, 0, data.face_top_level + 1))
        low = load_vector(data.face_boxes, rows.BOX_VELOCITIES + rows.BOX_LOW, whole)
        high = load_vector(data.face_boxes, rows.BOX_VELOCITIES + rows.BOX_HIGH, whole)
        looks = 0.5 * root(dot(high - low, high - low)) * (FRAME_SECONDS / TRAVEL)
        period = FRAME_SECONDS / maximum(real(integer(minimum(looks, 1e3))), LEAST_LOOKS)
        period = maximum(period, setting(data.settings, layout.CHECK_SECONDS))
        store(data.planes, rows.PLANE_DUE, vertex, due + period)
        if anywhere(time > 0.0):
            let_go(data, vertex)
        look(data, vertex, time, period, 0.5 * (low + high))


@stage(reads="current holds nodes planes", writes="counters holds", fuses=False)
def close_planes(vertex: Index, data: Data) -> None:
    """Stage, once a frame: keep only the holds that matter, and count the vertices that touch."""
    let_go(data, vertex)
    gap = plane_gap(data, 0, vertex, load_vector(data.current, layout.POSITION, vertex))
    touching = gap < 0.02 * load(data.nodes, rows.NODE_SKIN, vertex)
    if anywhere(touching):
        add_to(data.counters, rows.CONTACT_COUNT, 0, where(touching, 1, 0))
