"""The `shell` model: the membrane and bending forces of one triangle. See docs/physics.md."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.air import air_force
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
    shifted,
    store_vector,
    where,
)
from clothsim.physics.stages.layout import Data

HALF_TURN = 3.141592653589793


def arctangent(y: Scalar, x: Scalar) -> Scalar:
    """atan2 to float32's last bit, without the C library's branches or Vulkan's slack."""
    run = maximum(x, -x)
    rise = maximum(y, -y)
    ratio = minimum(run, rise) / (maximum(run, rise) + 1e-37)
    second = ratio * ratio
    fourth = second * second
    # A least-squares fit on [0, 1].
    low = (0.1999420057 * second - 0.3333317195) + (0.1067880454 * second - 0.1421441282) * fourth
    high = (0.0435167322 * second - 0.0757871949) + (0.002965516 * second - 0.0165510791) * fourth
    angle = ratio + ratio * second * (low + high * (fourth * fourth))
    angle = where(rise > run, 0.5 * HALF_TURN - angle, angle)
    angle = where(x < 0.0, HALF_TURN - angle, angle)
    return where(y < 0.0, -angle, angle)


def membrane_forces(
    data: Data,
    triangle: Index,
    normal: Vector,
    edge1: Vector,
    edge2: Vector,
    rate1: Vector,
    rate2: Vector,
) -> tuple[Vector, Vector]:
    """The forces, N, on corners 1 and 2, from the edges that reach them and their rates."""
    warp1 = load(data.triangle_shapes, layout.SHAPE_WARP, triangle)
    warp2 = load(data.triangle_shapes, layout.SHAPE_WARP + 1, triangle)
    weft1 = load(data.triangle_shapes, layout.SHAPE_WEFT, triangle)
    weft2 = load(data.triangle_shapes, layout.SHAPE_WEFT + 1, triangle)
    warp = edge1 * warp1 + edge2 * warp2
    weft = edge1 * weft1 + edge2 * weft2
    warp_rate = rate1 * warp1 + rate2 * warp2
    weft_rate = rate1 * weft1 + rate2 * weft2

    # Polar decomposition in closed form. Strain measured in the rotated frame keeps the stiffness
    # bounded at any stretch, which an explicit integrator needs.
    along = warp + cross(weft, normal)
    across = weft + cross(normal, warp)
    inverse_trace = inverse_root(0.5 * (dot(along, along) + dot(across, across)) + 1e-12)
    along = along * inverse_trace
    across = across * inverse_trace
    warp_stretch = dot(along, warp)
    weft_stretch = dot(across, weft)
    shear = dot(along, weft)

    # Taking out the frame's own turning is what leaves rigid motion undamped.
    turning = (dot(across, warp_rate) - dot(along, weft_rate)) * inverse_trace
    lag = load(data.triangle_materials, layout.MATERIAL_STRETCH_DAMPING, triangle)
    warp_stress = load(data.triangle_materials, layout.MATERIAL_WARP, triangle) * (
        warp_stretch - 1.0 + lag * (dot(along, warp_rate) + turning * shear)
    )
    weft_stress = load(data.triangle_materials, layout.MATERIAL_WEFT, triangle) * (
        weft_stretch - 1.0 + lag * (dot(across, weft_rate) - turning * shear)
    )
    shear_stress = (2.0 * load(data.triangle_materials, layout.MATERIAL_SHEAR, triangle)) * (
        shear + lag * (dot(along, weft_rate) + turning * weft_stretch)
    )
    twist = inverse_trace * (
        (warp_stress - weft_stress) * shear + shear_stress * (weft_stretch - warp_stretch)
    )
    warp_pull = along * warp_stress + across * (shear_stress + twist)
    weft_pull = across * weft_stress + along * (shear_stress - twist)
    return -(warp_pull * warp1 + weft_pull * weft1), -(warp_pull * warp2 + weft_pull * weft2)


