"""The narrow phase: which vertex-triangle and edge-edge pairs could touch by the next search."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.geometry import (
    blend,
    closest_weights,
    side_heights,
    spans,
)
from clothsim.physics.stages.contact.schedule import kept_slot, pair_nodes, slack_for
from clothsim.physics.stages.contact.tree import list_slot
from clothsim.physics.stages.dialect import (
    Index,
    IndexTable,
    Mask,
    Scalar,
    Vector,
    anywhere,
    both,
    claim,
    dot,
    either,
    inverse_root,
    load,
    load_index,
    load_vector,
    maximum,
    minimum,
    most,
    root,
    setting,
    store,
    store_index,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

# Parts of one cloth that are close at rest keep only this share of that distance, so that a
# thickness near the size of a cell does not puff the cloth up.
REST_SHARE = 0.5


def search_distance(data: Data, thickness: Scalar, strays: Scalar) -> Scalar:
    """A pair this far apart keeps half of SLACK clear even if its sides stray."""
    return maximum(thickness, strays) + 0.5 * setting(data.settings, layout.SLACK)


def drifts(
    data: Data, is_edges: Index, node0: Index, node1: Index, node2: Index, node3: Index
) -> tuple[Vector, Vector, Vector, Scalar]:
    """As `spans`; then how far, m, the two sides together may stray. Colliders never do."""
    drift0 = load_vector(data.motion, rows.MOTION_DRIFT, node0)
    drift1 = load_vector(data.motion, rows.MOTION_DRIFT, node1)
    drift2 = load_vector(data.motion, rows.MOTION_DRIFT, node2)
    drift3 = load_vector(data.motion, rows.MOTION_DRIFT, node3)
    first = dot(drift0, drift0)
    second = maximum(dot(drift2, drift2), dot(drift3, drift3))
    if is_edges == 1:
        first = maximum(first, dot(drift1, drift1))
    else:
        second = maximum(second, dot(drift1, drift1))
    strays = where(node0 < data.mobile_count, slack_for(data, first), 0.0)
    strays = strays + where(node3 < data.mobile_count, slack_for(data, second), 0.0)
    return drift1 - drift0, drift2 - drift0, drift3 - drift0, strays


def node_sum(data: Data, row: Index, one: Index, other: Index) -> Scalar:
    return load(data.nodes, row, one) + load(data.nodes, row, other)


def node_product(data: Data, row: Index, one: Index, other: Index) -> Scalar:
    return load(data.nodes, row, one) * load(data.nodes, row, other)


def any_of(
    table: IndexTable, row: Index, node0: Index, node1: Index, node2: Index, node3: Index
) -> Mask:
    first = load_index(table, row, node0) | load_index(table, row, node1)
    return (first | load_index(table, row, node2) | load_index(table, row, node3)) > 0


def is_loose(data: Data, node0: Index, node1: Index, node2: Index, node3: Index) -> Mask:
    """Cloth lets by a layer that waits to be put on, and a stitch that has caught a fold."""
    first = load_index(data.node_labels, rows.LABEL_LOOSE, node0)
    first = first | load_index(data.node_labels, rows.LABEL_LOOSE, node1)
    second = load_index(data.node_labels, rows.LABEL_LOOSE, node2)
    second = second | load_index(data.node_labels, rows.LABEL_LOOSE, node3)
    body = load_index(data.node_labels, rows.LABEL_BODY, node0)
    one_cloth = body == load_index(data.node_labels, rows.LABEL_BODY, node3)
    loose = (first | second) >= where(one_cloth, rows.LOOSE_IN_OWN_CLOTH, rows.LOOSE_IN_ANY_CLOTH)
    return both(loose, both(node0 < data.mobile_count, node3 < data.mobile_count))


def meet_at_join(data: Data, node0: Index, node1: Index, node2: Index, node3: Index) -> Mask:
    """Whether the two sides share a stitch, or a vertex before a cut. They keep no gap."""
    origin0 = load_index(data.node_labels, rows.LABEL_ORIGIN, node0)
    origin1 = load_index(data.node_labels, rows.LABEL_ORIGIN, node1)
    origin2 = load_index(data.node_labels, rows.LABEL_ORIGIN, node2)
    origin3 = load_index(data.node_labels, rows.LABEL_ORIGIN, node3)
    # Faces and edges have distinct corners, so any two of the four that agree are on both sides.
    by_first = either(origin0 == origin2, origin0 == origin3)
    by_second = either(origin1 == origin0, either(origin1 == origin2, origin1 == origin3))
    return either(by_first, by_second)


def is_overloaded(data: Data, node0: Index, node1: Index, node2: Index, node3: Index) -> Mask:
    """Whether one side is a scripted collider, and the other is cloth that it must yield to."""
    overloaded = any_of(data.releases, rows.RELEASE_OVERLOADED, node0, node1, node2, node3)
    return both(overloaded, either(node0 >= data.mobile_count, node3 >= data.mobile_count))


def is_released(
    data: Data, is_edges: Index, node0: Index, node1: Index, node2: Index, node3: Index
) -> Mask:
    """Whether the sides are being untangled from each other, or a collider yields to the cloth."""
    first = load_index(data.releases, rows.RELEASE_OWN, node0)
    first = first | (load_index(data.releases, rows.RELEASE_OWN, node1) * is_edges)
    second = (
        (load_index(data.releases, rows.RELEASE_OTHER, node1) * (1 - is_edges))
        | load_index(data.releases, rows.RELEASE_OTHER, node2)
        | load_index(data.releases, rows.RELEASE_OTHER, node3)
    )
    buried = any_of(data.releases, rows.RELEASE_BURIED, node0, node1, node2, node3)
    last = where(node0 > node3, node0, node3)
    is_solid = both(last >= data.mobile_count, load(data.nodes, rows.NODE_SKIN_SHARE, last) < 1.0)
    yields = either(both(buried, is_solid), is_overloaded(data, node0, node1, node2, node3))
    return either((first & second) != 0, yields)


def full_thickness(data: Data, node0: Index, node3: Index) -> Scalar:
    share = node_product(data, rows.NODE_SKIN_SHARE, node0, node3)
    return node_sum(data, rows.NODE_SKIN, node0, node3) * share


def kept_clear(
    data: Data, is_edges: Index, node0: Index, node1: Index, node2: Index, node3: Index
) -> Scalar:
    """The pair's thickness, m, allowing for how close it is at rest."""
    first, second, third = spans(data.nodes, rows.NODE_REST, node0, node1, node2, node3)
    at_rest = blend(closest_weights(is_edges, first, second, third), first, second, third)
    body = load_index(data.node_labels, rows.LABEL_BODY, node0)
    one_cloth = body == load_index(data.node_labels, rows.LABEL_BODY, node3)
    thickness = full_thickness(data, node0, node3)
    return where(one_cloth, minimum(thickness, REST_SHARE * root(dot(at_rest, at_rest))), thickness)


