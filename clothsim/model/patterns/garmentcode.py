"""Reads the JSON patterns of GarmentCode, and of the Garment Pattern Generator before it."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from clothsim.errors import ClothsimError
from clothsim.formats.text import decode_text
from clothsim.geometry.curves import to_left
from clothsim.model.patterns.panel import Panel
from clothsim.model.patterns.pattern import Pattern

PATTERN_SUFFIX = ".json"
_LARGEST_BYTES = 64 * 2**20

Number = Annotated[float, Field(ge=-1e12, le=1e12)]
Point = tuple[Number, Number]


class _Table(BaseModel):
    """Other keys, such as the design's parameters, say nothing about the shape."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class _Quadratic(_Table):
    type: Literal["quadratic"]
    params: tuple[Point]


class _Cubic(_Table):
    type: Literal["cubic"]
    params: tuple[Point, Point]


class _Circle(_Table):
    type: Literal["circle"]
    params: tuple[Annotated[Number, Field(gt=0)], bool, bool]  # radius, large arc, anticlockwise


def _from_bare_point(value: Any) -> Any:
    return {"type": "quadratic", "params": [value]} if isinstance(value, list) else value


_Curve = Annotated[_Quadratic | _Cubic | _Circle, Field(discriminator="type")]


class _Edge(_Table):
    endpoints: tuple[int, int]
    curvature: Annotated[_Curve | None, BeforeValidator(_from_bare_point)] = None


class _Panel(_Table):
    vertices: list[Point]
    edges: list[_Edge] = Field(min_length=2)
    rotation: tuple[Number, Number, Number] = (0, 0, 0)
    translation: tuple[Number, Number, Number] = (0, 0, 0)


class _Side(_Table):
    panel: str
    edge: int


def _with_tag(value: Any) -> Any:
    return [*value, None] if isinstance(value, list) and len(value) == 2 else value


class _Pattern(_Table):
    panels: dict[str, _Panel]
    stitches: list[Annotated[tuple[_Side, _Side, str | None], BeforeValidator(_with_tag)]] = []


class _Properties(_Table):
    units_in_meter: float = Field(default=100, ge=1e-6)
    curvature_coords: Literal["relative", "absolute"] = "relative"
    normalized_edge_loops: bool = False


class _File(_Table):
    pattern: _Pattern
    properties: _Properties = Field(default_factory=_Properties)


def read_pattern(path: Path) -> Pattern:
    """The file's panels in metres, with its stitches on their edges."""
    try:
        if path.stat().st_size > _LARGEST_BYTES:
            raise ClothsimError("it is larger than the limit of 64 MiB for a pattern")
        data = json.loads(decode_text(path.read_bytes()))
        if not isinstance(data, dict) or "pattern" not in data:
            raise ClothsimError('it is not a GarmentCode pattern, which has the key "pattern"')
        return Pattern(_panels(_File.model_validate(data)), path.absolute())
    except OSError as error:
        raise ClothsimError(f"cannot read {path}: {error.strerror}") from None
    except ClothsimError as error:
        raise ClothsimError(f"{path}: {error}") from None
    except ValidationError as error:
        raise ClothsimError(f"{path}: {_described(error)}") from None
    except (ValueError, RecursionError) as error:
        raise ClothsimError(f"{path} is not valid JSON: {error}") from None


def _described(error: ValidationError, *outer: str) -> str:
    first = error.errors()[0]
    match (*outer, *first["loc"]):
        case "pattern", "panels", name, "edges" | "outline", edge, *keys:
            place = f"panel {name!r}, edge {edge}"
        case "pattern", "panels", name, "vertices", vertex, *_:
            return f"panel {name!r}, vertex {vertex}: it should be two finite numbers, [x, y]"
        case "pattern", "panels", name, *keys:
            place = f"panel {name!r}"
        case "pattern", "stitches", number, *_:
            return f'stitch {number}: it should list two sides, each with a "panel" and an "edge"'
        case [*keys]:
            place = ""
    problem = "should be an object" if first["type"] == "model_type" else first["msg"]
    problem = "is missing" if first["type"] == "missing" else problem.removeprefix("Input ")
    return ": ".join(filter(None, [place, ".".join(map(str, keys)), problem]))


def _panels(file: _File) -> list[Panel]:
    panels, properties = file.pattern.panels, file.properties
    outlines = {name: _outline(name, panel, properties) for name, panel in panels.items()}
    for number, (one, other, tag) in enumerate(file.pattern.stitches):
        for side in (one, other):
            if not 0 <= side.edge < len(outlines.get(side.panel, ())):
                lacking = "edge" if side.panel in outlines else "panel"
                raise ClothsimError(
                    f"stitch {number}: panel {side.panel!r:.40}, edge {side.edge}: there is no "
                    f"such {lacking}"
                )
        if "sew" in outlines[one.panel][one.edge]:
            one, other = other, one
        edge, target = outlines[one.panel][one.edge], f"{other.panel}.{other.edge}"
        if edge.setdefault("sew", target) != target:
            raise ClothsimError(
                f"stitch {number}: panel {one.panel!r}, edge {one.edge} and the edge that it "
                "joins are both sewn already"
            )
        if tag == "right_wrong" or properties.normalized_edge_loops:
            edge["reverse"] = tag != "right_wrong"
    made = []
    for name, panel in panels.items():
        position = np.divide(panel.translation, properties.units_in_meter).tolist()
        table = {"outline": outlines[name], "rotate": panel.rotation, "position": position}
        try:
            made.append(Panel.model_validate({"name": name} | table))
        except ValidationError as error:
            raise ClothsimError(_described(error, "pattern", "panels", name)) from None
    return made


def _outline(name: str, panel: _Panel, properties: _Properties) -> list[dict[str, Any]]:
    unit, edges = properties.units_in_meter, []
    for number, edge in enumerate(panel.edges):
        place = f"panel {name!r}, edge {number}"
        if not all(0 <= end < len(panel.vertices) for end in edge.endpoints):
            raise ClothsimError(
                f"{place}: its endpoints are {list(edge.endpoints)}, but the vertices run from 0 "
                f"to {len(panel.vertices) - 1}"
            )
        if (last := panel.edges[number - 1].endpoints[1]) != edge.endpoints[0]:
            raise ClothsimError(
                f"{place}: it starts at vertex {edge.endpoints[0]}, but the edge before it ends "
                f"at {last}; the edges must form a loop"
            )
        start, end = (np.divide(panel.vertices[end], unit) for end in edge.endpoints)
        frame = np.array([end - start, to_left(end - start)])
        table: dict[str, Any] = {"start": start.tolist()}
        if isinstance(edge.curvature, _Circle):
            radius, is_large, is_anticlockwise = edge.curvature.params
            chord = float(np.linalg.norm(end - start)) * unit
            if not 0 < chord <= 2.002 * radius:  # A half circle's radius may be rounded down.
                raise ClothsimError(
                    f"{place}: no arc of radius {radius:g} joins ends that are {chord:g} apart"
                )
            centre = max(radius**2 - chord**2 / 4, 0) ** 0.5
            height = (radius + centre if is_large else radius - centre) / chord
            table["through"] = (
                start + [0.5, -height if is_anticlockwise else height] @ frame
            ).tolist()
        elif edge.curvature is not None:
            points, is_relative = edge.curvature.params, properties.curvature_coords == "relative"
            controls = start + np.array(points) @ frame if is_relative else np.divide(points, unit)
            table["controls"] = controls.tolist()
        edges.append(table)
    return edges
