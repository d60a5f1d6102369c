"""Choosing anything in the view, and moving, turning and resizing it with handles."""

import math
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from clothsim.app.editing.items import Item
from clothsim.app.editing.keyframes import pivot_of
from clothsim.app.editor import Editor
from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools.handles import Handle, Kind, handle_under, handles_at
from clothsim.app.tools.mover import Mover
from clothsim.app.tools.placer import Placer
from clothsim.app.tools.tool import Pointer, Tool, drawable
from clothsim.app.viewport.picking import along_line, meet_plane
from clothsim.app.viewport.view import View
from clothsim.model.motion import transformed
from clothsim.model.scene import FRAME_SECONDS
from clothsim.render.camera import Vector

_SNAP_DEGREES = 15
_AWAY = 0.2  # of a body's size
_FACTORS = (0.1, 10.0)  # in one drag


class ArrangeTool(Tool):
    """A further click goes on to what lies behind, so that a covered collider can be reached."""

    name, help = "arrange", "Arrange: select, move, turn and resize"
    icon, key = theme.Icon.ARRANGE, imgui.Key.c

    def __init__(
        self, session: Session, view: View, editor: Editor, mover: Mover, placer: Placer
    ) -> None:
        super().__init__(session, view)
        self._editor, self._mover, self._placer = editor, mover, placer
        self._hand: Mover | Placer | None = None
        """None while something is held, but the last edit has to show before it can be taken."""
        self._held: Handle | None = None
        """None while it is the thing itself that is held, or nothing."""
        self._centre = self._anchor = np.zeros(3)
        """Where the gizmo was at the press, and the point that the mouse took, less the travel."""
        self._behind: Item | None = None
        """What to select if the press turns out to be a click."""
        self._reading = ""

    @property
    def hint(self) -> str:
        if self._editor.present_key is not None:
            return "The gizmo moves this keyframe."
        if self._view.selection is None:
            return "Click something to select it. Click again for what lies behind it."
        return ""

    def press(self, pointer: Pointer) -> bool:
        origin, self._behind = self._origin(), None
        handle = handle_under(pointer.place, self.handles(pointer))
        if handle is None or origin is None:
            return self._choose(pointer)
        self._centre = origin - self._travel
        if (anchor := self._point(pointer, handle)) is None:
            return False
        self._held, self._anchor, self._hand = handle, anchor, self._take()
        return True

    def move(self, pointer: Pointer) -> None:
        held, hand = self._held, self._hand or self._take()
        self._hand = hand
        if held is None and not imgui.is_mouse_dragging(imgui.MouseButton_.left):
            return
        self._behind = None
        if hand is None or (point := self._point(pointer, held)) is None:
            return
        before, after = self._anchor - self._centre, point - self._centre
        if held is None or held.kind == "move":
            self._reading = f"{np.linalg.norm(after - before):.3f} m" if held else ""
            hand.shift(after - before)
        elif held.kind == "turn":
            angle = math.degrees(math.atan2(np.cross(before, after)[held.axis], before @ after))
            step = _SNAP_DEGREES if imgui.get_io().key_ctrl else 1
            degrees = step * round(angle / step)
            self._reading = f"{degrees}°"
            hand.turn(held.axis, degrees)
        else:
            factor = round(float(np.clip(math.hypot(*after) / math.hypot(*before), *_FACTORS)), 2)
            self._reading = f"× {factor:.2f}"
            hand.resize(factor)

    def release(self) -> None:
        hand, self._hand, self._held, self._reading = self._hand, None, None, ""
        if hand:
            hand.let_go()
        if self._behind:
            self._editor.select(self._behind)

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        handles = self.handles(pointer)
        lit = self._held or handle_under(pointer.place, handles)
        for handle in handles:
            is_lit = lit is not None and (handle.kind, handle.axis) == (lit.kind, lit.axis)
            if is_lit or self._held is None or self._held.kind == "move":
                handle.draw(canvas, is_lit)
        if self._reading and self._held:
            centre = pointer.project(self._centre + self._travel)
            if self._held.kind != "move" and np.isfinite(centre).all():
                colour = imgui.get_color_u32(theme.TEXT)
                canvas.add_line(drawable(centre), drawable(pointer.place), colour, theme.em(0.08))
            imgui.set_tooltip(self._reading)

    def handles(self, pointer: Pointer) -> list[Handle]:
        item, origin = self._view.selection, self._origin()
        if item is None or origin is None:
            return []
        kinds: set[Kind] = {"move", "turn", "resize"}
        if item.kind == "collider":
            shape = item.table(self._session.scene).shape
            is_keyed = self._editor.present_key is not None
            if shape == "sphere" and not is_keyed:
                kinds.discard("turn")
            if shape == "plane" or (is_keyed and shape != "mesh"):
                kinds.discard("resize")
            # A body turns and grows about where it started, which would fling it from here.
            if self._walked(item.number).any():
                kinds = {"move"}
        return [handle for handle in handles_at(origin, pointer) if handle.kind in kinds]

    def _choose(self, pointer: Pointer) -> bool:
        """Select what is under the mouse. Only a collider can be dragged in the same press."""
        found = self._items_under(pointer)
        if not found:
            return False
        items, selected = list(found), self._view.selection
        if selected is not None and selected in found:
            self._behind = items[(items.index(selected) + 1) % len(items)]
        else:
            self._editor.select(selected := items[0])
            if selected.kind != "collider":
                return False
        origin = self._origin()
        self._anchor = found[selected] - self._travel
        self._centre = self._anchor if origin is None else origin - self._travel
        self._hand = self._take()
        return True

    def _items_under(self, pointer: Pointer) -> dict[Item, Vector]:
        """With the point at which the mouse meets each, the nearest first."""
        layout, found = self._view.layout, []
        if layout is None:
            return {}
        if (vertex := self._pin_under(pointer)) is not None and (pin := layout.pin_at(vertex)):
            found.append((0.0, pin, self._view.positions()[vertex]))
        if hit := self._cloth_under(pointer):
            vertex = self._uncut(hit)
            items = (
                Item("cloth", int(layout.assembly.vertex_cloth[vertex])),
                layout.panel_at(vertex),
            )
            found += [(hit.distance, item, hit.point) for item in items if item]
        if solid := self._mover.under(pointer.ray, planes=True):
            found.append((solid[1].distance, Item("collider", solid[0]), solid[1].point))
        return {item: point for _, item, point in sorted(found, key=lambda each: each[0])}

    def _take(self) -> Mover | Placer | None:
        item, layout = self._view.selection, self._view.layout
        if item is None or layout is None or (centre := self._origin()) is None:
            return None
        if self._editor.present_key is None:
            if item.kind == "collider":
                return self._mover if self._mover.take(item.number) else None
            centre = _middle(layout.assembly.start[layout.vertices(item)])
        return self._placer if self._placer.take(item, centre) else None

    def _point(self, pointer: Pointer, handle: Handle | None) -> Vector | None:
        """What the mouse points at, on the line or in the plane that a handle works in."""
        facing = pointer.camera.axes[2]
        ray = replace(pointer.ray, origin=pointer.ray.origin - self._travel)
        if handle is None:
            return meet_plane(ray, self._anchor, facing)
        axis = np.eye(3)[handle.axis]
        if handle.kind != "move":
            return meet_plane(ray, self._centre, axis if handle.kind == "turn" else facing)
        distance = along_line(ray, self._centre, axis)
        return None if distance is None else self._centre + distance * axis

    def _origin(self) -> Vector | None:
        """Where the gizmo is, if the selection has one."""
        view, session = self._view, self._session
        item, layout = view.selection, view.layout
        if item is None or layout is None or session.frame is None:
            return None
        if (table := item.table(layout.scene)) is None:
            return None
        if self._editor.present_key is not None:
            pivot, time = pivot_of(layout, item), session.frame.number * FRAME_SECONDS
            return view.previewed(item, transformed(pivot, table.transform(time, pivot)))
        if item.kind in ("cloth", "panel"):
            return _middle(view.positions()[layout.vertices(item)])
        if item.kind != "collider" or table.mass:
            return None
        return transformed(table.middle + self._walked(item.number), view.poses()[item.number])

    def _walked(self, number: int) -> Vector:
        """(3,) in its own frame: how far its animation has taken it, or 0 if that is not far."""
        shape = self._view.shapes.get(number)
        if shape is None or (mesh := self._session.shown_scene.collider[number].mesh) is None:
            return np.zeros(3)
        walked: Vector = shape.mean(axis=0) - mesh.positions.mean(axis=0)
        is_far = np.linalg.norm(walked) > _AWAY * np.ptp(mesh.positions, axis=0).max()
        return walked if is_far else np.zeros(3)


def _middle(points: np.ndarray) -> Vector:
    return np.asarray(points.mean(axis=0, dtype=np.float64))
