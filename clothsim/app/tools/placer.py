"""Moving, turning and resizing what cannot push its way there: cloth, panels and keyframes."""

import numpy as np

from clothsim.app.editing.items import Item
from clothsim.app.editing.keyframes import with_key_displaced
from clothsim.app.editing.placing import motion_about, with_displaced
from clothsim.app.editor import Editor
from clothsim.app.session import Session
from clothsim.app.viewport.view import View
from clothsim.model.collider import Displacement
from clothsim.render.camera import Vector


class Placer:
    """It is used as `Mover` is. The view shows the drag, and the scene takes it in at its end."""

    def __init__(self, session: Session, view: View, editor: Editor) -> None:
        self._session, self._view, self._editor = session, view, editor
        self._item: Item | None = None
        self._key: int | None = None
        self._centre, self._by, self._scene = np.zeros(3), Displacement(), session.scene

    def take(self, item: Item, centre: Vector) -> bool:
        """Take hold, to turn about (3,) `centre`. Cloth has to wait until the last edit shows."""
        if not self._session.caught_up and self._editor.present_key is None:
            return False
        self._item, self._key, self._scene = item, self._editor.present_key, self._session.scene
        self._centre, self._by, self._view.preview = centre, Displacement(), None
        return True

    def shift(self, by: Vector) -> None:
        self._show(Displacement(offset=by.clip(-1e3, 1e3).round(3)))

    def turn(self, axis: int, degrees: float) -> None:
        self._show(Displacement(rotate=degrees * np.eye(3)[axis]))

    def resize(self, factor: float) -> None:
        self._show(Displacement(scale=factor))

    def let_go(self) -> None:
        item, by, scene, self._item = self._item, self._by, self._session.scene, None
        if item is None or scene is not self._scene:  # An undo or a new scene took it away.
            return
        if not (by.offset.any() or by.rotate.any() or by.scale != 1):
            return
        if self._key is None:
            self._editor.start_with(with_displaced(scene, item, self._centre, by))
        else:
            self._editor.rescript(with_key_displaced(scene, item, self._key, by))

    def settle(self) -> None:
        """Call it every redraw. The view keeps the drag until the frame on show has the edit."""
        is_held = self._item is not None and self._session.scene is self._scene
        if not is_held and (self._session.caught_up or self._item):
            self._item = self._view.preview = None

    def _show(self, by: Displacement) -> None:
        if self._item is None:
            return
        if self._view.preview is None and self._key is None:  # It is the start that is moved.
            self._session.set_paused(True)
            self._session.reset(quietly=True)
        self._by, self._view.preview = by, (self._item, motion_about(self._centre, by))
