"""The anti-aliased layer that holds everything solid, over the studio."""

from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.pixels import PixelPass
from clothsim.render.quality import Quality
from clothsim.render.resources import Resources, Target, bind_texture, integer

Box = tuple[int, int, int, int]
"""Left, bottom, width and height in pixels."""

_LAYER_UNIT, _OCCLUSION_UNIT, _DEPTH_UNIT = 6, 7, 11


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
        self._occlude = (
            PixelPass(resources, "occlusion.glsl", SAMPLES=self._samples)
            if quality.occlusion
            else None
        )

    def resize(self, resources: Resources, width: int, height: int) -> None:
        self._solid, self._depth = resources.scene_target(width, height, self._samples)
        if self._occlude:
            self._occlusion = resources.texture_target((width + 1) // 2, (height + 1) // 2)

    def clear(self, box: Box) -> None:
        """Start a picture in which everything solid will lie within `box`."""
        # Contacts darken the floor beside them too, and compute shaders know no scissor.
        whole = self._occlude or self._lay.computes
        self._box = (0, 0, self._solid.width, self._solid.height) if whole else box
        self.enter()
        gl.glClearColor(0.0, 0.0, 0.0, 0.0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        self.leave()

    def enter(self) -> None:
        """Send what is drawn into the layer, until `leave`."""
        left, bottom, width, height = self._box
        self._solid.bind()
        gl.glScissor(left - 4, bottom - 4, width + 8, height + 8)  # Smoothing reads past the box.
        gl.glEnable(gl.GL_SCISSOR_TEST)
        gl.glEnable(gl.GL_DEPTH_TEST)

    def leave(self) -> None:
        gl.glDisable(gl.GL_SCISSOR_TEST)
        gl.glDisable(gl.GL_DEPTH_TEST)

    def lay_over(self, picture: Target, view: dict[str, ArrayLike]) -> None:
        if self._occlude:
            bind_texture(_DEPTH_UNIT, self._depth, self._kind)
            self._occlude.run(self._occlusion, **view, depths=_DEPTH_UNIT)
            bind_texture(_OCCLUSION_UNIT, self._occlusion.texture)
        bind_texture(_LAYER_UNIT, self._solid.texture, self._kind)
        gl.glScissor(*self._box)
        gl.glEnable(gl.GL_SCISSOR_TEST)
        self._lay.run(picture, **view, layer=_LAYER_UNIT, occlusion=_OCCLUSION_UNIT)
        gl.glDisable(gl.GL_SCISSOR_TEST)
