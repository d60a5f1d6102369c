"""Each vertex and ball takes its pairs' impulses, meets the solids, and moves.

Where a contact step spans several substeps, the pairs' last forces are held through them, and the
last substep makes up the difference that the new ones would have made. Solids are met in every one.
"""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.motion import end_step, expect, mean_stride, tally_vector
from clothsim.physics.stages.contact.planes import against_figures
from clothsim.physics.stages.contact.solids import against_solids, kept_outside
from clothsim.physics.stages.dialect import (
    Index,
    Vector,
    anywhere,
    both,
    load,
    load_index,
    load_vector,
    number,
    raise_counter,
    raise_to,
    setting,
    store_index,
    store_vector,
    vector,
    where,
)
from clothsim.physics.stages.integration import corners_force, free_velocity, move
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data


def against_colliders(
    data: Data, node: Index, free_velocity: Vector, free_stride: Vector, pressed: Vector
) -> tuple[Vector, Vector]:
    """Figures come first, since they yield to the solids."""
    velocity, stride = against_figures(data, node, free_velocity, free_stride, pressed)
    velocity, stride = against_solids(data, node, velocity, stride, pressed)
    return velocity, stride


def coast(data: Data, node: Index, before: Vector) -> None:
    """Move from the free velocity, m/s, under the held forces."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    held = load_vector(data.motion, rows.MOTION_HELD, node)
    earlier = load_vector(data.motion, rows.MOTION_EARLIER, node)
    pushed = before + held * seconds
    velocity, stride = against_colliders(data, node, pushed, pushed, held)
    move(data, node, stride)
    store_vector(data.following, layout.VELOCITY, node, velocity)
    store_vector(data.motion, rows.MOTION_WARM, node, (velocity - before) * (1.0 / seconds))
    store_vector(data.motion, rows.MOTION_EARLIER, node, earlier + stride)


@stage(
    reads="current following inverse_mass motion nodes planes progress releases settings solids",
    writes="following motion planes",
)
def keep_coasting(node: Index, data: Data) -> None:
    """Stage: any substep but a contact step's last."""
    coast(data, node, load_vector(data.following, layout.VELOCITY, node))


@stage(reads="current following motion settings", writes="motion")
def expect_chords(node: Index, data: Data) -> None:
    """Stage: the last, before the pairs."""
    expect(data, node, load_vector(data.following, layout.VELOCITY, node))


# Where nothing comes between `advance_triangles` and those two, they share a launch with it.


@stage(
    reads="base_forces current force_slots inverse_mass motion nodes planes progress releases "
    "settings solids triangle_forces",
    writes="following motion planes",
)
def advance_coasting(vertex: Index, data: Data) -> None:
    coast(data, vertex, free_velocity(data, vertex, corners_force(data, vertex)))


@stage(
    reads="base_forces current force_slots inverse_mass motion settings triangle_forces",
    writes="following motion",
)
def advance_expecting(vertex: Index, data: Data) -> None:
    velocity = free_velocity(data, vertex, corners_force(data, vertex))
    expect(data, vertex, velocity)
    store_vector(data.following, layout.VELOCITY, vertex, velocity)


@stage(
    reads="counters current following inverse_mass motion nodes planes progress releases settings"
    " solids tallies",
    writes="counters following motion planes tallies",
)
def take_impulses(node: Index, data: Data) -> None:
    """Stage: the last, after the pairs."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    step = setting(data.settings, layout.STEP_SECONDS)
    pressed = tally_vector(data, rows.TALLY_KICK, node) * (1.0 / step)
    missed = (pressed - load_vector(data.motion, rows.MOTION_HELD, node)) * (step - seconds)
    pushed = load_vector(data.following, layout.VELOCITY, node) + pressed * seconds + missed
    catching_up = missed * setting(data.settings, layout.STEP_SUBSTEPS)
    velocity, stride = against_colliders(data, node, pushed, pushed + catching_up, pressed)
    end_step(data, node, velocity, stride, mean_stride(data, node, stride))
    store_vector(data.motion, rows.MOTION_EARLIER, node, vector(0.0, 0.0, 0.0))
    store_vector(data.motion, rows.MOTION_HELD, node, pressed)
    store_vector(
        data.motion, rows.MOTION_WARM, node, pressed + (velocity - pushed) * (1.0 / seconds)
    )
    if anywhere(number(node) == 0):
        store_index(data.counters, rows.ACTIVE_COUNT, 0, 1)


@stage(
    reads="counters current following inverse_mass motion nodes progress releases settings solids"
    " tallies",
    writes="counters following motion releases tallies",
)
def take_repulsions(node: Index, data: Data) -> None:
    """Stage: redo the last move under the guard's impulses.

    Cloth that is crushed has nowhere to go, so in the last sweeps the colliders yield to it.
    """
    if anywhere(number(node) == 0):
        store_index(data.counters, rows.SWEEP, 0, load_index(data.counters, rows.SWEEP, 0) + 1)
    repelled = load_index(data.tallies, rows.TALLY_GUARD_LOAD, node) > 0
    if anywhere(repelled):
        substeps = setting(data.settings, layout.STEP_SUBSTEPS)
        before = load_vector(data.motion, rows.MOTION_STRIDE, node)
        stride = before + tally_vector(data, rows.TALLY_KICK, node) * substeps
        mobile = both(repelled, load(data.inverse_mass, 0, node) > 0.0)
        if anywhere(load_index(data.counters, rows.SWEEP_GATES + 2 * rows.FIRM_SWEEPS, 0) > 0):
            raise_to(data.releases, rows.RELEASE_OVERLOADED, node, where(mobile, 1, 0))
            raise_counter(data.counters, rows.YIELDING, where(mobile, 1, 0))
            store_index(data.counters, rows.SEARCH_WANTED, 0, rows.WHOLE)
        stride = where(mobile, kept_outside(data, node, stride), stride)
        change = (stride - before) * (1.0 / substeps)
        velocity = load_vector(data.following, layout.VELOCITY, node) + change
        chord = load_vector(data.motion, rows.MOTION_CHORD, node) + change
        end_step(data, node, velocity, stride, chord)
