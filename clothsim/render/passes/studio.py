"""The studio: a backdrop, a floor that fades into it, and the shadow on that floor."""

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.gpu.pixels import PixelPass
from clothsim.render.gpu.resources import Resources, Target, copy_picture
from clothsim.render.scenery.parts import Scenery

# The uniforms on which the empty studio's picture depends.
_INPUTS = ("camera_axes", "eye", "view_slopes", "scenery_centre", "scenery_size", "grid")


class StudioPass:
    """Fills a target with the studio.

    In software, shading every pixel costs more than all the cloth, so the empty studio is kept
    until the camera moves and only the patch of floor that can be in shadow is drawn each frame.
    """

    def __init__(self, resources: Resources, transparent: bool) -> None:
        self._transparent = transparent
        self._backdrop = PixelPass(resources, "backdrop.glsl")
        self._shadow = resources.program("floor_shadow.vert", "floor_shadow.frag")
        self._no_vertices = resources.vertex_array()

    def resize(self, resources: Resources, width: int, height: int) -> None:
        self._empty = resources.texture_target(width, height)
        self._drawn_for = b""

    def draw(self, target: Target, view: dict[str, ArrayLike], scenery: Scenery) -> None:
        view = view | {"grid": scenery.grid, "overlay": self._transparent}
        flat = (0.0, 0.0, 0.0, 0.0) if self._transparent else None
        if flat := flat or (scenery.backdrop and (*scenery.backdrop, 1.0)):
            target.bind()
            gl.glClearColor(*flat)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        elif self._backdrop.computes:  # That is quicker than a copy.
            self._backdrop.run(target, **view)
        else:
            inputs = b"".join(np.asarray(view[name]).tobytes() for name in _INPUTS)
            if inputs != self._drawn_for:
                self._backdrop.run(self._empty, **view)
                self._drawn_for = inputs
            copy_picture(self._empty, target)
        target.bind()
        self._shadow.use(**view)
        gl.glBindVertexArray(self._no_vertices)
        gl.glEnable(gl.GL_BLEND)
        gl.glDrawArrays(gl.GL_TRIANGLE_STRIP, 0, 4)
        gl.glDisable(gl.GL_BLEND)
