"""Pins and the grab handle: beads that keep their size on screen."""

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.gpu.resources import Resources, upload


class MarkerPass:
    """Draws a shaded bead at each of a list of points."""

    def __init__(self, resources: Resources) -> None:
        self._program = resources.program("marker.vert", "marker.frag")
        self._centres = resources.buffer(np.zeros((1, 3), np.float32))
        self._vertices = resources.vertex_array((self._centres, 3), per_instance=True)

    def draw(
        self,
        view: dict[str, ArrayLike],
        points: ArrayLike,
        color: tuple[float, float, float],
        radius: float,
    ) -> None:
        """`points` is (N, 3), `color` linear RGB, and `radius` a share of the picture's height."""
        centres = np.asarray(points, dtype=np.float32).reshape(-1, 3)
        if len(centres):
            upload(self._centres, centres, gl.GL_STREAM_DRAW)
            self._program.use(**view, color=color, radius=radius)
            gl.glBindVertexArray(self._vertices)
            gl.glEnable(gl.GL_BLEND)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(centres))
            gl.glDisable(gl.GL_BLEND)
