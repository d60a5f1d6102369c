"""Keeps a draft of the scene for as long as it has unsaved edits."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from clothsim.app.documents.drafts import Draft
from clothsim.app.naming import file_stem
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.errors import ClothsimError
from clothsim.model.scene import Scene

_INTERVAL_SECONDS = 1.0
"""Between two writes, however fast a slider moves."""


class Autosave:
    """The disk is written by a thread, which alone touches the draft until `close`."""

    def __init__(self, session: Session, notices: Notices) -> None:
        self._session, self._notices = session, notices
        self._thread = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None
        self._due = 0.0
        self._draft: Draft | None = None
        self._drafted: Scene | None = None
        """What the thread was last given."""
        self._restored: tuple[Draft, Scene] | None = None
        self._has_run = False
        """Whether the restored scene has been on show, if only between two writes."""
        self._failing = False

    def restore(self, draft: Draft, scene: Scene) -> None:
        """Run the scene of an earlier window's draft, as edits that are still unsaved."""
        self._session.edit(scene, restart=True)
        self._restored, self._has_run = (draft, scene), False

    def poll(self) -> None:
        if self._restored and not self._has_run:
            self._has_run = self._restored[1] == self._session.shown_scene
        if self._job and self._job.done():
            self._finish_job()
        if self._job is None and time.monotonic() >= self._due:
            self._start_job()

    def close(self) -> None:
        """Bring the draft up to date and, if there is one, leave it for the next window."""
        self._finish_job()
        self._start_job()
        self._finish_job()
        self._thread.shutdown()
        if self._restored:
            self._restored[0].release()
        if self._draft:
            self._draft.release()
            if not self._failing:
                self._notices.tell("The next window will offer the unsaved edits back", echo=True)

    def _start_job(self) -> None:
        session, replaced = self._session, None
        scene = session.scene if session.unsaved else None
        # The old draft stays until its scene has run, because the backend may yet refuse it.
        if self._restored and self._has_run:
            replaced, self._restored = self._restored[0], None
        if scene is not self._drafted or replaced or self._failing:
            self._drafted, self._due = scene, time.monotonic() + _INTERVAL_SECONDS
            self._job = self._thread.submit(self._write, scene, replaced)

    def _finish_job(self) -> None:
        job, self._job = self._job, None
        try:
            if job:
                job.result()
                self._failing = False
        except (OSError, ClothsimError) as error:
            if not self._failing:
                self._notices.warn(f"Your edits would not survive a crash; save them ({error})")
            self._failing = True

    def _write(self, scene: Scene | None, replaced: Draft | None) -> None:
        if self._draft and (scene is None or self._draft.name != file_stem(scene.name)):
            self._draft.remove()
            self._draft = None
        if scene:
            self._draft = self._draft or Draft.create(scene)
            self._draft.write(scene)
        if replaced:
            replaced.remove()
