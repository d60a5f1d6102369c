"""The rigid things that cloth meets: scripted ones, and free balls."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, model_validator

from clothsim.geometry.mesh import Mesh
from clothsim.model.motion import Moving, Placed, rotation_about
from clothsim.model.schema import Colour, Length, Triple

Speed = Annotated[float, Field(ge=-100, le=100)]


def _three_from_number(value: Any) -> Any:
    return (value,) * 3 if isinstance(value, int | float) else value


class Collider(Moving, Placed):
    """In its own frame a shape is centred on the origin, with a plane's normal along +Y."""

    shape: Literal["plane", "sphere", "capsule", "box", "mesh"]
    normal: Triple = (0.0, 1.0, 0.0)  # of a plane, before `rotate`
    radius: Length = 0.25  # m, of a sphere or a capsule
    length: Length = 0.5  # m between the centres of a capsule's ends, along Y
    size: Annotated[tuple[Length, Length, Length], BeforeValidator(_three_from_number)] = (0.5,) * 3
    mesh: Mesh | None = None
    friction: float = Field(default=0.4, ge=0, le=10)  # Coulomb μ
    mass: float | None = Field(default=None, ge=1e-3, le=1e4)  # kg; makes a sphere a free ball
    velocity: tuple[Speed, Speed, Speed] = (0.0, 0.0, 0.0)  # m/s at which a ball starts
    color: Colour = (0.62, 0.64, 0.68)

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.shape == "mesh") != (self.mesh is not None):
            raise ValueError('`mesh` and shape = "mesh" go together')
        if math.hypot(*self.normal) < 1e-9:
            raise ValueError("a plane's `normal` cannot be zero")
        if self.shape != "mesh" and any(key.scale != (1, 1, 1) for key in self.keyframes):
            raise ValueError("only a mesh can change size; remove `scale` from the keyframes")
        if self.mass and (self.shape != "sphere" or self.moves):
            raise ValueError("only a sphere without scripted motion can have a `mass`")
        if any(self.velocity) and not self.mass:
            raise ValueError("`velocity` is for a ball; give the sphere a `mass`")
        return self

    def pose(self, time: float = 0.0) -> NDArray[np.float64]:
        """The (3, 4) affine map from its own frame to the world at `time` seconds, with `scale`."""
        start = self.placement()
        if self.shape == "plane":
            start[:, :3] = start[:, :3] @ _turning_y_to(self.normal)
        if not self.moves:
            return start
        motion = self.transform(time, self.position)
        moved: NDArray[np.float64] = motion @ np.vstack([start, (0, 0, 0, 1)])
        return moved


def _turning_y_to(direction: Triple) -> NDArray[np.float64]:
    x, y, z = direction
    level = math.hypot(x, z)
    axis = np.array([z, 0, -x]) / level if level else np.array([1.0, 0, 0])
    return rotation_about(axis * math.degrees(math.atan2(level, y)))
