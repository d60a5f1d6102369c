"""Gas at a constant pressure behind a triangle."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.air import corner_mean
from clothsim.physics.stages.constraints import shortened
from clothsim.physics.stages.dialect import (
    Index,
    cross,
    dot,
    inverse_root,
    load,
    load_index,
    load_vector,
    maximum,
    minimum,
    setting,
    shifted,
    store_vector,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

# The push grows as the square of the stretch and the tension only in proportion, so without this
# limit on the area a balloon could swell for ever.
LARGEST_AREA = 2.25  # of the area at rest

# From half this speed the gas falls behind, or an open sheet would be a rocket.
GAS_SPEED = 40.0  # m/s


@stage(
    reads="corners current pressures settings triangle_forces triangle_shapes",
    writes="triangle_forces",
)
def inflate(triangle: Index, data: Data) -> None:
    """Add the pressure to the forces that a triangle has stored for its corners."""
    start = load_vector(data.current, layout.POSITION, load_index(data.corners, 0, triangle))
    normal = cross(
        load_vector(data.current, layout.POSITION, load_index(data.corners, 1, triangle)) - start,
        load_vector(data.current, layout.POSITION, load_index(data.corners, 2, triangle)) - start,
    )
    largest = (2.0 * LARGEST_AREA) * load(data.triangle_shapes, layout.SHAPE_AREA, triangle)
    pressure = load(data.pressures, 0, triangle) * setting(data.settings, layout.SEWN)
    push = shortened(normal, largest) * (pressure * (1.0 / 6.0))
    speed = dot(push, corner_mean(data, layout.VELOCITY, triangle))
    speed = speed * inverse_root(dot(push, push) + 1e-30)
    push = push * minimum(maximum(2.0 - speed * (2.0 / GAS_SPEED), 0.0), 1.0)
    for corner in range(3):
        slot = shifted(triangle, corner * data.triangle_count)
        force = load_vector(data.triangle_forces, 0, slot) + push
        store_vector(data.triangle_forces, 0, slot, force)
