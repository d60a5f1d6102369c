"""A panel as a scene file describes it. Its own coordinates are x and y, in metres."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from clothsim.model.fabrics import Fabric
from clothsim.model.schema import Coordinate, Length, Section, Share, Triple

Point = tuple[Coordinate, Coordinate]


class Dart(Section):
    """A wedge that is cut out of an edge and sewn shut."""

    at: Share = 0.5  # its middle, as a share of the edge's length
    width: Length  # m along the edge
    depth: Length | None = None  # m, at a right angle to the edge
    tip: Point | None = None

    @model_validator(mode="after")
    def _check_tip(self) -> Self:
        if (self.depth is None) == (self.tip is None):
            raise ValueError("a dart needs either a `depth` or a `tip`")
        return self


class Edge(Section):
    """A part of an outline, which ends where the next one starts. A bare point is its `start`."""

    start: Point
    name: str | None = None
    controls: Annotated[tuple[Point, ...], Field(max_length=2)] = ()  # of a Bézier curve
    through: Point | None = None  # makes it the arc of a circle
    darts: tuple[Dart, ...] = ()
    sew: str | None = None  # the edge that it is sewn to: "PANEL.EDGE", by name or number
    reverse: bool | None = None  # whether its start meets that edge's end; by default worked out
    hinge: bool = False  # whether that seam folds freely, and does not bend as the cloth does

    @model_validator(mode="before")
    @classmethod
    def _from_point(cls, value: Any) -> Any:
        return {"start": value} if isinstance(value, list | tuple) else value

    @model_validator(mode="after")
    def _check_curve(self) -> Self:
        if self.controls and self.through:
            raise ValueError("an edge has either `controls` or `through`")
        return self


class Panel(Section):
    """A flat piece of cloth. It starts in the XY plane, and is rotated and then moved."""

    name: str
    outline: Annotated[tuple[Edge, ...], Field(min_length=2)]
    fabric: Fabric | None = None  # its weight and stiffness, if they are not the cloth's
    grain: Coordinate = 90.0  # degrees from its x axis to the warp, anticlockwise
    rotate: Triple = (0.0, 0.0, 0.0)  # degrees about X, Y, Z
    position: Triple = (0.0, 0.0, 0.0)  # m

    def place_of(self, edge: int) -> str:
        """An edge as messages name it."""
        name = self.outline[edge].name
        return f"panel {self.name!r}, edge {edge}" + (f" ({name!r})" if name else "")
