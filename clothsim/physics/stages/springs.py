"""The `springs` model: forces gathered from a grid stencil or from any network."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Scalar,
    Vector,
    both,
    dot,
    inverse_root,
    load,
    load_index,
    load_vector,
    number,
    setting,
    shifted,
    where,
)
from clothsim.physics.stages.layout import Data


def spring_force(
    span: Vector, span_rate: Vector, rest: Scalar, stiffness: Scalar, damping: Scalar
) -> Vector:
    """The pull, N, on the end from which `span` points. It is zero where the ends coincide."""
    squared = dot(span, span)
    inverse = inverse_root(squared + 1e-30)
    tension = stiffness * (squared * inverse - rest) + damping * dot(span, span_rate) * inverse
    return span * (tension * inverse)


def entry_force(data: Data, entry: Index, position: Vector, velocity: Vector) -> Vector:
    other = load_index(data.spring_ends, 0, entry)
    return spring_force(
        load_vector(data.current, layout.POSITION, other) - position,
        load_vector(data.current, layout.VELOCITY, other) - velocity,
        load(data.springs, layout.SPRING_REST, entry),
        load(data.springs, layout.SPRING_STIFFNESS, entry),
        load(data.springs, layout.SPRING_DAMPING, entry),
    )


def network_force(data: Data, vertex: Index) -> Vector:
    """The sum of a vertex's first GATHER_WIDTH springs, N."""
    position = load_vector(data.current, layout.POSITION, vertex)
    velocity = load_vector(data.current, layout.VELOCITY, vertex)
    force = entry_force(data, vertex, position, velocity)
    for slot in range(1, layout.GATHER_WIDTH):
        entry = shifted(vertex, slot * data.vertex_count)
        force = force + entry_force(data, entry, position, velocity)
    return force


def neighbour_force(data: Data, vertex: Index, offset: Index, rest: Scalar, exists: Mask) -> Vector:
    # Loading whether or not the neighbour exists keeps the loads contiguous.
    other = shifted(vertex, offset)
    return spring_force(
        load_vector(data.current, layout.POSITION, other)
        - load_vector(data.current, layout.POSITION, vertex),
        load_vector(data.current, layout.VELOCITY, other)
        - load_vector(data.current, layout.VELOCITY, vertex),
        rest,
        where(exists, setting(data.settings, layout.GRID_STIFFNESS), 0.0),
        where(exists, setting(data.settings, layout.GRID_DAMPING), 0.0),
    )


def stencil_force(data: Data, vertex: Index) -> Vector:
    """The sum of a grid vertex's twelve springs, N, with no table of neighbours to read."""
    columns = data.columns
    index = number(vertex)
    left = index % columns
    right = columns - 1 - left
    above = index >= columns
    below = index < data.vertex_count - columns
    across = setting(data.settings, layout.GRID_ACROSS)
    down = setting(data.settings, layout.GRID_DOWN)
    diagonal = setting(data.settings, layout.GRID_DIAGONAL)
    return (
        neighbour_force(data, vertex, -2 * columns, 2.0 * down, index >= 2 * columns)
        + neighbour_force(data, vertex, -columns - 1, diagonal, both(above, left > 0))
        + neighbour_force(data, vertex, -columns, down, above)
        + neighbour_force(data, vertex, -columns + 1, diagonal, both(above, right > 0))
        + neighbour_force(data, vertex, -2, 2.0 * across, left > 1)
        + neighbour_force(data, vertex, -1, across, left > 0)
        + neighbour_force(data, vertex, 1, across, right > 0)
        + neighbour_force(data, vertex, 2, 2.0 * across, right > 1)
        + neighbour_force(data, vertex, columns - 1, diagonal, both(below, left > 0))
        + neighbour_force(data, vertex, columns, down, below)
        + neighbour_force(data, vertex, columns + 1, diagonal, both(below, right > 0))
        + neighbour_force(
            data, vertex, 2 * columns, 2.0 * down, index < data.vertex_count - 2 * columns
        )
    )
