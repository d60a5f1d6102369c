"""One cloth's masses and element constants, under either model, for a given substep."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly, Part
from clothsim.model.cuts import cut_springs, joined
from clothsim.model.grid import grid_springs
from clothsim.model.scene import Cloth
from clothsim.model.topology import facing_corners, mesh_springs
from clothsim.physics import stability
from clothsim.physics.lattice import Placement, place_triangles
from clothsim.physics.shell_rest import ShellRest, cut_shell_rest, shell_rest, triangle_areas
from clothsim.physics.stability import Elements, Floats
from clothsim.physics.stages import layout

# The largest eigenvalue of the graph Laplacian of a grid's twelve-spring stencil.
_STENCIL_EIGENVALUE = 49 / 3


class Shape:
    """What is known of a cloth before its material is. Indices count from its first vertex."""

    def __init__(
        self, cloth: Cloth, assembly: Assembly, part: Part, whole: "Shape | None" = None
    ) -> None:
        """`whole` is the same cloth before any cut."""
        self._cloth, self._whole = cloth, whole
        self.part = part
        self.positions = assembly.positions[part.vertices]
        self.triangles = assembly.triangles[part.triangles] - np.int32(part.vertices.start)
        self.free = np.ones(len(self.positions), bool)
        for pin in part.pins:
            self.free[pin - part.vertices.start] = False
        self.origins = assembly.origins[part.vertices] - assembly.origins[part.vertices.start]
        self.is_cut = whole is not None and len(self.positions) > len(whole.positions)

    @cached_property
    def facing(self) -> NDArray[np.int32]:
        """(faces, 3), as from `facing_corners`."""
        if self._whole:
            return joined(self.triangles, self._whole.facing)
        return facing_corners(self.triangles)

    @cached_property
    def areas(self) -> Floats:
        """(faces,), m²."""
        return self._whole.areas if self._whole else triangle_areas(self.positions, self.triangles)

    @cached_property
    def area(self) -> float:
        grid = self._cloth.grid
        return math.prod(grid.extent) * self._cloth.scale**2 if grid else float(self.areas.sum())

    @cached_property
    def vertex_areas(self) -> Floats:
        """(vertices,), m². Never zero, so that a stray vertex still has a mass."""
        thirds = np.repeat(self.areas / 3, 3)
        areas = np.bincount(self.triangles.ravel(), thirds, len(self.positions))
        return np.maximum(areas, max(1e-4 * areas.mean(), 1e-14), dtype=np.float64)

    @cached_property
    def springs(self) -> NDArray[np.int32]:
        """(springs, 2)."""
        if self._whole and self.is_cut:
            return cut_springs(self._whole.springs, self.triangles, self.origins)
        return grid_springs(self._cloth.grid) if self._cloth.grid else mesh_springs(self.triangles)

    @cached_property
    def placement(self) -> Placement:
        if self._whole:
            return self._whole.placement
        return place_triangles(self._cloth.grid, len(self.triangles))

    @cached_property
    def shell(self) -> ShellRest:
        uvs = self._cloth.mesh.uvs if self._cloth.mesh else None
        warp = self._cloth.placement()[:, 0] / self._cloth.scale
        mesh = self.positions, self.triangles, uvs, warp
        return (
            cut_shell_rest(self._whole.shell, self.facing, *mesh)
            if self._whole
            else shell_rest(*mesh)
        )


@dataclass(frozen=True)
class Constants:
    """A cloth's elements, cut to what the substep carries."""

    values: Floats  # the `triangle_materials` of a shell; or stiffness and damping of each spring
    stiffness_share: float
    damping_share: float