def consider(
    data: Data,
    wanted: Mask,
    is_edges: Index,
    node0: Index,
    node1: Index,
    node2: Index,
    node3: Index,
) -> None:
    """List the pair if the plane between its two sides gets too thin along their assumed paths."""
    first, second, third = spans(data.motion, rows.MOTION_MARK, node0, node1, node2, node3)
    drift1, drift2, drift3, strays = drifts(data, is_edges, node0, node1, node2, node3)
    apart = blend(closest_weights(is_edges, first, second, third), first, second, third)
    squared = dot(apart, apart) + 1e-30
    normal = apart * inverse_root(squared)
    low, high = side_heights(is_edges == 1, normal, first + drift1, second + drift2, third + drift3)
    radius = node_sum(data, rows.NODE_RADIUS, node0, node3)
    least = minimum(squared * inverse_root(squared), low - high) - radius
    listed = both(wanted, least < search_distance(data, full_thickness(data, node0, node3), strays))
    # A shorter thickness matters only to a pair that is listed for its thickness.
    if anywhere(both(listed, least >= search_distance(data, 0.0, strays))):
        thickness = kept_clear(data, is_edges, node0, node1, node2, node3)
        listed = both(listed, least < search_distance(data, thickness, strays))
    if anywhere(listed):
        count = where(listed, 1, 0)
        if anywhere(setting(data.settings, layout.HAS_JOINS) > 0.0):
            count = where(is_loose(data, node0, node1, node2, node3), 0, count)
            count = where(meet_at_join(data, node0, node1, node2, node3), 0, count)
        if anywhere(
            load_index(data.counters, rows.YIELDING, 0)
            + load_index(data.counters, rows.PULL_COUNT, 0)
            > 0
        ):
            count = where(is_released(data, is_edges, node0, node1, node2, node3), 0, count)
        if anywhere(count > 0):
            slot = claim(data.counters, rows.PAIR_COUNT, 0, count)
            slot = list_slot(count > 0, slot, data.pair_capacity)
            store_index(data.pair_keys, 0, slot, node0)
            store_index(data.pair_keys, 1, slot, node1)
            store_index(data.pair_keys, 2, slot, node2)
            store_index(data.pair_keys, 3, slot, node3)
            store_index(data.pair_keys, rows.KEY_IS_EDGES, slot, is_edges)