def hinge(
    data: Data,
    triangle: Index,
    corner: Index,
    normal: Vector,
    start: Vector,
    start_rate: Vector,
    edge: Vector,
    edge_rate: Vector,
    near: Vector,
    near_rate: Vector,
) -> tuple[Scalar, Vector, Vector, Vector]:
    """The fold along the edge opposite `corner`, with vectors measured from the edge's `start`.

    Returns the angle from rest with its damping term, rad, and the angle's gradient at the corner,
    at the vertex beyond the edge and at the edge's end, 1/m.
    """
    beyond = load_index(data.corners, 3 + corner, triangle)
    far = load_vector(data.current, layout.POSITION, beyond) - start
    far_rate = load_vector(data.current, layout.VELOCITY, beyond) - start_rate
    far_normal = cross(far, edge)
    squared_length = dot(edge, edge) + 1e-30
    inverse_length = inverse_root(squared_length)
    length = squared_length * inverse_length

    angle = arctangent(-length * dot(normal, far), dot(normal, far_normal))
    angle = angle - load(data.triangle_shapes, layout.SHAPE_ANGLES + corner, triangle)
    angle = where(angle > HALF_TURN, angle - 2.0 * HALF_TURN, angle)
    angle = where(angle < -HALF_TURN, angle + 2.0 * HALF_TURN, angle)

    # A collapsing triangle has no normal to speak of, so its hinges fade out.
    near_size = dot(normal, normal) + 1e-36
    far_size = dot(far_normal, far_normal) + 1e-36
    smaller = minimum(near_size, far_size)
    floor = load(data.triangle_shapes, layout.SHAPE_FLOORS + corner, triangle)
    lever = -length * (smaller / maximum(smaller, floor))
    near_gradient = normal * (lever / near_size)
    far_gradient = far_normal * (lever / far_size)
    projector = edge * (-inverse_length * inverse_length)
    end_gradient = near_gradient * dot(near, projector) + far_gradient * dot(far, projector)

    rate = (
        dot(near_gradient, near_rate) + dot(far_gradient, far_rate) + dot(end_gradient, edge_rate)
    )
    lag = load(data.triangle_materials, layout.MATERIAL_BENDING_DAMPING, triangle)
    return angle + lag * rate, near_gradient, far_gradient, end_gradient


def hinge_moment(
    data: Data,
    triangle: Index,
    row: Index,
    own: Scalar,
    next_row: Index,
    next_angle: Scalar,
    last_row: Index,
    last_angle: Scalar,
) -> Scalar:
    """The restoring moment, N·m, of one hinge: a row of the bending matrix times the angles."""
    return -(
        load(data.triangle_materials, layout.MATERIAL_BENDING + row, triangle) * own
        + load(data.triangle_materials, layout.MATERIAL_BENDING + next_row, triangle) * next_angle
        + load(data.triangle_materials, layout.MATERIAL_BENDING + last_row, triangle) * last_angle
    )


def store_force(data: Data, triangle: Index, slot: Index, force: Vector) -> None:
    store_vector(data.triangle_forces, 0, shifted(triangle, slot * data.triangle_count), force)


def shell_forces(triangle: Index, data: Data) -> None:
    """Stage: a triangle's forces on its corners and on the three vertices beyond its edges."""
    corner0 = load_index(data.corners, 0, triangle)
    corner1 = load_index(data.corners, 1, triangle)
    corner2 = load_index(data.corners, 2, triangle)
    position0 = load_vector(data.current, layout.POSITION, corner0)
    position1 = load_vector(data.current, layout.POSITION, corner1)
    position2 = load_vector(data.current, layout.POSITION, corner2)
    velocity0 = load_vector(data.current, layout.VELOCITY, corner0)
    velocity1 = load_vector(data.current, layout.VELOCITY, corner1)
    velocity2 = load_vector(data.current, layout.VELOCITY, corner2)
    # Edge k lies opposite corner k and runs from corner k + 1 to corner k + 2.
    edge0 = position2 - position1
    edge1 = position0 - position2
    edge2 = position1 - position0
    rate0 = velocity2 - velocity1
    rate1 = velocity0 - velocity2
    rate2 = velocity1 - velocity0
    normal = cross(edge1, edge2)
    unit_normal = normal * inverse_root(dot(normal, normal) + 1e-36)

    angle0, near0, far0, end0 = hinge(
        data, triangle, 0, normal, position1, velocity1, edge0, rate0, -edge2, -rate2
    )
    angle1, near1, far1, end1 = hinge(
        data, triangle, 1, normal, position2, velocity2, edge1, rate1, -edge0, -rate0
    )
    angle2, near2, far2, end2 = hinge(
        data, triangle, 2, normal, position0, velocity0, edge2, rate2, -edge1, -rate1
    )
    moment0 = hinge_moment(data, triangle, 0, angle0, 5, angle1, 4, angle2)
    moment1 = hinge_moment(data, triangle, 1, angle1, 3, angle2, 5, angle0)
    moment2 = hinge_moment(data, triangle, 2, angle2, 4, angle0, 3, angle1)

    pull1, pull2 = membrane_forces(data, triangle, unit_normal, edge2, -edge1, rate2, -rate1)
    force1 = pull1 + near1 * moment1 + end2 * moment2 - (near0 + far0 + end0) * moment0
    force2 = pull2 + near2 * moment2 + end0 * moment0 - (near1 + far1 + end1) * moment1
    force3 = far0 * moment0
    force4 = far1 * moment1
    force5 = far2 * moment2
    air = air_force(data, triangle, unit_normal, (velocity0 + velocity1 + velocity2) * (1.0 / 3.0))
    store_force(data, triangle, 0, air - (force1 + force2 + force3 + force4 + force5))
    store_force(data, triangle, 1, air + force1)
    store_force(data, triangle, 2, air + force2)
    store_force(data, triangle, 3, force3)
    store_force(data, triangle, 4, force4)
    store_force(data, triangle, 5, force5)
