"""Undo and redo. Scenes are immutable, so the history is simply a list of them."""

from collections.abc import Callable

from clothsim.app.session import Session
from clothsim.model.scene import Scene

_DEPTH = 100


class UndoHistory:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._scenes = [session.scene]
        self._place = 0

    @property
    def can_undo(self) -> bool:
        return self._place > 0

    @property
    def can_redo(self) -> bool:
        return self._place < len(self._scenes) - 1

    def note(self) -> None:
        """Make a step of any change. Call it between gestures, so that a whole drag is one."""
        scene, noted = self._session.scene, self._scenes[self._place]
        # Before the first frame, a change is most likely the fit of the resolution to the backend.
        if scene is noted or self._session.frame is None or scene == noted:
            self._scenes[self._place] = scene
        else:
            self._scenes = [*self._scenes[: self._place + 1], scene][-_DEPTH:]
            self._place = len(self._scenes) - 1

    def amend(self, change: Callable[[Scene], Scene]) -> None:
        """Change every step of the present scene, so that the change is not one to undo."""
        self.note()
        name = self._session.scene.name
        self._scenes = [change(scene) if scene.name == name else scene for scene in self._scenes]

    def undo(self) -> None:
        self._go(-1)

    def redo(self) -> None:
        self._go(1)

    def _go(self, steps: int) -> None:
        self.note()
        if 0 <= self._place + steps < len(self._scenes):
            self._place += steps
            scene = self._scenes[self._place]
            self._session.edit(scene, restart=scene.name != self._session.scene.name)
