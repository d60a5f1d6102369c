"""Open stitches, as threads that keep their width on screen."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyglet import gl

from clothsim.render.gpu.resources import Resources, upload

_COLOR = (1.0, 0.93, 0.6, 1.0)  # sRGB
_WIDTH = 0.0015  # of the picture's height


class ThreadPass:
    def __init__(self, resources: Resources) -> None:
        self._program = resources.program("thread.vert", "flat.frag")
        self._ends = [resources.buffer(np.zeros((1, 3), np.float32)) for _ in range(2)]
        self._vertices = resources.vertex_array(
            *((end, 3) for end in self._ends), per_instance=True
        )

    def draw(self, view: dict[str, ArrayLike], threads: NDArray[np.float32]) -> None:
        """`threads` is (N, 2, 3): the two ends of each."""
        if len(threads):
            for number, buffer in enumerate(self._ends):
                upload(buffer, threads[:, number], gl.GL_STREAM_DRAW)
            self._program.use(**view, color=_COLOR, width=_WIDTH)
            gl.glBindVertexArray(self._vertices)
            gl.glDrawArraysInstanced(gl.GL_TRIANGLE_STRIP, 0, 4, len(threads))
