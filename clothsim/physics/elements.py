"""The tables of a scene's springs and triangles, and the lists by which vertices gather them."""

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
        self.triangles = len(assembly.triangles) if needs_triangles(scene) else 0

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
            tables["corners"] = np.hstack(
                [shape.shell.corners + shape.part.vertices.start for shape in self._shapes]
            )
            tables["triangle_shapes"] = np.hstack([shape.shell.shapes for shape in self._shapes])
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
            tables["triangle_materials"] = self._triangle_table(bodies, constants)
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
    def _slot_list(self) -> GatherList:
        owners = [np.empty((6, 0), np.int32)]
        for shape in self._shapes if self.triangles else ():
            corners = shape.shell.corners + np.int32(shape.part.vertices.start)
            corners[3:][~(shape.shell.hinged & self.has_shell)] = -1
            owners.append(corners)
        return gather_list(np.hstack(owners).ravel(), self._vertices)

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

    def _triangle_table(
        self, bodies: list[Body], constants: list[Constants]
    ) -> NDArray[np.float32]:
        table = np.zeros((layout.MATERIAL_ROWS, self.triangles), np.float32)
        for body, shape, found in zip(bodies, self._shapes, constants, strict=True):
            columns = table[:, shape.part.triangles]
            if isinstance(body, ShellBody):
                columns[:] = found.values
            lightest = (shape.vertex_areas / body.masses)[shape.triangles].max(axis=1)
            columns[layout.MATERIAL_INVERSE_DENSITY] = lightest
        return table
