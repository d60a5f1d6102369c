"""Shadows: a depth map for folds on folds, and its blurred silhouette for the floor."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from pyglet import gl

from clothsim.render.camera import Vector, view_axes
from clothsim.render.gpu.pixels import PixelPass
from clothsim.render.gpu.program import Program
from clothsim.render.gpu.resources import DEPTH, Resources, bind_texture
from clothsim.render.quality import Quality
from clothsim.render.scenery.lighting import Lamps

DEPTH_UNIT, _SILHOUETTE_UNIT = 0, 1
# The blur needs an empty border to fade out in.
_MARGIN = 1.15
_SLACK = 1.15
_EASING = 0.03  # a picture


class ShadowPass:
    """Draws the shadow casters from the key light."""

    def __init__(self, resources: Resources, quality: Quality) -> None:
        self._taps = quality.shadow_taps
        self._depth = resources.texture_target(quality.shadow_size, quality.shadow_size, DEPTH)
        side = quality.floor_shadow_size
        silhouette, spare = (resources.texture_target(side, side) for _ in range(2))
        self._comparing = resources.comparing_sampler()
        self._caster = resources.program("flat.vert", "flat.frag")
        self._blurs = [
            (PixelPass(resources, "silhouette.glsl"), silhouette),
            (PixelPass(resources, "blur.glsl", DOWN=False, REACH=side // 20), spare),
            (PixelPass(resources, "blur.glsl", DOWN=True, REACH=side // 20), silhouette),
        ]
        self.forget()

    def forget(self) -> None:
        """Fit the map afresh at the next draw."""
        self._centre, self._half_width, self._eased_width = np.zeros(2), 0.0, 0.0
        self._held = np.empty((0, 3))

    def hold(self, points: Vector, lamps: Lamps) -> None:
        """Keep one fit from now on, for these (N, 3) casters and all that were given before."""
        self._held = np.concatenate([self._held, points])
        local = view_axes(lamps.azimuth, lamps.elevation) @ self._held.T
        self._held = self._held[[*local.argmin(axis=1), *local.argmax(axis=1)]]

    def draw(
        self, draw_casters: Callable[[Program, Vector], None], points: Vector, lamps: Lamps
    ) -> dict[str, ArrayLike]:
        """Fill the depth map for casters among `points` (N, 3); return the lighting's uniforms."""
        axes = view_axes(lamps.azimuth, lamps.elevation)
        self._transform = transform = self._fit(axes, np.concatenate([self._held, points]))
        # Softness goes with the map's width, which jumps at a new fit; so it follows at leisure.
        eased = self._eased_width or self._half_width
        eased += _EASING * (self._half_width - eased)
        self._eased_width = min(max(eased, self._half_width / 2), 2 * self._half_width)
        self._depth.bind()
        for feature in (gl.GL_DEPTH_TEST, gl.GL_POLYGON_OFFSET_FILL, gl.GL_DEPTH_CLAMP):
            gl.glEnable(feature)
        gl.glClear(gl.GL_DEPTH_BUFFER_BIT)
        # As far as the look-up's taps reach.
        gl.glPolygonOffset(math.sqrt(self._taps) * self._eased_width / self._half_width, 4.0)
        draw_casters(self._caster, transform)
        for feature in (gl.GL_DEPTH_TEST, gl.GL_POLYGON_OFFSET_FILL, gl.GL_DEPTH_CLAMP):
            gl.glDisable(feature)
        bind_texture(DEPTH_UNIT, self._depth.texture)
        gl.glBindSampler(DEPTH_UNIT, self._comparing)
        spacing = self._eased_width / self._depth.width
        return {
            "shadow_depth": DEPTH_UNIT,
            "silhouette": _SILHOUETTE_UNIT,
            "world_to_light": transform,
            "key_light": axes[2],
            "lamps": np.transpose([lamps.key, lamps.fill, lamps.rim]),
            "surroundings": np.transpose([lamps.sky, lamps.ground, (lamps.shadow, 0, 0)]),
            "shadow_texel": (spacing / self._half_width, 2 * spacing),
        }

    def blur(self, floor: float) -> None:
        """Turn the depth map into the silhouette for a floor at this height, m."""
        # From map coordinates to the height above the floor, in widths of the map.
        height = (np.linalg.inv(self._transform)[1] - (0, 0, 0, floor)) / (2 * self._eased_width)
        bind_texture(_SILHOUETTE_UNIT, self._depth.texture)
        for blur, target in self._blurs:
            blur.run(
                target,
                source=_SILHOUETTE_UNIT,
                height=height,
                texel=1 / target.width,
                softness=self._eased_width / self._half_width,
            )
            bind_texture(_SILHOUETTE_UNIT, target.texture)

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
