"""The picture of the cloth and the camera that takes it."""

import math

import numpy as np
from numpy.typing import NDArray

from clothsim.app.session import Session
from clothsim.app.worker import messages
from clothsim.render.camera import Camera, Vector
from clothsim.render.renderer import Renderer
from clothsim.render.stage import outline_indices
from clothsim.render.staging import scripted_poses, stage_scene


class View:
    """Draws the session's latest frame, and only when the picture would differ from the last."""

    def __init__(self, session: Session) -> None:
        self.camera = Camera()
        self.wireframe = False
        self.handle: Vector | None = None
        """Where a tool holds the cloth, (3,) m."""
        self.size = (16, 16)
        """Pixels."""
        self._session = session
        self._renderer = Renderer(*self.size)
        if self._renderer.software:
            # Anti-aliasing triples the cost of software rendering, on cores the cloth needs.
            self._renderer.close()
            self._renderer = Renderer(*self.size, "low")
        self._mesh: messages.Mesh | None = None
        self._frame: messages.Frame | None = None
        self._drawn_with: object = None

    def frame_cloth(self) -> None:
        """Move the camera, without turning it, so that the cloth fills the view."""
        if frame := self._session.frame:
            outline = frame.positions[outline_indices(frame.positions)]
            if np.isfinite(outline).all():
                self.camera.frame(outline, self.size[0] / self.size[1], fill=0.75)

    def show(self) -> None:
        """Put the picture in the bottom left corner of the window."""
        if self._session.frame:
            self._draw(self.size)
            self._renderer.blit()

    def picture(self, size: tuple[int, int]) -> NDArray[np.uint8]:
        """The view without the panels, (height, width, 4). There must be a frame."""
        self._draw(size)
        return self._renderer.read_pixels()

    def close(self) -> None:
        self._renderer.close()

    def _draw(self, size: tuple[int, int]) -> None:
        mesh, frame = self._session.mesh, self._session.frame
        assert mesh is not None and frame is not None
        if mesh is not self._mesh:
            self._stage(mesh)
        if frame is not self._frame:
            self._renderer.set_positions(
                frame.positions, scripted_poses(mesh.scene, frame.number / 60)
            )
            self._frame, self._drawn_with = frame, None
        handle = None if self.handle is None else tuple(self.handle)
        settings = (size, self.wireframe, handle, *self.camera.eye, *self.camera.target)
        if settings != self._drawn_with:
            self._renderer.resize(*size)
            self._renderer.draw(self.camera, wireframe=self.wireframe, handle=handle)
            self._drawn_with = settings

    def _stage(self, mesh: messages.Mesh) -> None:
        stage, camera = stage_scene(mesh.scene, mesh.assembly, self.size[0] / self.size[1])
        self._renderer.set_stage(stage)
        # A new backend or a finer mesh of the same cloth leaves the user's camera alone.
        if self._mesh is None or not _look_alike(mesh, self._mesh):
            self.camera = camera
        self._mesh = mesh


def _look_alike(first: messages.Mesh, second: messages.Mesh) -> bool:
    extents = [np.ptp(mesh.assembly.positions, axis=0).max() for mesh in (first, second)]
    return first.scene.name == second.scene.name and math.isclose(*extents, rel_tol=0.05)
