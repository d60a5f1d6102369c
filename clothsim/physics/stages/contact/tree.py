"""The broad phase: a tree of boxes whose shape is fixed at rest and whose bounds are refitted."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import (
    Index,
    Mask,
    Vector,
    anywhere,
    both,
    claim,
    highest,
    load,
    load_index,
    load_vector,
    lowest,
    maximum,
    minimum,
    number,
    setting,
    store_index,
    store_vector,
    vector,
    where,
)
from clothsim.physics.stages.layout import Data


def swept_bounds(data: Data, node: Index) -> tuple[Vector, Vector]:
    start = load_vector(data.motion, rows.MOTION_MARK, node)
    end = start + load_vector(data.motion, rows.MOTION_DRIFT, node)
    # Two margins together cover `search_distance`.
    slack = setting(data.settings, layout.SLACK)
    margin = maximum(load(data.nodes, rows.NODE_SKIN, node) + 0.25 * slack, 1.25 * slack)
    margin = margin + load(data.nodes, rows.NODE_RADIUS, node)
    padding = vector(margin, margin, margin)
    return lowest(start, end) - padding, highest(start, end) + padding


def bound_primitives(primitive: Index, data: Data) -> None:
    """Stage: the box that a primitive stays in until the next search."""
    low0, high0 = swept_bounds(data, load_index(data.primitives, 0, primitive))
    low1, high1 = swept_bounds(data, load_index(data.primitives, 1, primitive))
    low2, high2 = swept_bounds(data, load_index(data.primitives, 2, primitive))
    store_vector(data.boxes, rows.BOX_LOW, primitive, lowest(low0, lowest(low1, low2)))
    store_vector(data.boxes, rows.BOX_HIGH, primitive, highest(high0, highest(high1, high2)))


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


def find_near(item: Index, data: Data) -> None:
    """Stage: list the later primitives whose boxes overlap this cloth triangle's.

    A cursor runs over the primitives and skips a whole branch whenever it stands at the start of
    one that is out of reach, so there is no stack. Colliders come last in the order.
    """
    primitive = number(item)
    low = load_vector(data.boxes, rows.BOX_LOW, item)
    high = load_vector(data.boxes, rows.BOX_HIGH, item)
    cursor = where(primitive < data.first_partner, data.first_partner, primitive + 1)
    level = 0 * cursor
    while anywhere(cursor < data.primitive_count):
        live = cursor < data.primitive_count
        box = load_index(data.level_starts, 0, level) + (cursor >> (rows.BRANCH_BITS * level))
        hit = both(live, overlaps(data, where(live, box, 0), low, high))
        found = both(hit, level == 0)
        if anywhere(found):
            slot = claim(data.counters, rows.NEAR_COUNT, 0 * cursor, where(found, 1, 0))
            slot = where(both(found, slot < data.near_capacity), slot, data.near_capacity)
            store_index(data.near, 0, slot, primitive)
            store_index(data.near, 1, slot, cursor)
        descend = both(hit, level > 0)
        cursor = where(descend, cursor, cursor + where(live, 1 << (rows.BRANCH_BITS * level), 0))
        aligned = (cursor & ((rows.BRANCHES << (rows.BRANCH_BITS * level)) - 1)) == 0
        level = where(
            descend, level - 1, where(both(aligned, level < data.top_level), level + 1, level)
        )
