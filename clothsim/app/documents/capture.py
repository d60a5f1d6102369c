"""Videos and screenshots of the view, saved in the working folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.app.naming import unused_path
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.app.viewport.view import View
from clothsim.app.worker.ring import SLOTS
from clothsim.errors import ClothsimError
from clothsim.formats.output import check_writable
from clothsim.formats.pictures import save_picture
from clothsim.model.scene import FRAME_SECONDS

if TYPE_CHECKING:
    from clothsim.formats.video import VideoWriter


class Capture:
    """A failure to write is a notice, never the end of the session."""

    def __init__(self, session: Session, view: View, notices: Notices) -> None:
        self._session, self._view, self._notices = session, view, notices
        self._video: VideoWriter | None = None

    @property
    def recording(self) -> bool:
        return self._video is not None

    @property
    def recorded_seconds(self) -> float:
        return self._video.frames * FRAME_SECONDS if self._video else 0.0

    def toggle_recording(self) -> None:
        if self._video:
            self.stop_recording()
            return
        # PyAV is slow to import, and most sessions never record.
        from clothsim.formats.video import VideoWriter

        try:
            # Even sides, which is what H.264 stores. The size is kept if the window changes.
            width, height = (side - side % 2 for side in self._view.size)
            self._video = VideoWriter(self._new_path(".mp4"), width, height)
        except ClothsimError as error:
            self._notices.warn(f"Not recording: {error}")
        else:
            # The worker may run only just ahead of a window that draws every frame.
            self._session.set_pace(lead=2)

    def add_frame(self) -> None:
        """Record the session's current frame, if a recording is running; in slow motion, often."""
        if video := self._video:
            try:
                count = round(1 / self._session.pace.speed)
                for number in range(1, count + 1):
                    video.write(self._view.picture((video.width, video.height), number / count))
            except ClothsimError as error:
                video.abort()
                self._detach()
                self._notices.warn(f"Recording stopped: {error}")

    def stop_recording(self) -> None:
        if (video := self._video) is None:
            return
        seconds = self.recorded_seconds
        self._detach()
        try:
            video.close()
        except ClothsimError as error:
            self._notices.warn(f"The video may be incomplete: {error}")
            return
        if video.frames:
            news = f"Saved {video.path.name}: {video.frames} frames, {seconds:.1f} s"
            self._notices.tell(news, echo=True)
        else:
            self._notices.tell("No frame was simulated, so no video was saved")

    def screenshot(self) -> None:
        if self._session.frame is None:
            self._notices.tell("There is nothing to take a screenshot of yet")
            return
        try:
            path = self._new_path(".png")
            save_picture(path, self._view.picture(self._view.size))
        except ClothsimError as error:
            self._notices.warn(f"No screenshot: {error}")
        else:
            self._notices.tell(f"Saved {path.name}", echo=True)

    def _detach(self) -> None:
        self._video = None
        self._session.set_pace(lead=SLOTS)

    def _new_path(self, suffix: str) -> Path:
        return check_writable(unused_path(self._session.scene.name, suffix))
