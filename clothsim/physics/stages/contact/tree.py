"""The broad phase: a tree of boxes whose shape is fixed at rest and whose bounds are refitted."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.schedule import doubt, slack_for
from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Scalar,
    Vector,
    anywhere,
    both,
    claim,
    cross,
    dot,
    earliest,
    either,
    highest,
    inverse_root,
    load,
    load_index,
    load_vector,
    lowest,
    maximum,
    minimum,
    number,
    raise_counter,
    raise_to,
    setting,
    store_index,
    store_vector,
    together,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

# Neighbours in a cloth do not touch while they face the same way and keep most of their distance.
# Only cloth that is badly distorted proves that wrong; the frame is then done again thoroughly.
SMOOTH_COSINE = 0.3
SMOOTH_SHARE = 0.64  # of the squared distance at rest
DISTORTED = 1.25  # times the squares of a triangle's sides at rest


def swept(data: Data, node: Index) -> tuple[Vector, Vector, Scalar]:
    """Where a node's path starts and ends, and its squared length."""
    start = load_vector(data.motion, rows.MOTION_MARK, node)
    drift = load_vector(data.motion, rows.MOTION_DRIFT, node)
    return start, start + drift, dot(drift, drift)


def store_facet(
    data: Data, row: Index, primitive: Index, first: Vector, second: Vector, third: Vector
) -> None:
    normal = cross(second - first, third - first)
    store_vector(data.facets, row, primitive, (first + second + third) * (1.0 / 3.0))
    store_vector(
        data.facets, row + 3, primitive, normal * inverse_root(dot(normal, normal) + 1e-36)
    )


def note_stretch(data: Data, primitive: Index, size: Scalar) -> None:
    """`size`, m², is the sum of the squares of its sides.

    A collider follows its script, so it would stretch cloth that is caught on it without end. Where
    real fabric would have torn, it slips through.
    """
    at_rest = load(data.facets, rows.FACET_SIZE, primitive)
    doubt(data, size > DISTORTED * at_rest)
    is_cloth = load_index(data.primitives, 0, primitive) < data.vertex_count
    is_taut = both(is_cloth, size > setting(data.settings, layout.TAUT) * at_rest)
    if anywhere(is_taut):
        flag = where(is_taut, 1, 0)
        raise_counter(data.counters, rows.YIELDING, flag)
        for corner in range(3):
            node = load_index(data.primitives, corner, primitive)
            raise_to(data.releases, rows.RELEASE_OVERLOADED, node, flag)


@stage(
    reads="facets motion nodes primitives settings",
    writes="boxes counters facets releases",
    fuses=False,
)
def bound_primitives(primitive: Index, data: Data) -> None:
    """Stage: the box that a primitive stays in until the next search."""
    node = load_index(data.primitives, 0, primitive)
    start0, end0, length0 = swept(data, node)
    start1, end1, length1 = swept(data, load_index(data.primitives, 1, primitive))
    start2, end2, length2 = swept(data, load_index(data.primitives, 2, primitive))
    # Two margins together cover `search_distance`.
    slack = slack_for(data, maximum(length0, maximum(length1, length2)))
    margin = maximum(
        load(data.nodes, rows.NODE_SKIN, node), where(node < data.mobile_count, slack, 0.0)
    )
    margin = margin + 0.25 * setting(data.settings, layout.SLACK)
    margin = margin + load(data.nodes, rows.NODE_RADIUS, node)
    padding = vector(margin, margin, margin)
    low = lowest(lowest(lowest(start0, end0), lowest(start1, end1)), lowest(start2, end2))
    high = highest(highest(highest(start0, end0), highest(start1, end1)), highest(start2, end2))
    store_vector(data.boxes, rows.BOX_LOW, primitive, low - padding)
    store_vector(data.boxes, rows.BOX_HIGH, primitive, high + padding)
    store_facet(data, rows.FACET_START, primitive, start0, start1, start2)
    store_facet(data, rows.FACET_END, primitive, end0, end1, end2)
    size = dot(start1 - start0, start1 - start0) + dot(start2 - start1, start2 - start1)
    size = size + dot(start0 - start2, start0 - start2)
    note_stretch(data, primitive, size)


