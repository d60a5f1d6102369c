"""Shadows: a depth map for folds on folds, and its blurred silhouette for the floor."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.camera import Vector, view_axes
from clothsim.render.resources import Resources, bind_texture

_DEPTH_UNIT, _SILHOUETTE_UNIT = 0, 1
_SILHOUETTE_SIZE = 128
_LIGHT_ELEVATION = 42.0
# The blur needs an empty border to fade out in.
_MARGIN = 1.25


class ShadowPass:
    """Draws the shadow casters from the key light."""

    def __init__(self, resources: Resources, size: int, taps: int) -> None:
        """`size` is the depth map's side; `taps` the look-ups a pixel, at least 2."""
        self._taps = taps
        self._depth = resources.texture_target(size, size, depth=True)
        self._half_blurred = resources.texture_target(_SILHOUETTE_SIZE, _SILHOUETTE_SIZE)
        self._silhouette = resources.texture_target(_SILHOUETTE_SIZE, _SILHOUETTE_SIZE)
        self._caster = resources.program("flat.vert", "flat.frag")
        self._blur = resources.program("screen.vert", "silhouette.frag")
        self._no_vertices = resources.vertex_array()

    def draw(
        self, draw_casters: Callable[[], None], centre: Vector, radius: float, azimuth: float
    ) -> dict[str, ArrayLike]:
        """Fill the maps for casters within a sphere; return the uniforms that read them."""
        axes = view_axes(azimuth, _LIGHT_ELEVATION)
        half_width = _MARGIN * radius
        transform = np.eye(4)
        transform[:3, :3] = axes * np.array([[1], [1], [-1]]) / half_width
        transform[:3, 3] = -transform[:3, :3] @ centre

        self._depth.bind()
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glEnable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glPolygonOffset(math.sqrt(self._taps), 4.0)  # As far as the look-up's taps reach.
        self._caster.use(transform=transform)
        draw_casters()
        gl.glDisable(gl.GL_POLYGON_OFFSET_FILL)
        gl.glDisable(gl.GL_DEPTH_TEST)

        units = {"shadow_depth": _DEPTH_UNIT, "silhouette": _SILHOUETTE_UNIT}
        bind_texture(_DEPTH_UNIT, self._depth.texture)
        bind_texture(_SILHOUETTE_UNIT, self._silhouette.texture)
        gl.glBindVertexArray(self._no_vertices)
        for target, first in ((self._half_blurred, 1), (self._silhouette, 0)):
            target.bind()
            self._blur.use(**units, first_pass=first)
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
            bind_texture(_SILHOUETTE_UNIT, target.texture)
        return {
            **units,
            "world_to_light": transform,
            "shadow_taps": self._taps,
            "key_light": axes[2],
            "shadow_texel": (1 / self._depth.width, 2 * half_width / self._depth.width),
        }
