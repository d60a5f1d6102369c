"""The tables of a scene's springs and triangles, and the lists by which vertices gather them."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.scene import Scene
from clothsim.physics.bodies import Body, Constants, Shape, ShellBody
from clothsim.physics.gather import GatherList, crowded_table, gather_list
from clothsim.physics.stages import layout


def needs_triangles(scene: Scene) -> bool:
    """Springs in a vacuum do without."""
    pushes = any(cloth.model == "shell" or cloth.pressure is not None for cloth in scene.cloth)
    return pushes or scene.world.air_density > 0


class ElementTables:
    """`vertices` counts the spare ones. `uncut` is given once the cloth has been cut."""

    def __init__(
        self,
        scene: Scene,
        assembly: Assembly,
        shapes: list[Shape],
        vertices: int,
        is_stencil: bool,
        uncut: "ElementTables | None",
    ) -> None:
        self._cloths, self._shapes, self._positions = scene.cloth, shapes, assembly.positions
        self._vertices, self._is_stencil, self._uncut = vertices, is_stencil, uncut
        models = {cloth.model for cloth in scene.cloth}
        self.has_shell = "shell" in models
        self.has_network = "springs" in models and not is_stencil
        widths = [shape.placement.width for shape in shapes] if needs_triangles(scene) else []
        self._starts = np.cumsum([0, *widths])
        self.triangles = int(self._starts[-1])  # columns, with the idle ones

    def placed(self, values: Iterable[NDArray[Any]]) -> NDArray[np.float32]:
        """A table with zeros in its idle columns, from each cloth's (rows, triangles)."""
        parts = list(values)
        table = np.zeros((len(parts[0]), self.triangles), np.float32)
        for part, shape, start in zip(parts, self._shapes, self._starts[:-1], strict=True):
            table[:, start + shape.placement.columns] = part
        return table

    def constant_tables(self) -> dict[str, NDArray[Any]]:
        vertices, triangles = self._vertices, self.triangles
        tables: dict[str, NDArray[Any]] = {"crowded": self.crowded}
        if not self._is_stencil:
            tables["crowd_forces"] = np.zeros((3, vertices), np.float32)
        if self.has_network:
            sources = self._spring_list.sources
            # An unused entry is a spring of no stiffness from a vertex to itself.
            itself = np.arange(len(sources)) % vertices
            tables["spring_ends"] = np.where(
                sources < 0, itself, self._springs[::-1].ravel()[sources]
            )[None]
        if self.triangles:
            sources = self._slot_list.sources
            tables["force_slots"] = np.where(sources < 0, 6 * triangles, sources)[None]
            # With no stand-in, a triangle reads its own corner.
            corners = self._owners.clip(0)
            corners[3:] = np.where(self._owners[3:] < 0, corners[:3], corners[3:])
            tables["corners"] = corners
            tables["triangle_shapes"] = self.placed(shape.shell.shapes for shape in self._shapes)
            tables["triangle_forces"] = np.zeros((3, 6 * triangles + 1), np.float32)
            tables["triangle_winds"] = np.zeros((3, triangles), np.float32)
        return tables

    def material_tables(
        self, bodies: list[Body], constants: list[Constants]
    ) -> dict[str, NDArray[Any]]:
        tables = {}
        if self.has_network:
            tables["springs"] = self._spring_table(bodies, constants)
        if self.triangles:
            tables["triangle_materials"] = self.placed(
                map(_triangle_materials, bodies, self._shapes, constants)
            )
        return tables

    @cached_property
    def _springs(self) -> NDArray[np.int32]:
        """(2, springs) of all the cloths."""
        return np.hstack(
            [np.empty((2, 0), np.int32)]
            + [
                shape.springs.T + np.int32(shape.part.vertices.start)
                for cloth, shape in zip(self._cloths, self._shapes, strict=True)
                if cloth.model == "springs" and self.has_network
            ]
        )

    @cached_property
    def _spring_list(self) -> GatherList:
        return gather_list(self._springs.ravel(), self._vertices)

    @cached_property
    def _owners(self) -> NDArray[np.int32]:
        """(6, columns): the vertex that gathers each force, or -1. A stand-in's force is zero."""
        parts = [np.empty((6, 0), np.int32)]
        for shape in self._shapes if self.triangles else ():
            placement, rest = shape.placement, shape.shell
            owners = placement.stand_ins.copy()
            beyond = owners[3:, placement.columns]
            beyond = np.where(rest.hinged & self.has_shell, rest.corners[3:], beyond)
            owners[:, placement.columns] = np.vstack([rest.corners[:3], beyond])
            parts.append(np.where(owners < 0, -1, owners + np.int32(shape.part.vertices.start)))
        return np.hstack(parts)

    @cached_property
    def _slot_list(self) -> GatherList:
        if not self.triangles:
            return gather_list(self._owners.ravel(), self._vertices)
        slots = np.hstack([shape.placement.slots for shape in self._shapes])
        return gather_list(self._owners.ravel(), self._vertices, slots.ravel())

    @cached_property
    def crowded(self) -> NDArray[np.int32]:
        if self._is_stencil:
            return np.empty((layout.CROWDED_ROWS, 0), np.int32)
        table = crowded_table(self._spring_list, self._slot_list)
        if self._uncut:
            # Idle entries for a spare vertex keep the launch, and so the plan, as it was.
            idle = np.zeros_like(self._uncut.crowded[:, table.shape[1] :])
            idle[layout.CROWDED_VERTEX] = self._vertices - 1
            return np.hstack([table, idle])
        return table

    def _spring_table(self, bodies: list[Body], constants: list[Constants]) -> NDArray[np.float32]:
        start, end = self._positions[self._springs].astype(np.float64)
        material = [
            np.broadcast_to(found.values, (2, len(shape.springs)))
            for body, shape, found in zip(bodies, self._shapes, constants, strict=True)
            if not isinstance(body, ShellBody)
        ]
        values = np.vstack(
            [np.linalg.norm(end - start, axis=1), np.hstack(material)], dtype=np.float32
        )
        sources = self._spring_list.sources
        table: NDArray[np.float32] = values[:, sources % values.shape[1]] * (sources >= 0)
        return table


def _triangle_materials(body: Body, shape: Shape, constants: Constants) -> NDArray[np.float32]:
    table = np.zeros((layout.MATERIAL_ROWS, len(shape.triangles)), np.float32)
    if isinstance(body, ShellBody):
        table[:] = constants.values
    lightest = (shape.vertex_areas / body.masses)[shape.triangles.T].max(axis=0)
    table[layout.MATERIAL_INVERSE_DENSITY] = lightest
    return table
