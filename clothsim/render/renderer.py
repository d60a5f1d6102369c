"""The renderer: a list of passes into a framebuffer of its own."""

import ctypes
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pyglet import gl

from clothsim.errors import ClothsimError
from clothsim.render.camera import Camera
from clothsim.render.cloth import ClothMesh, ClothPass
from clothsim.render.layer import Layer
from clothsim.render.markers import MarkerPass
from clothsim.render.resources import Resources, Target, copy_picture, integer
from clothsim.render.shadow import ShadowPass
from clothsim.render.stage import Stage, outline_indices
from clothsim.render.studio import StudioPass

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "software", "basic render")
_PIN_COLOR, _PIN_RADIUS = (0.95, 0.62, 0.16), 0.008
_HANDLE_COLOR, _HANDLE_RADIUS = (0.2, 0.75, 1.0), 0.013


def describe_context() -> tuple[str, str]:
    """The current context's renderer and OpenGL version, as its driver names them."""
    renderer, version = (
        (ctypes.cast(gl.glGetString(name), ctypes.c_char_p).value or b"").decode(errors="replace")
        for name in (gl.GL_RENDERER, gl.GL_VERSION)
    )
    return renderer, version


class Renderer:
    """Draws a stage with the current OpenGL 3.3 context, which must stay current.

    Call `set_stage` when the mesh changes, `set_positions` when it moves, then `draw`, then
    `blit` or `read_pixels`. `samples` is the multisampling; with 0, edges get a cheaper blur.
    """

    def __init__(self, width: int, height: int, samples: int = 4) -> None:
        self.name = describe_context()[0]
        self.software = any(word in self.name.lower() for word in _SOFTWARE_RENDERERS)
        self.samples = min(samples, integer(gl.GL_MAX_SAMPLES))
        self._lasting, self._sized, self._staged = Resources(), Resources(), Resources()
        if not self.software:
            self._shadows = ShadowPass(self._lasting, size=2048, taps=12)
        elif samples:
            self._shadows = ShadowPass(self._lasting, size=768, taps=4)
        else:
            self._shadows = ShadowPass(self._lasting, size=512, taps=2)
        self._layer = Layer(self._lasting, self.samples)
        self._cloth = ClothPass(self._lasting)
        self._markers = MarkerPass(self._lasting)
        self._studio = StudioPass(self._lasting)
        self._stage: Stage | None = None
        self.width = self.height = 0
        self.resize(width, height)

    def resize(self, width: int, height: int) -> None:
        """Change the picture's size in pixels; free if it is the same."""
        width, height = max(width, 1), max(height, 1)  # A minimised window reports 0.
        if (width, height) == (self.width, self.height):
            return
        largest = integer(gl.GL_MAX_RENDERBUFFER_SIZE)
        if max(width, height) > largest:
            raise ClothsimError(f"{self.name} draws at most {largest} pixels a side; use fewer")
        self._sized.close()
        self._picture = self._sized.texture_target(width, height)
        self._layer.resize(self._sized, width, height)
        self._studio.resize(self._sized, width, height)
        self.width, self.height = width, height

    def set_stage(self, stage: Stage) -> None:
        """Upload a mesh, at its start positions."""
        self._stage = None
        self._staged.close()
        self._mesh = ClothMesh(self._staged, stage)
        # Software needs exact bounds to save on pixels; a GPU needs cheap ones for huge meshes.
        self._outline = slice(None) if self.software else outline_indices(stage.positions)
        self._size = max(float(np.ptp(stage.positions[self._outline], axis=0).max()), 1e-6)
        self._centre, self._radius = np.zeros(3), self._size
        self._middle = (stage.reach.min(axis=0) + stage.reach.max(axis=0)) / 2
        self._floor = stage.floor_height
        self._stage = stage
        self.set_positions(stage.positions)

    def set_positions(self, positions: NDArray[np.float32]) -> None:
        """Move the cloth to (vertices, 3) positions. The array is not kept."""
        if self._stage is None or positions.shape != self._stage.positions.shape:
            raise ValueError("the positions do not belong to the stage that was set")
        self._mesh.move(np.asarray(positions, dtype=np.float32))
        self._pins = positions[self._stage.pinned]
        self._extent = outline = positions[self._outline].astype(np.float64)
        if np.isfinite(outline).all():
            low, high = outline.min(axis=0), outline.max(axis=0)
            self._centre = (low + high) / 2
            self._radius = max(float(np.linalg.norm(high - low)) / 2, 1e-6)
            # The floor is only scenery: it gives way to a cloth that stretches or falls to it,
            # and comes back only once the cloth is well clear, so that it does not bob.
            self._floor = min(
                max(self._floor, low[1] - 0.6 * self._size),
                low[1] - 0.01 * self._size,
                self._stage.floor_height,
            )

    def draw(
        self,
        camera: Camera,
        *,
        wireframe: bool = False,
        pins: bool = True,
        handle: ArrayLike | None = None,
    ) -> None:
        """Draw a picture. `handle` is the point (3,) at which the cloth is held, if it is."""
        if self._stage is None:
            raise ValueError("there is nothing to draw before set_stage")
        _enter_state()
        view = self._view(camera) | self._shadows.draw(
            self._mesh.draw, self._centre, self._radius, self._stage.light_azimuth
        )
        self._studio.draw(self._picture, view)
        with self._layer.over(self._picture, self._screen_box(camera)):
            self._cloth.draw(self._mesh, view, self._wire_opacity(camera) if wireframe else 0.0)
            if pins:
                self._markers.draw(view, self._pins, _PIN_COLOR, _PIN_RADIUS)
        if handle is not None:
            self._markers.draw(view, handle, _HANDLE_COLOR, _HANDLE_RADIUS)
        _leave_state()

    def blit(self, width: int | None = None, height: int | None = None) -> None:
        """Copy the picture to the window, stretched if its framebuffer has another size."""
        window = Target(0, width or self.width, height or self.height)
        gl.glDisable(gl.GL_SCISSOR_TEST)
        copy_picture(self._picture, window)
        window.bind()

    def read_pixels(self) -> NDArray[np.uint8]:
        """The picture as (height, width, 4) sRGB and opaque alpha, top row first."""
        pixels = np.empty((self.height, self.width, 4), np.uint8)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._picture.framebuffer)
        gl.glPixelStorei(gl.GL_PACK_ALIGNMENT, 4)
        gl.glReadPixels(
            0, 0, self.width, self.height, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels.ctypes.data
        )
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)
        return np.ascontiguousarray(pixels[::-1])

    def close(self) -> None:
        """Free the GPU's memory. The context must still be current."""
        self._stage = None
        for resources in (self._staged, self._sized, self._lasting):
            resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _view(self, camera: Camera) -> dict[str, ArrayLike]:
        """The uniforms that `studio.glsl` declares for every pass."""
        aspect = self.width / self.height
        # Clip planes that hug the cloth keep depth precise at any scale.
        depth = float((camera.eye - self._centre) @ camera.axes[2])
        near = max(depth - 2 * self._radius, 0.005 * camera.distance)
        far = max(depth + 2 * self._radius, 2 * camera.distance, 2 * near)
        return {
            "world_to_clip": camera.matrix(aspect, near, far),
            "camera_axes": camera.axes.T,
            "eye": camera.eye,
            "view_slopes": camera.slopes(aspect),
            "stage_centre": (self._middle[0], self._floor, self._middle[2]),
            "stage_size": self._size,
        }

    def _screen_box(self, camera: Camera) -> tuple[int, int, int, int]:
        """Left, bottom, width and height of a part of the picture that holds everything solid."""
        size = (self.width, self.height)
        if not self.software or not np.isfinite(self._extent).all():
            return 0, 0, *size
        screen = camera.project(self._extent, size)
        if screen[:, 2].min() <= 0:
            return 0, 0, *size
        margin = 2 * _PIN_RADIUS * self.height + 4
        left, top = np.clip(screen[:, :2].min(axis=0) - margin, 0, size).astype(int).tolist()
        right, bottom = np.clip(screen[:, :2].max(axis=0) + margin, 0, size).astype(int).tolist()
        return left, self.height - bottom, right - left, bottom - top

    def _wire_opacity(self, camera: Camera) -> float:
        """Fainter as the edges crowd together, so that a fine mesh does not turn white."""
        assert self._stage is not None
        edge = self._size / np.sqrt(len(self._stage.positions))
        pixels = edge * self.height / (2 * camera.distance * camera.slopes(1.0)[1])
        return float(np.clip(pixels / 30, 0.04, 0.4))


def _enter_state() -> None:
    """Undo whatever the panels, which share the context, may have left on."""
    for feature in (gl.GL_BLEND, gl.GL_CULL_FACE, gl.GL_SCISSOR_TEST):
        gl.glDisable(feature)
    gl.glDepthFunc(gl.GL_LEQUAL)
    gl.glDepthMask(gl.GL_TRUE)
    gl.glBlendEquation(gl.GL_FUNC_ADD)
    gl.glBlendFunc(gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)  # Shaders give premultiplied alpha.


def _leave_state() -> None:
    gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
    gl.glBindVertexArray(0)
    gl.glUseProgram(0)
    gl.glActiveTexture(gl.GL_TEXTURE0)
