"""How nodes move over a contact step, which is one substep or several.

Pairs are solved in a step's last substep, on each node's *chord*: its mean velocity from where the
step began. Only differences of chords enter, so contact is the same in any uniformly moving frame.
"""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    anywhere,
    dot,
    integer,
    load_index,
    load_vector,
    maximum,
    minimum,
    raise_counter,
    real,
    root,
    setting,
    store_index,
    store_vector,
    vector,
)
from clothsim.physics.stages.integration import move
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

SPEED_UNITS = 65536.0  # integers to 1 m/s, in the counters
TOP_SPEED = 3e4  # m/s that those can hold


def start_position(data: Data, node: Index) -> Vector:
    """Where the contact step began, m."""
    position = load_vector(data.current, layout.POSITION, node)
    if anywhere(setting(data.settings, layout.STEP_SUBSTEPS) > 1.0):
        earlier = load_vector(data.motion, rows.MOTION_EARLIER, node)
        position = position - earlier * setting(data.settings, layout.SUBSTEP_SECONDS)
    return position


def start_spans(
    data: Data, node0: Index, node1: Index, node2: Index, node3: Index
) -> tuple[Vector, Vector, Vector]:
    """From node 0 to the other three, m, as the contact step began."""
    origin = start_position(data, node0)
    return (
        start_position(data, node1) - origin,
        start_position(data, node2) - origin,
        start_position(data, node3) - origin,
    )


def expected_chord(data: Data, node: Index) -> Vector:
    """The chord, m/s, if contact pushes as it did in the last substep."""
    warm = load_vector(data.motion, rows.MOTION_WARM, node)
    chord = load_vector(data.following, layout.VELOCITY, node)
    chord = chord + warm * setting(data.settings, layout.SUBSTEP_SECONDS)
    substeps = setting(data.settings, layout.STEP_SUBSTEPS)
    if anywhere(substeps > 1.0):
        chord = (chord + load_vector(data.motion, rows.MOTION_EARLIER, node)) * (1.0 / substeps)
    return chord


def widen_range(data: Data, row: Index, velocity: Vector) -> None:
    """Take a velocity into six counters: the greatest along each axis, then against each."""
    for axis in range(3):
        units = integer(minimum(maximum(velocity[axis], -TOP_SPEED), TOP_SPEED) * SPEED_UNITS)
        raise_counter(data.counters, row + axis, units)
        raise_counter(data.counters, row + 3 + axis, -units)


def counter_vector(data: Data, row: Index) -> Vector:
    return vector(
        real(load_index(data.counters, row, 0)),
        real(load_index(data.counters, row + 1, 0)),
        real(load_index(data.counters, row + 2, 0)),
    ) * (1.0 / SPEED_UNITS)


def longest_travel(data: Data) -> Scalar:
    """How far, m, any two points can close in the contact step that was last taken."""
    spread = counter_vector(data, rows.CHORD_RANGE) + counter_vector(data, rows.CHORD_RANGE + 3)
    speed = root(dot(spread, spread)) + 2.0 / SPEED_UNITS
    return speed * setting(data.settings, layout.STEP_SECONDS)


def tally_vector(data: Data, row: Index, node: Index) -> Vector:
    return vector(
        real(load_index(data.tallies, row, node)),
        real(load_index(data.tallies, row + 1, node)),
        real(load_index(data.tallies, row + 2, node)),
    ) * (1.0 / rows.UNITS)


def end_step(data: Data, node: Index, velocity: Vector, stride: Vector) -> None:
    """Make the step's last move, at `stride`, m/s, and leave the node with `velocity`."""
    move(data, node, stride)
    store_vector(data.following, layout.VELOCITY, node, velocity)
    store_vector(data.motion, rows.MOTION_STRIDE, node, stride)
    chord = stride + load_vector(data.motion, rows.MOTION_EARLIER, node)
    chord = chord * (1.0 / setting(data.settings, layout.STEP_SUBSTEPS))
    store_vector(data.motion, rows.MOTION_CHORD, node, chord)
    widen_range(data, rows.CHORD_RANGE, chord)
    for row in range(rows.TALLY_ROWS):
        store_index(data.tallies, row, node, 0)


@stage(reads="current settings", writes="following motion", fuses=False)
def move_colliders(node: Index, data: Data) -> None:
    """Stage: colliders' nodes follow their script."""
    velocity = load_vector(data.current, layout.VELOCITY, node)
    move(data, node, velocity)
    earlier = velocity * (setting(data.settings, layout.STEP_SUBSTEPS) - 1.0)
    store_vector(data.motion, rows.MOTION_EARLIER, node, earlier)
    store_vector(data.motion, rows.MOTION_CHORD, node, velocity)
