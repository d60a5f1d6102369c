"""Writing the frames that the window shows to an animation file."""

from pathlib import Path

import numpy as np

from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.app.worker.messages import Frame
from clothsim.errors import ClothsimError
from clothsim.formats.animations.stage import Setting, Stage
from clothsim.model.playback import shapes_of
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.storage.exporting import AnimationWriter, open_animation, surfaces_of


class Export:
    """Runs from the current frame until it is stopped, or the cloth is replaced by another."""

    def __init__(self, session: Session, notices: Notices) -> None:
        self._session, self._notices = session, notices
        self.writer: AnimationWriter | None = None

    def start(self, path: Path) -> None:
        session = self._session
        if session.mesh is None or session.frame is None:
            raise ClothsimError("There is nothing to export until the simulation has started")
        self.stop()
        self._assembly = assembly = session.mesh.assembly
        self._bodies = [collider.mesh for collider in session.shown_scene.collider]
        scene, frame = session.shown_scene, session.frame
        setting = Setting(_stage(scene, frame))
        self.writer = open_animation(path, scene, assembly, frame.positions, None, setting)

    def add_frame(self) -> None:
        writer, mesh, frame = self.writer, self._session.mesh, self._session.frame
        if writer is None or mesh is None or frame is None:
            return
        if mesh.assembly is not self._assembly:
            old, new = self._assembly, mesh.assembly
            try:
                if not np.array_equal(old.positions[old.triangles], new.positions[new.triangles]):
                    raise ClothsimError("the cloth has changed")
                if not np.array_equal(old.triangles, new.triangles):
                    writer.change_surfaces(surfaces_of(mesh.scene, new))
            except ClothsimError as reason:
                self._notices.warn(f"The export ends here: {reason}")
                self.stop()
                return
            self._assembly = new
        # Once a collider is removed, the poses are no longer those of the first bodies.
        bodies = [collider.mesh for collider in mesh.scene.collider]
        is_as_started = bodies[: len(self._bodies)] == self._bodies
        try:
            if frame.simulation_seconds is not None:
                writer.write(
                    frame.positions, stage=_stage(mesh.scene, frame) if is_as_started else None
                )
        except ClothsimError as error:
            self.writer = None
            writer.abort()
            self._notices.warn(f"The export stopped: {error}")

    def stop(self) -> None:
        writer, self.writer = self.writer, None
        if writer is None:
            return
        try:
            writer.close()
        except ClothsimError as error:
            self._notices.warn(f"The export is incomplete: {error}")
        else:
            length = f"{writer.frames} frames, {writer.frames * FRAME_SECONDS:.1f} s"
            self._notices.tell(f"Saved {writer.path.name}: {length}", echo=True)


def _stage(scene: Scene, frame: Frame) -> Stage:
    return Stage(frame.poses, shapes_of(scene.collider, frame.postures))