@stage(reads="box_children boxes", writes="boxes", fuses=False)
def bound_branches(box: Index, data: Data) -> None:
    """Stage, for one level of the tree at a time."""
    first = load_index(data.box_children, 0, box)
    last = load_index(data.box_children, 1, box)
    low = load_vector(data.boxes, rows.BOX_LOW, first)
    high = load_vector(data.boxes, rows.BOX_HIGH, first)
    for branch in range(1, rows.BRANCHES):
        child = where(first + branch < last, first + branch, last)
        low = lowest(low, load_vector(data.boxes, rows.BOX_LOW, child))
        high = highest(high, load_vector(data.boxes, rows.BOX_HIGH, child))
    store_vector(data.boxes, rows.BOX_LOW, box, low)
    store_vector(data.boxes, rows.BOX_HIGH, box, high)


def overlaps(data: Data, box: Index, low: Vector, high: Vector) -> Mask:
    depth = lowest(
        load_vector(data.boxes, rows.BOX_HIGH, box) - low,
        high - load_vector(data.boxes, rows.BOX_LOW, box),
    )
    return minimum(depth[0], minimum(depth[1], depth[2])) >= 0.0


def squared_span(data: Data, row: Index, one: Index, other: Index) -> Scalar:
    span = load_vector(data.facets, row, one) - load_vector(data.facets, row, other)
    return dot(span, span)


def facing(data: Data, row: Index, one: Index, other: Index) -> Scalar:
    return dot(load_vector(data.facets, row + 3, one), load_vector(data.facets, row + 3, other))


def could_touch(data: Data, one: Index, other: Index) -> Mask:
    """False for neighbours that lie smoothly, which are most of what overlaps."""
    at_rest = squared_span(data, rows.FACET_REST, one, other)
    strangers = either(
        at_rest >= load(data.facets, rows.FACET_ALONE, one),
        load(data.facets, rows.FACET_BODY, one) != load(data.facets, rows.FACET_BODY, other),
    )
    nearest = minimum(
        squared_span(data, rows.FACET_START, one, other),
        squared_span(data, rows.FACET_END, one, other),
    )
    cosine = minimum(
        facing(data, rows.FACET_START, one, other), facing(data, rows.FACET_END, one, other)
    )
    return either(strangers, either(nearest < SMOOTH_SHARE * at_rest, cosine < SMOOTH_COSINE))


@stage(reads="boxes facets level_starts progress", writes="counters near", fuses=False)
def find_near(item: Index, data: Data) -> None:
    """Stage: list the later primitives that this cloth triangle could touch.

    A cursor runs over the primitives and skips a whole branch whenever it stands at the start of
    one that is out of reach, so there is no stack. Colliders come last in the order.
    """
    primitive = number(item)
    low = load_vector(data.boxes, rows.BOX_LOW, item)
    high = load_vector(data.boxes, rows.BOX_HIGH, item)
    cursor = earliest(where(primitive < data.first_partner, data.first_partner, primitive + 1))
    level = 0 * cursor
    while anywhere(cursor < data.primitive_count):
        live = cursor < data.primitive_count
        box = earliest(load_index(data.level_starts, 0, level)) + (
            cursor >> (rows.BRANCH_BITS * level)
        )
        hit = both(live, overlaps(data, where(live, box, 0), low, high))
        found = both(both(hit, level == 0), cursor > primitive)
        if anywhere(found):
            if anywhere(setting(data.progress, rows.SKIPS_NEIGHBOURS) > 0.0):
                found = both(found, could_touch(data, item, where(live, cursor, 0)))
            if anywhere(found):
                slot = claim(data.counters, rows.NEAR_COUNT, 0, where(found, 1, 0))
                slot = list_slot(found, slot, data.near_capacity)
                store_index(data.near, 0, slot, primitive)
                store_index(data.near, 1, slot, cursor)
        descend = both(together(hit), level > 0)
        cursor = where(descend, cursor, cursor + where(live, 1 << (rows.BRANCH_BITS * level), 0))
        aligned = (cursor & ((rows.BRANCHES << (rows.BRANCH_BITS * level)) - 1)) == 0
        level = where(
            descend, level - 1, where(both(aligned, level < data.top_level), level + 1, level)
        )


def list_slot(wanted: Mask, slot: Index, capacity: Index) -> Index:
    """The slot, or the spare one at the end if the list is full or its count has overflowed."""
    return where(both(wanted, both(slot >= 0, slot < capacity)), slot, capacity)
