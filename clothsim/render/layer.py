"""The anti-aliased layer that holds everything solid, over the studio."""

from collections.abc import Iterator
from contextlib import contextmanager

from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.quality import Quality
from clothsim.render.resources import Resources, Target, bind_texture, copy_picture, integer

_LAYER_UNIT, _OCCLUSION_UNIT = 6, 7


class Layer:
    """Keeps the cost of depth and anti-aliasing to the part of the picture that needs them."""

    def __init__(self, resources: Resources, quality: Quality) -> None:
        self._samples = min(quality.samples, integer(gl.GL_MAX_SAMPLES))
        self._occluded = quality.occlusion
        self._program = resources.program(
            "screen.vert", "layer.frag", SMOOTH_EDGES=not self._samples, OCCLUDED=self._occluded
        )
        if self._occluded:
            self._occlude = resources.program("screen.vert", "occlusion.frag")
        self._no_vertices = resources.vertex_array()

    def resize(self, resources: Resources, width: int, height: int) -> None:
        self._solid = resources.scene_target(width, height, self._samples)
        self._resolved = resources.texture_target(width, height)
        if self._occluded:
            self._depth = resources.texture_target(width, height, depth=True)
            self._occlusion = resources.texture_target((width + 1) // 2, (height + 1) // 2)

    @contextmanager
    def over(
        self, picture: Target, box: tuple[int, int, int, int], view: dict[str, ArrayLike]
    ) -> Iterator[None]:
        """Lay what is drawn meanwhile over a picture, within (left, bottom, width, height)."""
        # Contacts darken the floor beside them too.
        left, bottom, width, height = (
            (0, 0, picture.width, picture.height) if self._occluded else box
        )
        self._solid.bind()
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glScissor(left - 4, bottom - 4, width + 8, height + 8)  # Smoothing reads past the box.
        gl.glClearColor(0.0, 0.0, 0.0, 0.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_DEPTH_TEST)
        yield
        gl.glDisable(gl.GL_DEPTH_TEST)
        copy_picture(self._solid, self._resolved)
        gl.glBindVertexArray(self._no_vertices)
        pixel_size = (1 / picture.width, 1 / picture.height)
        if self._occluded:
            copy_picture(self._solid, self._depth, gl.GL_DEPTH_BUFFER_BIT)
            self._occlusion.bind()
            bind_texture(_OCCLUSION_UNIT, self._depth.texture)
            self._occlude.use(**view, depths=_OCCLUSION_UNIT, pixel_size=pixel_size)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
            bind_texture(_OCCLUSION_UNIT, self._occlusion.texture)
        picture.bind()
        gl.glScissor(left, bottom, width, height)
        bind_texture(_LAYER_UNIT, self._resolved.texture)
        self._program.use(layer=_LAYER_UNIT, occlusion=_OCCLUSION_UNIT, pixel_size=pixel_size)
        gl.glEnable(gl.GL_BLEND)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
        gl.glDisable(gl.GL_BLEND)
        gl.glDisable(gl.GL_SCISSOR_TEST)
