"""The colliders: their buffers, bounds and shading."""

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.camera import Vector
from clothsim.render.gpu.program import Program
from clothsim.render.gpu.resources import Resources
from clothsim.render.passes.cloth import linear
from clothsim.render.quality import Quality
from clothsim.render.scenery.parts import Prop, Scenery, outline_indices


class PropSet:
    """Scenery's props on the GPU."""

    def __init__(self, resources: Resources, props: tuple[Prop, ...], sample: int) -> None:
        """About `sample` vertices stand for the bounds of each."""
        self.poses: Vector = np.empty((0, 3, 4))
        self.triangles = {
            prop: resources.indexed(
                prop.shape.triangles,
                (resources.buffer(prop.shape.positions), 3),
                (resources.buffer(prop.shape.normals), 3),
            )
            for prop in props
        }
        self._outlines = {
            prop: prop.shape.positions[outline_indices(prop.shape.positions, sample)]
            for prop in props
        }

    def outlines(self) -> dict[Prop, Vector]:
        """(points, 3) on each prop, in the world, stored by columns."""
        return {
            prop: (self.poses[prop.collider, :, :3] @ points.T + self.poses[prop.collider, :, 3:]).T
            for prop, points in self._outlines.items()
        }

    def to_world(self, prop: Prop) -> Vector:
        """(4, 4), for column vectors."""
        matrix = np.eye(4)
        matrix[:3] = self.poses[prop.collider]
        return matrix

    def cast_shadows(self, program: Program, world_to_light: Vector) -> None:
        for prop, triangles in self.triangles.items():
            if not prop.endless:
                program.use(transform=world_to_light @ self.to_world(prop))
                (gl.glEnable if prop.one_sided else gl.glDisable)(gl.GL_CULL_FACE)
                triangles.draw()
        gl.glDisable(gl.GL_CULL_FACE)


class PropPass:
    def __init__(self, resources: Resources, quality: Quality) -> None:
        self._program = resources.program("prop.vert", "prop.frag", SHADOW_TAPS=quality.shadow_taps)

    def draw(
        self, props: PropSet, view: dict[str, ArrayLike], selected: int | None, scenery: Scenery
    ) -> None:
        if not props.triangles:
            return
        self._program.use(**view, setback=2.0 * max(look.slack for look in scenery.looks))
        if scenery.solid_floor:
            gl.glEnable(gl.GL_CLIP_DISTANCE0)
        for prop, triangles in props.triangles.items():
            to_world = props.to_world(prop)
            self._program.use(
                to_world=to_world,
                normal_to_world=np.linalg.inv(to_world[:3, :3]).T,
                color=linear(prop.color),
                marks=(prop.marked, prop.collider == selected),
            )
            (gl.glEnable if prop.one_sided else gl.glDisable)(gl.GL_CULL_FACE)
            triangles.draw()
        gl.glDisable(gl.GL_CULL_FACE)
        gl.glDisable(gl.GL_CLIP_DISTANCE0)
