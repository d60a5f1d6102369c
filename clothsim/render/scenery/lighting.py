"""The lighting set-ups."""

from dataclasses import dataclass, replace

from clothsim.model.scene import Scene

Light = tuple[float, float, float]
"""Linear red, green and blue."""


@dataclass(frozen=True)
class Lamps:
    """Only the key light casts shadows. The fill and the rim light go round with the camera."""

    key: Light = (1.5, 1.4, 1.25)
    fill: Light = (0.26, 0.29, 0.35)
    rim: Light = (0.0, 0.0, 0.0)
    sky: Light = (0.30, 0.33, 0.38)
    ground: Light = (0.15, 0.145, 0.14)
    azimuth: float = -68.0
    """Of the key light, in degrees. A set-up counts it from the camera."""
    elevation: float = 46.0
    shadow: float = 1.0
    """A factor on the darkness of the floor's shadow."""


_SET_UPS = {
    "studio": Lamps(),  # Light from the side shows the folds.
    "soft": Lamps(
        key=(0.72, 0.71, 0.68),
        fill=(0.42, 0.42, 0.43),
        sky=(0.62, 0.63, 0.65),
        ground=(0.34, 0.33, 0.32),
        azimuth=-40.0,
        elevation=60.0,
        shadow=0.5,
    ),
    "dramatic": Lamps(
        key=(2.1, 1.9, 1.65),
        fill=(0.03, 0.035, 0.05),
        rim=(0.9, 1.15, 1.6),
        sky=(0.06, 0.07, 0.1),
        ground=(0.02, 0.02, 0.025),
        azimuth=-80.0,
        elevation=35.0,
        shadow=1.5,
    ),
    "sunset": Lamps(
        key=(2.2, 1.25, 0.6),
        fill=(0.14, 0.17, 0.3),
        rim=(0.25, 0.2, 0.4),
        sky=(0.2, 0.23, 0.38),
        ground=(0.17, 0.11, 0.08),
        azimuth=-58.0,
        elevation=20.0,
    ),
}


def lamps_of(scene: Scene) -> Lamps:
    studio = scene.studio
    lamps, azimuth = _SET_UPS[studio.lighting], studio.light_azimuth
    return replace(
        lamps,
        azimuth=scene.camera.azimuth + lamps.azimuth if azimuth is None else azimuth,
        elevation=studio.light_elevation or lamps.elevation,
    )
