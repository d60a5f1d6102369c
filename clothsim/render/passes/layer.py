"""The anti-aliased layer that holds everything solid, over the studio."""

from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.gpu.pixels import PixelPass
from clothsim.render.gpu.resources import Resources, Target, bind_texture, integer
from clothsim.render.quality import Quality

Box = tuple[int, int, int, int]
"""Left, bottom, width and height in pixels."""

_LAYER_UNIT, _OCCLUSION_UNIT, _DEPTH_UNIT = 6, 7, 11
_REACH_PERCENT = 12  # of the picture's height: the furthest that a contact darkens
_FILTER_PIXELS = 4  # Smoothing reads past the box.


class Layer:
    """Keeps the cost of depth and anti-aliasing to the part of the picture that needs them."""

    def __init__(self, resources: Resources, quality: Quality) -> None:
        limits = (gl.GL_MAX_COLOR_TEXTURE_SAMPLES, gl.GL_MAX_DEPTH_TEXTURE_SAMPLES)
        samples = min(quality.samples, *map(integer, limits))
        self._samples = samples if samples > 1 else 0
        self._kind = gl.GL_TEXTURE_2D_MULTISAMPLE if self._samples else gl.GL_TEXTURE_2D
        self._lay = PixelPass(
            resources, "layer.glsl", blended=True, SAMPLES=self._samples, OCCLUDED=quality.occlusion
        )
        if self._lay.computes:
            self._wipe = resources.program("screen.vert", "flat.frag")
            self._no_vertices = resources.vertex_array()
        self._occlude = (
            PixelPass(
                resources, "occlusion.glsl", SAMPLES=self._samples, REACH_PERCENT=_REACH_PERCENT
            )
            if quality.occlusion
            else None
        )

    def resize(self, resources: Resources, width: int, height: int) -> None:
        self._solid, self._depth = resources.scene_target(width, height, self._samples)
        self._is_new = True
        if self._occlude:
            self._occlusion = resources.texture_target(width, height)

    def clear(self, box: Box) -> None:
        """Start a picture in which everything solid will lie within `box`."""
        size = self._solid.width, self._solid.height
        reach = size[1] * _REACH_PERCENT // 100 if self._occlude else 0
        self._box = (0, 0, *size) if self._lay.computes else _grown(box, reach)
        self._cleared = _grown(self._box, reach + _FILTER_PIXELS)
        self.enter()
        if self._is_new or not self._lay.computes:
            gl.glClearColor(0.0, 0.0, 0.0, 0.0)
            gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        else:
            # Cards built for computing clear sample by sample. This wipes only those in use.
            self._wipe.use(color=(0.0, 0.0, 0.0, 0.0))
            gl.glBindVertexArray(self._no_vertices)
            gl.glDepthFunc(gl.GL_GREATER)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
            gl.glDepthFunc(gl.GL_LESS)
        self._is_new = False
        self.leave()

    def enter(self) -> None:
        """Send what is drawn into the layer, until `leave`."""
        self._solid.bind()
        gl.glScissor(*self._cleared)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glEnable(gl.GL_DEPTH_TEST)

    def leave(self) -> None:
        gl.glDisable(gl.GL_SCISSOR_TEST)
        gl.glDisable(gl.GL_DEPTH_TEST)

    def lay_over(self, picture: Target, view: dict[str, ArrayLike]) -> None:
        gl.glEnable(gl.GL_SCISSOR_TEST)
        if self._occlude:
            bind_texture(_DEPTH_UNIT, self._depth, self._kind)
            gl.glScissor(*_grown(self._box, _FILTER_PIXELS))
            self._occlude.run(self._occlusion, **view, depths=_DEPTH_UNIT)
            bind_texture(_OCCLUSION_UNIT, self._occlusion.texture)
        bind_texture(_LAYER_UNIT, self._solid.texture, self._kind)
        gl.glScissor(*self._box)
        self._lay.run(picture, **view, layer=_LAYER_UNIT, occlusion=_OCCLUSION_UNIT)
        gl.glDisable(gl.GL_SCISSOR_TEST)


def _grown(box: Box, margin: int) -> Box:
    left, bottom, width, height = box
    return left - margin, bottom - margin, width + 2 * margin, height + 2 * margin
