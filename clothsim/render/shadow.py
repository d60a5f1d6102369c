"""Shadows: a depth map for folds on folds, and its blurred silhouette for the floor."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.camera import Vector, view_axes
from clothsim.render.program import Program
from clothsim.render.quality import Quality
from clothsim.render.resources import Resources, bind_texture

DEPTH_UNIT, _SILHOUETTE_UNIT = 0, 1
_LIGHT_ELEVATION = 46.0
# The blur needs an empty border to fade out in.
_MARGIN = 1.15
_SLACK = 1.15


class ShadowPass:
    """Draws the shadow casters from the key light."""

    def __init__(self, resources: Resources, quality: Quality) -> None:
        self._taps = quality.shadow_taps
        self._depth = resources.texture_target(quality.shadow_size, quality.shadow_size, depth=True)
        side = quality.floor_shadow_size
        self._half_blurred = resources.texture_target(side, side)
        self._silhouette = resources.texture_target(side, side)
        self._comparing = resources.comparing_sampler()
        self._caster = resources.program("flat.vert", "flat.frag")
        self._blurs = [
            resources.program("screen.vert", "silhouette.frag", FIRST=first, REACH=side // 20)
            for first in (True, False)
        ]
        self._no_vertices = resources.vertex_array()
        self.forget()

    def forget(self) -> None:
        """Fit the map afresh at the next draw."""
        self._centre, self._half_width = np.zeros(2), 0.0

    def draw(
        self,
        draw_casters: Callable[[Program, Vector], None],
        points: Vector,
        azimuth: float,
        floor: float,
    ) -> dict[str, ArrayLike]:
        """Fill the maps for casters among `points` (N, 3); return the uniforms that read them."""
        axes = view_axes(azimuth, _LIGHT_ELEVATION)
        transform = self._fit(axes, points)
        self._depth.bind()
        for feature in (gl.GL_DEPTH_TEST, gl.GL_POLYGON_OFFSET_FILL, gl.GL_DEPTH_CLAMP):
            gl.glEnable(feature)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        gl.glPolygonOffset(math.sqrt(self._taps), 4.0)  # As far as the look-up's taps reach.
        draw_casters(self._caster, transform)
        for feature in (gl.GL_DEPTH_TEST, gl.GL_POLYGON_OFFSET_FILL, gl.GL_DEPTH_CLAMP):
            gl.glDisable(feature)

        units = {"shadow_depth": DEPTH_UNIT, "silhouette": _SILHOUETTE_UNIT}
        bind_texture(DEPTH_UNIT, self._depth.texture)
        bind_texture(_SILHOUETTE_UNIT, self._silhouette.texture)
        gl.glBindSampler(DEPTH_UNIT, 0)
        gl.glBindVertexArray(self._no_vertices)
        # From map coordinates to the height above the floor, in widths of the map.
        height = (np.linalg.inv(transform)[1] - (0, 0, 0, floor)) / (2 * self._half_width)
        for blur, target in zip(self._blurs, (self._half_blurred, self._silhouette), strict=True):
            target.bind()
            blur.use(**units, height=height, texel=(1 / target.width,))
            gl.glDrawArrays(gl.GL_TRIANGLES, 0, 3)
            bind_texture(_SILHOUETTE_UNIT, target.texture)
        gl.glBindSampler(DEPTH_UNIT, self._comparing)
        return {
            **units,
            "world_to_light": transform,
            "key_light": axes[2],
            "shadow_texel": (1 / self._depth.width, 2 * self._half_width / self._depth.width),
        }

    def _fit(self, axes: Vector, points: Vector) -> Vector:
        """World to the map's cube. It stays put while it can, or still edges would crawl."""
        local = axes @ points.T
        low, high = local.min(axis=1), local.max(axis=1)
        needed = max(_MARGIN * float((high - low)[:2].max()) / 2, 1e-6)
        overhang = _MARGIN * np.abs([low[:2] - self._centre, high[:2] - self._centre]).max()
        if overhang > self._half_width or needed * _SLACK**3 < self._half_width:
            self._centre, self._half_width = (low + high)[:2] / 2, _SLACK * needed
        half_depth = (high[2] - low[2]) / 2 + 0.1 * needed
        scales = np.array([1 / self._half_width, 1 / self._half_width, -1 / half_depth])
        transform = np.eye(4)
        transform[:3, :3] = axes * scales[:, None]
        transform[:3, 3] = -scales * (*self._centre, (low[2] + high[2]) / 2)
        return transform
