"""The pulls that draw crossings apart. `physics/untangling` chooses them, once a frame."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.impulses import kick
from clothsim.physics.stages.contact.motion import expected_chord
from clothsim.physics.stages.dialect import (
    Index,
    dot,
    load,
    load_index,
    load_vector,
    maximum,
    minimum,
    setting,
    store,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data


@stage(
    reads="inverse_mass motion pull_nodes pulls settings",
    writes="pulls tallies",
    fuses=False,
)
def pull_apart(pull: Index, data: Data) -> None:
    """Stage: a motor of limited force between an edge and the triangle that it crosses."""
    seconds = setting(data.settings, layout.STEP_SECONDS)
    direction = load_vector(data.pulls, rows.PULL_DIRECTION, pull)
    lacking = load(data.pulls, rows.PULL_SPEED, pull)
    for place in range(5):
        chord = expected_chord(data, load_index(data.pull_nodes, place, pull))
        lacking = lacking - dot(direction, chord) * load(
            data.pulls, rows.PULL_WEIGHTS + place, pull
        )
    mass = load(data.pulls, rows.PULL_MASS, pull)
    force = load(data.pulls, rows.PULL_FORCE, pull) + mass * lacking / seconds
    force = minimum(maximum(force, 0.0), mass * load(data.pulls, rows.PULL_STRENGTH, pull))
    store(data.pulls, rows.PULL_FORCE, pull, force)
    for place in range(5):
        node = load_index(data.pull_nodes, place, pull)
        mobility = load(data.pulls, rows.PULL_WEIGHTS + place, pull) * load(
            data.inverse_mass, 0, node
        )
        kick(data, node, mobility, direction * (force * seconds))
