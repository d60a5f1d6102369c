"""Wind, and the drag and lift of air on a triangle."""

from clothsim.physics.stages import layout
from clothsim.physics.stages.dialect import (
    Index,
    Vector,
    cross,
    dot,
    inverse_root,
    load,
    load_index,
    load_vector,
    maximum,
    root,
    setting,
    shifted,
    sine,
    store_vector,
    where,
)
from clothsim.physics.stages.language import stage
from clothsim.physics.stages.layout import Data

# A flat plate's force coefficients. The normal force gives both drag, as sin² of the angle of
# attack, and lift, as sin × cos.
NORMAL_COEFFICIENT = 1.28
SKIN_COEFFICIENT = 0.02

FAN_SPREAD = 0.1  # m of radius a metre, as in a turbulent round jet


def air_force(data: Data, triangle: Index, normal: Vector, velocity: Vector) -> Vector:
    """The force, N, on each corner of a triangle with this unit normal and mean velocity."""
    flow = load_vector(data.triangle_winds, 0, triangle) - velocity
    flux = 0.5 * setting(data.settings, layout.AIR_DENSITY) * root(dot(flow, flow))  # kg/m²/s
    # Air can at most bring cloth to its own speed, however long its force is held.
    rate = flux * load(data.triangle_materials, layout.MATERIAL_INVERSE_DENSITY, triangle)
    flux = flux / maximum(1.0, 3.0 * rate * setting(data.settings, layout.HELD_SECONDS))
    across = (NORMAL_COEFFICIENT - SKIN_COEFFICIENT) * dot(flow, normal)
    area = load(data.triangle_shapes, layout.SHAPE_AREA, triangle)
    return (normal * across + flow * SKIN_COEFFICIENT) * (flux * area * (1.0 / 3.0))


def corner_mean(data: Data, row: Index, triangle: Index) -> Vector:
    return (
        load_vector(data.current, row, load_index(data.corners, 0, triangle))
        + load_vector(data.current, row, load_index(data.corners, 1, triangle))
        + load_vector(data.current, row, load_index(data.corners, 2, triangle))
    ) * (1.0 / 3.0)


def fan_wind(data: Data, point: Vector) -> Vector:
    """The fan's jet, m/s. Its profile is Schlichting's, but it does not slow with distance."""
    axis = load_vector(data.settings, layout.FAN_AXIS, 0)
    offset = point - load_vector(data.settings, layout.FAN_ORIGIN, 0)
    along = dot(offset, axis)
    aside = offset - axis * along
    radius = setting(data.settings, layout.FAN_RADIUS) + FAN_SPREAD * maximum(along, 0.0)
    fading = 1.0 / (1.0 + 0.414 * dot(aside, aside) / (radius * radius + 1e-12))
    speed = setting(data.settings, layout.FAN_SPEED) * fading * fading
    return axis * where(along > 0.0, speed, 0.0)


@stage(reads="corners current gusts settings", writes="triangle_winds")
def sample_wind(triangle: Index, data: Data) -> None:
    """Once a frame: the wind at each triangle."""
    centre = corner_mean(data, layout.POSITION, triangle)
    wind = load_vector(data.settings, layout.WIND, 0)
    for gust in range(layout.GUST_COUNT):
        phase = dot(load_vector(data.gusts, layout.GUST_WAVE, gust), centre)
        swing = sine(phase + load(data.gusts, layout.GUST_PHASE, gust))
        wind = wind + load_vector(data.gusts, layout.GUST_AMPLITUDE, gust) * swing
    store_vector(data.triangle_winds, 0, triangle, wind + fan_wind(data, centre))


@stage(
    reads="corners current settings triangle_materials triangle_shapes triangle_winds",
    writes="triangle_forces",
    apart=True,
)
def air_forces(triangle: Index, data: Data) -> None:
    """Air alone, for scenes of springs. `bending_forces` includes it."""
    start = load_vector(data.current, layout.POSITION, load_index(data.corners, 0, triangle))
    normal = cross(
        load_vector(data.current, layout.POSITION, load_index(data.corners, 1, triangle)) - start,
        load_vector(data.current, layout.POSITION, load_index(data.corners, 2, triangle)) - start,
    )
    normal = normal * inverse_root(dot(normal, normal) + 1e-36)
    force = air_force(data, triangle, normal, corner_mean(data, layout.VELOCITY, triangle))
    for corner in range(3):
        store_vector(
            data.triangle_forces, 0, shifted(triangle, corner * data.triangle_count), force
        )
