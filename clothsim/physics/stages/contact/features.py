"""The vertex-triangle and edge-edge pairs of two primitives, A and B, as bits.

Their six corners have the *slots* 0 to 2 and 3 to 5. A pair's four slots are the digits of one
hexadecimal number, with node 0 the lowest.
"""

from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import Index, Mask, Vector, where


def features(is_edges: Index, owns: Index, other_owns: Index) -> Index:
    """A bit for each corner that meets the other's face; or, three for each edge of A, for B's."""
    found = where(other_owns >= rows.IS_FACE, owns & 7, 0)
    found = found | where(owns >= rows.IS_FACE, (other_owns & 7) << 3, 0)
    if is_edges == 1:
        found = (((owns >> 3) & 1) | ((owns >> 1) & 8) | ((owns << 1) & 64)) * (
            (other_owns >> 3) & 7
        )
    return found


def slots_of(is_edges: Index, feature: Index) -> Index:
    """Of one bit of `features`."""
    is_first = (feature & 0o111) > 0
    is_second = (feature & 0o222) > 0
    slots = where(is_first, 0, where(is_second, 1, 2)) + where(feature < 8, 0x5430, 0x2103)
    if is_edges == 1:
        slots = where(feature < 8, 0x10, where(feature < 64, 0x21, 0x02))
        slots = slots + where(is_first, 0x4300, where(is_second, 0x5400, 0x3500))
    return slots


def has_any(slots: Index, corners: Index) -> Mask:
    """Whether the pair has any of these corners, given as a bit for each slot."""
    first = (corners >> (slots & 7)) | (corners >> ((slots >> 4) & 7))
    return ((first | (corners >> ((slots >> 8) & 7)) | (corners >> (slots >> 12))) & 1) > 0


def picked(
    slot: Index, a0: Vector, a1: Vector, a2: Vector, b0: Vector, b1: Vector, b2: Vector
) -> Vector:
    of_a = where(slot == 0, a0, where(slot == 1, a1, a2))
    return where(slot < 3, of_a, where(slot == 3, b0, where(slot == 4, b1, b2)))


def picked_spans(
    slots: Index, a0: Vector, a1: Vector, a2: Vector, b0: Vector, b1: Vector, b2: Vector
) -> tuple[Vector, Vector, Vector]:
    """As `geometry.spans`, from the corners' vectors."""
    origin = picked(slots & 7, a0, a1, a2, b0, b1, b2)
    return (
        picked((slots >> 4) & 7, a0, a1, a2, b0, b1, b2) - origin,
        picked((slots >> 8) & 7, a0, a1, a2, b0, b1, b2) - origin,
        picked(slots >> 12, a0, a1, a2, b0, b1, b2) - origin,
    )


def picked_node(
    slot: Index, a0: Index, a1: Index, a2: Index, b0: Index, b1: Index, b2: Index
) -> Index:
    of_a = where(slot == 0, a0, where(slot == 1, a1, a2))
    return where(slot < 3, of_a, where(slot == 3, b0, where(slot == 4, b1, b2)))


def picked_nodes(
    slots: Index, a0: Index, a1: Index, a2: Index, b0: Index, b1: Index, b2: Index
) -> tuple[Index, Index, Index, Index]:
    return (
        picked_node(slots & 7, a0, a1, a2, b0, b1, b2),
        picked_node((slots >> 4) & 7, a0, a1, a2, b0, b1, b2),
        picked_node((slots >> 8) & 7, a0, a1, a2, b0, b1, b2),
        picked_node(slots >> 12, a0, a1, a2, b0, b1, b2),
    )
