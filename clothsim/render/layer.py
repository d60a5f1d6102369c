"""The anti-aliased layer that holds everything solid, over the studio."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyglet import gl

from clothsim.render.resources import Resources, Target, bind_texture, copy_picture

_LAYER_UNIT = 6


class Layer:
    """Keeps the cost of depth and anti-aliasing to the part of the picture that needs them."""

    def __init__(self, resources: Resources, samples: int) -> None:
        self._samples = samples
        self._program = resources.program("screen.vert", "layer.frag")
        self._no_vertices = resources.vertex_array()

    def resize(self, resources: Resources, width: int, height: int) -> None:
        self._solid = resources.scene_target(width, height, self._samples)
        self._resolved = resources.texture_target(width, height)

    @contextmanager
    def over(self, picture: Target, box: tuple[int, int, int, int]) -> Iterator[None]:
        """Lay what is drawn meanwhile over a picture, within (left, bottom, width, height)."""
        left, bottom, width, height = box
        self._solid.bind()
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(left - 4, bottom - 4, width + 8, height + 8)  # Smoothing reads past the box.
        gl.glClearColor(0.0, 0.0, 0.0, 0.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        yield
        gl.glDisable(gl.GL_DEPTH_TEST)
        copy_picture(self._solid, self._resolved)
        picture.bind()
        gl.glScissor(*box)
        bind_texture(_LAYER_UNIT, self._resolved.texture)
        self._program.use(
            layer=_LAYER_UNIT,
            pixel_size=(1 / picture.width, 1 / picture.height),
            smooth_edges=not self._samples,
        )
        gl.glBindVertexArray(self._no_vertices)
        gl.glEnable(gl.GL_BLEND)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        gl.glDisable(gl.GL_BLEND)
        gl.glDisable(gl.GL_SCISSOR_TEST)