def consider_vertices(data: Data, owner: Index, face: Index) -> None:
    node1 = load_index(data.primitives, 0, face)
    node2 = load_index(data.primitives, 1, face)
    node3 = load_index(data.primitives, 2, face)
    count = load_index(data.primitives, rows.PRIMITIVE_VERTEX_COUNT, owner)
    count = count * load_index(data.primitives, rows.PRIMITIVE_IS_FACE, face)
    for slot in range(most(count)):
        node0 = load_index(data.primitives, rows.PRIMITIVE_VERTICES + slot, owner)
        wanted = both(both(slot < count, node0 != node1), both(node0 != node2, node0 != node3))
        if anywhere(wanted):
            consider(data, wanted, 0, node0, node1, node2, node3)


@stage(
    reads="counters motion near node_labels nodes primitives releases settings",
    writes="counters pair_keys",
    fuses=False,
)
def find_pairs(item: Index, data: Data) -> None:
    """Stage: try what one primitive owns against what a near one does."""
    one = load_index(data.near, 0, item)
    other = load_index(data.near, 1, item)
    for side in range(most(2)):  # A loop that is not unrolled keeps the kernel small.
        consider_vertices(data, where(side == 0, one, other), where(side == 0, other, one))
    count = load_index(data.primitives, rows.PRIMITIVE_EDGE_COUNT, one)
    other_count = load_index(data.primitives, rows.PRIMITIVE_EDGE_COUNT, other)
    for slot in range(most(count)):
        node0 = load_index(data.primitives, rows.PRIMITIVE_EDGE_STARTS + slot, one)
        node1 = load_index(data.primitives, rows.PRIMITIVE_EDGE_ENDS + slot, one)
        for other_slot in range(most(other_count)):
            node2 = load_index(data.primitives, rows.PRIMITIVE_EDGE_STARTS + other_slot, other)
            node3 = load_index(data.primitives, rows.PRIMITIVE_EDGE_ENDS + other_slot, other)
            distinct = both(
                both(node0 != node2, node0 != node3), both(node1 != node2, node1 != node3)
            )
            wanted = both(distinct, both(slot < count, other_slot < other_count))
            if anywhere(wanted):
                consider(data, wanted, 1, node0, node1, node2, node3)


@stage(
    reads="buckets counters kept_impulses kept_keys node_labels nodes pair_keys",
    writes="pairs",
    fuses=False,
)
def describe_pairs(pair: Index, data: Data) -> None:
    """Stage: fill in a new list's constants and old impulses. Here no lane idles."""
    if anywhere(load_index(data.counters, rows.SEARCH_GATE, 0) > 0):
        node0, node1, node2, node3 = pair_nodes(data, pair)
        is_edges = load_index(data.pair_keys, rows.KEY_IS_EDGES, pair)
        store(
            data.pairs,
            rows.PAIR_THICKNESS,
            pair,
            kept_clear(data, is_edges, node0, node1, node2, node3),
        )
        store(data.pairs, rows.PAIR_RADIUS, pair, node_sum(data, rows.NODE_RADIUS, node0, node3))
        store(data.pairs, rows.PAIR_GRIP, pair, node_product(data, rows.NODE_GRIP, node0, node3))
        store(data.pairs, rows.PAIR_CLEARANCE, pair, 0.0)  # Not known yet.
        old = kept_slot(data, node0, node1, node2, node3, is_edges)
        for row in range(rows.IMPULSE_ROWS):
            impulse = load(data.kept_impulses, row, where(old < 0, 0, old))
            store(data.pairs, row, pair, where(old < 0, 0.0, impulse))
