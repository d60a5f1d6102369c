"""How nodes move over a contact step, which is one substep or several.

Pairs are solved in a step's last substep, on each node's *chord*: its mean velocity from where the
step began. Only differences of chords enter, so contact is the same in any uniformly moving frame.
"""

from clothsim.physics.stages import layout
from clothsim.physics.stages.contact import rows
from clothsim.physics.stages.contact.geometry import spans
from clothsim.physics.stages.dialect import (
    Index,
    Scalar,
    Vector,
    anywhere,
    dot,
    highest,
    integer,
    load_index,
    load_vector,
    maximum,
    minimum,
    number,
    raise_counter,
    real,
    root,
    setting,
    store,
    store_index,
    store_vector,
    vector,
)
from clothsim.physics.stages.integration import move
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

SPEED_UNITS = 65536.0  # integers to 1 m/s, in the counters
TOP_SPEED = 3e4  # m/s that those can hold


def start_spans(
    data: Data, node0: Index, node1: Index, node2: Index, node3: Index
) -> tuple[Vector, Vector, Vector]:
    """From node 0 to the other three, m, as the contact step began."""
    first, second, third = spans(data.motion, rows.MOTION_START, node0, node1, node2, node3)
    return first, second, third


def start_position(data: Data, node: Index) -> Vector:
    return load_vector(data.motion, rows.MOTION_START, node)


def expected_chord(data: Data, node: Index) -> Vector:
    return load_vector(data.motion, rows.MOTION_CHORD, node)


def mean_stride(data: Data, node: Index, last: Vector) -> Vector:
    """The chord, m/s, of a step that ends with this stride."""
    strides = last + load_vector(data.motion, rows.MOTION_EARLIER, node)
    return strides * (1.0 / setting(data.settings, layout.STEP_SUBSTEPS))


def expect(data: Data, node: Index, velocity: Vector) -> None:
    """Keep all that pairs need of a node: its start, and its chord if contact pushes as it did."""
    seconds = setting(data.settings, layout.SUBSTEP_SECONDS)
    gone = load_vector(data.motion, rows.MOTION_EARLIER, node) * seconds
    start = load_vector(data.current, layout.POSITION, node) - gone
    stride = velocity + load_vector(data.motion, rows.MOTION_WARM, node) * seconds
    store_vector(data.motion, rows.MOTION_CHORD, node, mean_stride(data, node, stride))
    store_vector(data.motion, rows.MOTION_START, node, start)


def widen_range(data: Data, row: Index, velocity: Vector) -> None:
    """Take a velocity into six counters: the greatest along each axis, then against each."""
    excess = highest(
        velocity - counter_vector(data, row), -velocity - counter_vector(data, row + 3)
    )
    if anywhere(maximum(excess[0], maximum(excess[1], excess[2])) > 0.0):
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


def end_step(data: Data, node: Index, velocity: Vector, stride: Vector, chord: Vector) -> None:
    """Make the step's last move, at `stride`, m/s, and leave the node with `velocity`."""
    move(data, node, stride)
    store_vector(data.following, layout.VELOCITY, node, velocity)
    store_vector(data.motion, rows.MOTION_STRIDE, node, stride)
    store_vector(data.motion, rows.MOTION_CHORD, node, chord)
    widen_range(data, rows.CHORD_RANGE, chord)
    for row in range(rows.TALLY_ROWS):
        store_index(data.tallies, row, node, 0)


@stage(reads="current settings", writes="following motion progress", fuses=False)
def move_colliders(node: Index, data: Data) -> None:
    """Stage: colliders' nodes follow their script."""
    velocity = load_vector(data.current, layout.VELOCITY, node)
    move(data, node, velocity)
    gone = setting(data.settings, layout.STEP_SECONDS) - setting(
        data.settings, layout.SUBSTEP_SECONDS
    )
    start = load_vector(data.current, layout.POSITION, node) - velocity * gone
    if anywhere(number(node) == data.mobile_count):
        store(data.progress, rows.COLLIDERS_MOVE, 0, 1.0)
    store_vector(data.motion, rows.MOTION_START, node, start)
    store_vector(data.motion, rows.MOTION_CHORD, node, velocity)
