"""The faces of figures, and a tree of boxes over them that holds for a whole frame."""

from clothsim.model.scene import FRAME_SECONDS
from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    dot,
    highest,
    load_index,
    load_vector,
    lowest,
    store_vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data


def store_part(data: Data, face: Index, source: Index, row: Index, box_row: Index) -> None:
    first = load_vector(data.current, source, load_index(data.face_nodes, 0, face))
    second = load_vector(data.current, source, load_index(data.face_nodes, 1, face))
    third = load_vector(data.current, source, load_index(data.face_nodes, 2, face))
    store_vector(data.faces, row, face, first)
    store_vector(data.faces, row + 3, face, second)
    store_vector(data.faces, row + 6, face, third)
    low = lowest(first, lowest(second, third))
    high = highest(first, highest(second, third))
    store_vector(data.face_boxes, box_row + rows.BOX_LOW, face, low)
    store_vector(data.face_boxes, box_row + rows.BOX_HIGH, face, high)


@stage(reads="current face_nodes", writes="face_boxes faces")
def place_faces(face: Index, data: Data) -> None:
    """Stage, once a frame, after the colliders have been steered."""
    store_part(data, face, layout.POSITION, rows.FACE_POSITIONS, 0)
    store_part(data, face, layout.VELOCITY, rows.FACE_VELOCITIES, rows.BOX_VELOCITIES)


@stage(reads="face_boxes face_children", writes="face_boxes")
def bound_faces(box: Index, data: Data) -> None:
    """Stage, for one level of the tree at a time."""
    first = load_index(data.face_children, 0, box)
    last = load_index(data.face_children, 1, box)
    for part in range(2):
        row = part * rows.BOX_VELOCITIES
        low = load_vector(data.face_boxes, row + rows.BOX_LOW, first)
        high = load_vector(data.face_boxes, row + rows.BOX_HIGH, first)
        for branch in range(1, rows.BRANCHES):
            child = where(first + branch < last, first + branch, last)
            low = lowest(low, load_vector(data.face_boxes, row + rows.BOX_LOW, child))
            high = highest(high, load_vector(data.face_boxes, row + rows.BOX_HIGH, child))
        store_vector(data.face_boxes, row + rows.BOX_LOW, box, low)
        store_vector(data.face_boxes, row + rows.BOX_HIGH, box, high)


@stage(reads="current", writes="current")
def move_figures(node: Index, data: Data) -> None:
    """Stage, at the end of a frame. No substep looks at a figure's nodes."""
    travel = load_vector(data.current, layout.VELOCITY, node) * FRAME_SECONDS
    position = load_vector(data.current, layout.POSITION, node)
    store_vector(data.current, layout.POSITION, node, position + travel)


def box_side(data: Data, row: Index, box: Index, time: Scalar) -> Vector:
    velocity = load_vector(data.face_boxes, rows.BOX_VELOCITIES + row, box)
    return load_vector(data.face_boxes, row, box) + velocity * time


def squared_box_distance(data: Data, box: Index, point: Vector, time: Scalar) -> Scalar:
    """m², at `time` seconds into the frame."""
    low = box_side(data, rows.BOX_LOW, box, time)
    outside = point - lowest(highest(point, low), box_side(data, rows.BOX_HIGH, box, time))
    return dot(outside, outside)


def face_corner(data: Data, face: Index, corner: Index, point: Vector, time: Scalar) -> Vector:
    """From `point`, m, at `time` seconds into the frame."""
    start = load_vector(data.faces, rows.FACE_POSITIONS + 3 * corner, face) - point
    return start + load_vector(data.faces, rows.FACE_VELOCITIES + 3 * corner, face) * time
