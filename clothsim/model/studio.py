"""The camera, the lamps and the backdrop. Nothing here changes how cloth moves."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from clothsim.model.motion import in_order_of_time
from clothsim.model.schema import AnySpelling, Colour, Coordinate, Length, Section, Triple

Elevation = Annotated[float, Field(ge=-89, le=89)]
FieldOfView = Annotated[float, Field(ge=1, le=150)]
Lighting = Literal["studio", "soft", "dramatic", "sunset"]


class CameraKeyframe(Section):
    """A key that is left out keeps the value that it had at the keyframe before."""

    time: float = Field(ge=0, le=1e7)  # s
    azimuth: Coordinate | None = None  # degrees; may exceed a full turn
    elevation: Elevation | None = None
    target: Triple | None = None
    distance: Length | None = None
    field_of_view: FieldOfView | None = None


class Camera(Section):
    azimuth: float = 30.0  # degrees; 0 looks from +Z
    elevation: Elevation = 15.0
    target: Triple | None = None  # m; by default the view frames the cloth
    distance: Length | None = None
    field_of_view: FieldOfView | None = None  # degrees from the top of the picture to the bottom
    keyframes: Annotated[tuple[CameraKeyframe, ...], AfterValidator(in_order_of_time)] = ()
    ease: bool = True  # move along a smooth curve, and start and stop gently
    loop: bool = False  # start over after the last keyframe


class Studio(Section):
    backdrop: Colour | None = None  # one flat colour, in place of the floor and its pool of light
    grid: bool = True  # faint lines on that floor
    lighting: Annotated[Lighting, AnySpelling] = "studio"
    # Degrees, as for the camera: where the key light is. By default the `lighting` places it.
    light_azimuth: Coordinate | None = None
    light_elevation: float | None = Field(default=None, ge=5, le=89)
