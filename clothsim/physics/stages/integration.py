"""Semi-implicit Euler: each vertex gathers its own forces, in a fixed order, and moves."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    both,
    load,
    load_index,
    load_vector,
    most,
    rounded,
    setting,
    shifted,
    store_vector,
    vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data
from clothsim.physics.stages.springs import entry_force, network_force, stencil_force


def accelerated(data: Data, before: Vector, force: Vector, inverse_mass: Scalar) -> Vector:
    """The velocity after a substep under this force, gravity and drag. A pin keeps its own."""
    acceleration = force * inverse_mass + load_vector(data.settings, layout.GRAVITY, 0)
    velocity = before + acceleration * setting(data.settings, layout.SUBSTEP_SECONDS)
    velocity = velocity - velocity * setting(data.settings, layout.DRAG_LOSS)
    return where(inverse_mass > 0.0, velocity, before)


def next_velocity(data: Data, vertex: Index, force: Vector) -> Vector:
    before = load_vector(data.current, layout.VELOCITY, vertex)
    return accelerated(data, before, force, load(data.inverse_mass, 0, vertex))


def move(data: Data, vertex: Index, velocity: Vector) -> None:
    """Advance by compensated summation: a substep's motion is often below float32's grain."""
    position = load_vector(data.current, layout.POSITION, vertex)
    step = velocity * setting(data.settings, layout.SUBSTEP_SECONDS)
    step = step + load_vector(data.current, layout.REMAINDER, vertex)
    moved = position + step
    taken = rounded(rounded(moved) - position)
    store_vector(data.following, layout.REMAINDER, vertex, step - taken)
    store_vector(data.following, layout.POSITION, vertex, moved)
    store_vector(data.following, layout.VELOCITY, vertex, velocity)


def free_velocity(data: Data, vertex: Index, force: Vector) -> Vector:
    """At the end of the substep, if nothing were in the way. `force` is of its fixed entries."""
    total = force + load_vector(data.base_forces, layout.BASE_FORCE, vertex)
    return next_velocity(data, vertex, total)


def advance(data: Data, vertex: Index, force: Vector) -> None:
    move(data, vertex, free_velocity(data, vertex, force))


def slot_force(data: Data, entry: Index) -> Vector:
    return load_vector(data.triangle_forces, 0, load_index(data.force_slots, 0, entry))


def slots_force(data: Data, vertex: Index, count: Index) -> Vector:
    force = slot_force(data, vertex)
    for slot in range(1, count):
        force = force + slot_force(data, shifted(vertex, slot * data.vertex_count))
    return force


def corners_force(data: Data, vertex: Index) -> Vector:
    return slots_force(data, vertex, layout.CORNER_WIDTH)


@stage(
    reads="current inverse_mass settings",
    writes="following",
    prefetches=False,  # It reads the same few rows many times over.
    apart=True,
)
def advance_grid(vertex: Index, data: Data) -> None:
    """A whole substep of one grid of springs. Memory traffic bounds it, so no remainder."""
    velocity = next_velocity(data, vertex, stencil_force(data, vertex))
    step = velocity * setting(data.settings, layout.SUBSTEP_SECONDS)
    position = load_vector(data.current, layout.POSITION, vertex) + step
    store_vector(data.following, layout.POSITION, vertex, position)
    store_vector(data.following, layout.VELOCITY, vertex, velocity)


@stage(
    reads="base_forces current inverse_mass settings spring_ends springs",
    writes="following",
    apart=True,
)
def advance_springs(vertex: Index, data: Data) -> None:
    """A whole substep of any network of springs."""
    advance(data, vertex, network_force(data, vertex))


@stage(
    reads="base_forces current force_slots inverse_mass settings triangle_forces",
    writes="following",
)
def advance_triangles(vertex: Index, data: Data) -> None:
    """Move under the forces that the triangles stored."""
    advance(data, vertex, corners_force(data, vertex))


@stage(
    reads="base_forces current force_slots inverse_mass settings spring_ends springs "
    "triangle_forces",
    writes="following",
    apart=True,
)
def advance_mixed(vertex: Index, data: Data) -> None:
    """Move under both springs and triangles."""
    advance(data, vertex, network_force(data, vertex) + corners_force(data, vertex))


@stage(reads="force_slots triangle_forces", writes="base_forces")
def hold_forces(vertex: Index, data: Data) -> None:
    """Keep the sum of the forces of bending and air for the substeps that follow."""
    force = slots_force(data, vertex, layout.GATHER_WIDTH)
    store_vector(data.base_forces, layout.BASE_FORCE, vertex, force)


def crowd_force(data: Data, item: Index, roles: Index) -> Vector:
    """A crowded vertex's further entries, N: those of each triangle's first `roles` forces."""
    start = load_index(data.crowded, layout.CROWDED_SLOTS, item)
    count = load_index(data.crowded, layout.CROWDED_SLOTS + 1, item)
    force = vector(0.0, 0.0, 0.0)
    for rank in range(most(count)):
        slot = load_index(data.force_slots, 0, where(rank < count, start + rank, 0))
        is_wanted = both(rank < count, slot < roles * data.triangle_count)
        slot = where(is_wanted, slot, 6 * data.triangle_count)
        force = force + load_vector(data.triangle_forces, 0, slot)
    return force


@stage(reads="base_forces crowded force_slots triangle_forces", writes="base_forces")
def hold_crowded(item: Index, data: Data) -> None:
    """`hold_forces`, for what does not fit in the fixed-width gather of a much-connected vertex."""
    vertex = load_index(data.crowded, layout.CROWDED_VERTEX, item)
    force = load_vector(data.base_forces, layout.BASE_FORCE, vertex) + crowd_force(data, item, 6)
    store_vector(data.base_forces, layout.BASE_HELD, vertex, force)


@stage(
    reads="base_forces crowded current force_slots spring_ends springs triangle_forces",
    writes="base_forces",
)
def sum_crowded(item: Index, data: Data) -> None:
    """The same for the forces of one substep."""
    vertex = load_index(data.crowded, layout.CROWDED_VERTEX, item)
    position = load_vector(data.current, layout.POSITION, vertex)
    velocity = load_vector(data.current, layout.VELOCITY, vertex)
    force = load_vector(data.base_forces, layout.BASE_HELD, vertex) + crowd_force(data, item, 3)
    start = load_index(data.crowded, layout.CROWDED_SPRINGS, item)
    count = load_index(data.crowded, layout.CROWDED_SPRINGS + 1, item)
    for slot in range(most(count)):
        pull = entry_force(data, where(slot < count, start + slot, 0), position, velocity)
        force = force + where(slot < count, pull, vector(0.0, 0.0, 0.0))
    store_vector(data.base_forces, layout.BASE_FORCE, vertex, force)


@stage(reads="current", writes="following")
def copy_state(vertex: Index, data: Data) -> None:
    """After an odd number of substeps, put the state back where a frame expects it."""
    for part in range(3):
        store_vector(data.following, 3 * part, vertex, load_vector(data.current, 3 * part, vertex))
