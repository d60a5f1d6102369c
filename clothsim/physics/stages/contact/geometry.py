"""Closest points, without branches. Every point is given relative to a pair's node 0."""

from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Scalar,
    Table,
    Vector,
    anywhere,
    both,
    cross,
    dot,
    inverse_root,
    load_vector,
    maximum,
    minimum,
    vector,
    where,
)


def unit_clamp(value: Scalar) -> Scalar:
    return minimum(maximum(value, 0.0), 1.0)


def nearest_on_segment(start: Vector, end: Vector) -> tuple[Scalar, Scalar]:
    """How far along the segment its point nearest the origin is, and the squared distance."""
    span = end - start
    share = unit_clamp(-dot(start, span) / (dot(span, span) + 1e-30))
    point = start + span * share
    return share, dot(point, point)


def triangle_weights(first: Vector, second: Vector, third: Vector) -> Vector:
    """Minus the barycentric coordinates of the triangle's point nearest the origin."""
    share0, distance0 = nearest_on_segment(first, second)
    share1, distance1 = nearest_on_segment(second, third)
    share2, distance2 = nearest_on_segment(third, first)
    on_edge = where(
        distance1 < distance0, vector(0.0, 1.0 - share1, share1), vector(1.0 - share0, share0, 0.0)
    )
    on_edge = where(
        distance2 < minimum(distance0, distance1), vector(share2, 0.0, 1.0 - share2), on_edge
    )
    normal = cross(second - first, third - first)
    size = dot(normal, normal)
    weight1 = dot(cross(third - first, first), normal) / (size + 1e-36)
    weight2 = dot(cross(first, second - first), normal) / (size + 1e-36)
    weight0 = 1.0 - weight1 - weight2
    inside = both(minimum(weight0, minimum(weight1, weight2)) > 0.0, size > 1e-30)
    return -where(inside, vector(weight0, weight1, weight2), on_edge)


def edge_weights(end: Vector, other_start: Vector, other_end: Vector) -> Vector:
    """The weights of the three points in the shortest vector from the other edge to this one."""
    other = other_end - other_start
    normal = cross(end, other)
    share = unit_clamp(dot(cross(other_start, other), normal) / (dot(normal, normal) + 1e-36))
    other_share = unit_clamp(dot(end * share - other_start, other) / (dot(other, other) + 1e-30))
    share = unit_clamp(dot(other_start + other * other_share, end) / (dot(end, end) + 1e-30))
    return vector(share, other_share - 1.0, -other_share)


def closest_weights(is_edges: Index, first: Vector, second: Vector, third: Vector) -> Vector:
    """The weights of nodes 1 to 3 in the shortest vector from the second side to the first."""
    weights = first
    if anywhere(is_edges == 1):
        weights = edge_weights(first, second, third)
    if anywhere(is_edges == 0):
        weights = where(is_edges == 1, weights, triangle_weights(first, second, third))
    return weights


def spans(
    table: Table, row: Index, node0: Index, node1: Index, node2: Index, node3: Index
) -> tuple[Vector, Vector, Vector]:
    """The vectors in `table` at nodes 1 to 3, less that at node 0."""
    origin = load_vector(table, row, node0)
    return (
        load_vector(table, row, node1) - origin,
        load_vector(table, row, node2) - origin,
        load_vector(table, row, node3) - origin,
    )


def blend(weights: Vector, first: Vector, second: Vector, third: Vector) -> Vector:
    return first * weights[0] + second * weights[1] + third * weights[2]


def side_heights(
    is_edges: Mask, normal: Vector, first: Vector, second: Vector, third: Vector
) -> tuple[Scalar, Scalar]:
    """Along `normal`, the lowest point of the pair's first side and the highest of its second."""
    height = dot(normal, first)
    others = maximum(dot(normal, second), dot(normal, third))
    return where(is_edges, minimum(height, 0.0), 0.0), where(
        is_edges, others, maximum(height, others)
    )


def unit(value: Vector) -> Vector:
    """Zero stays zero."""
    return value * inverse_root(dot(value, value) + 1e-36)


def plane_normal(is_edges: Mask, first: Vector, second: Vector, third: Vector) -> Vector:
    """The unit normal of the pair's triangle, or of its two edges. Its sign means nothing."""
    return unit(cross(where(is_edges, first, second - first), third - second))
