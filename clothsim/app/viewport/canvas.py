"""A renderer that is sent only what has changed, and the choice of its quality."""

import statistics
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from clothsim.render.camera import Camera, Vector
from clothsim.render.maps import ColourMap
from clothsim.render.moves import settings_of
from clothsim.render.renderer import Renderer
from clothsim.render.scenery.parts import Scenery, Shapes

_SLOWEST_SECONDS = 0.012
_JUDGED_DRAWS = 45


@dataclass(frozen=True, eq=False)
class Moment:
    """Where everything on the scenery is."""

    scenery: Scenery
    positions: NDArray[np.float32]
    poses: Vector
    shapes: Shapes
    travel: Vector
    colour_map: ColourMap | None
    values: NDArray[np.float32] | NDArray[np.int8] | float


class Canvas:
    def __init__(self, quality: str) -> None:
        self.renderer = Renderer(16, 16, quality)
        self.problems: list[str] = []
        """Pictures that could not be shown, until someone takes the list."""
        self._moment: Moment | None = None
        self._drawn_with: object = None

    def draw(
        self,
        moment: Moment,
        camera: Camera,
        size: tuple[int, int],
        wireframe: bool,
        handle: Vector | None,
        selected: int | None,
        fine: bool = True,
    ) -> bool:
        """Whether the picture had to be drawn again."""
        renderer = self.renderer
        if self._moment is None or moment.scenery is not self._moment.scenery:
            self.problems += renderer.set_scenery(moment.scenery)
        if moment is not self._moment:
            renderer.set_positions(moment.positions, moment.poses, moment.shapes, moment.travel)
            renderer.set_map(moment.colour_map, moment.values)
            self._moment, self._drawn_with = moment, None
        point = None if handle is None else tuple(handle)
        settings = (size, wireframe, fine, point, selected, *settings_of(camera))
        if settings == self._drawn_with:
            return False
        renderer.resize(*size)
        renderer.draw(
            camera, wireframe=wireframe, fine=fine, threads=True, handle=point, selected=selected
        )
        self._drawn_with = settings
        return True


@dataclass
class AutomaticQuality:
    """Steps down while drawing is too slow for 60 frames a second. It never steps up."""

    level: str
    _costs: list[float] = field(default_factory=list)

    def observe(self, seconds: float) -> None:
        self._costs.append(seconds)
        if len(self._costs) >= _JUDGED_DRAWS:
            if statistics.median(self._costs) > _SLOWEST_SECONDS:
                self.level = "medium" if self.level == "high" else "low"
            self._costs.clear()