class SpringBody:
    """The `springs` model."""

    def __init__(self, cloth: Cloth, shape: Shape) -> None:
        self._shape, self._is_grid = shape, cloth.grid is not None and not shape.is_cut
        self.stiffness = cloth.spring_stiffness
        self._lag = cloth.spring_damping / self.stiffness
        count = cloth.vertex_count
        self.masses: Floats  # (vertices,), kg
        if cloth.springs.vertex_mass or cloth.grid:
            mass = cloth.springs.vertex_mass or cloth.fabric.density * shape.area / count
            self.masses = np.broadcast_to(mass, count)
            if shape.is_cut:  # Copies share their vertex's mass.
                areas = shape.vertex_areas
                self.masses = mass * areas / np.bincount(shape.origins, areas)[shape.origins]
        else:
            self.masses = cloth.fabric.density * shape.vertex_areas

    @cached_property
    def _load(self) -> float:
        if self._is_grid:
            return float(_STENCIL_EIGENVALUE * self.stiffness / self.masses[0])
        return stability.bulk_load([self._elements], self.masses)

    @cached_property
    def _elements(self) -> Elements:
        ends = self._shape.springs.T
        return Elements(
            ends, (2 * self.stiffness * self._shape.free / self.masses)[ends], self._lag
        )

    @property
    def needed_substeps(self) -> int:
        return stability.substeps_for(self._load, self._lag)

    def constants(self, seconds: float) -> Constants:
        """`values` is (2, springs), or (2, 1) for a grid, whose springs are all alike."""
        if self._is_grid:
            share, lag = np.array(stability.limit_uniform(self._load, self._lag, seconds))[:, None]
        else:
            (limited,) = stability.limit([self._elements], len(self.masses), seconds)
            share, lag = limited.share, limited.lag
        damping_share = np.minimum(share * lag / self._lag, 1).mean() if self._lag else 1
        values = self.stiffness * np.array([share, share * lag])
        return Constants(values, float(share.mean()), float(damping_share))


class ShellBody:
    """The `shell` model."""

    def __init__(self, cloth: Cloth, shape: Shape) -> None:
        self._shape, self._fabric = shape, cloth.fabric
        fabric, rest = cloth.fabric, shape.shell
        self.stiffness = min(fabric.stretch)
        self.masses: Floats = fabric.density * shape.vertex_areas
        mobility = (shape.free / self.masses)[rest.corners]
        stiffest = max(*fabric.stretch, 2 * fabric.shear)
        self._elements = [
            Elements(
                rest.corners[:3], stiffest * rest.membrane_loads * mobility[:3], fabric.damping
            ),
            Elements(rest.corners, fabric.bending * rest.bending_loads * mobility, fabric.damping),
        ]

    @cached_property
    def needed_substeps(self) -> int:
        """For the stiffness. In-plane damping takes what is left: in full it costs 100 times."""
        return stability.substeps_for(stability.bulk_load(self._elements, self.masses))

    def constants(self, seconds: float) -> Constants:
        """`values` is (MATERIAL_ROWS, triangles). The damping share is that of bending."""
        fabric, rest = self._fabric, self._shape.shell
        membrane, bending = stability.limit(self._elements, len(self.masses), seconds)
        areas = rest.shapes[layout.SHAPE_AREA]
        values = np.zeros((layout.MATERIAL_ROWS, len(areas)))
        moduli = [*fabric.stretch, fabric.shear]
        values[layout.MATERIAL_WARP :][:3] = np.outer(moduli, areas * membrane.share)
        values[layout.MATERIAL_STRETCH_DAMPING] = membrane.lag
        values[layout.MATERIAL_BENDING :][:6] = fabric.bending * bending.share * rest.bending
        values[layout.MATERIAL_BENDING_DAMPING] = bending.lag
        weights = areas.astype(np.float64) + 1e-100
        damped = (
            np.minimum(bending.share * bending.lag / fabric.damping, 1) if fabric.damping else None
        )
        return Constants(
            values,
            float(np.average(np.minimum(membrane.share, bending.share), weights=weights)),
            1.0 if damped is None else float(np.average(damped, weights=weights)),
        )


Body = SpringBody | ShellBody


def make_body(cloth: Cloth, shape: Shape) -> Body:
    return (SpringBody if cloth.model == "springs" else ShellBody)(cloth, shape)
