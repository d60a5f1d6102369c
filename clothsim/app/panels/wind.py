"""The wind's direction: a dial that lies as the floor does, and arrows through the scene."""

import itertools
import math

import numpy as np
from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.tools.tool import Pointer, drawable
from clothsim.app.workspace import Workspace
from clothsim.model.editing import with_values
from clothsim.render.camera import Vector

_WIDTH, _RADIUS = 4.6, 2.0  # lines of text
_FLATTEST = 0.6  # the dial's height over its width
_BREEZE = 3.0  # m/s, when the dial is dragged in a calm
_SNAP_DEGREES = 15
_STREAK = ImVec4(0.8, 0.9, 1.0, 0.75)


def draw_wind(workspace: Workspace, area: widgets.Area) -> None:
    """It shows whenever there is wind, and in a calm along with the Build tab."""
    session, view, preferences = workspace.session, workspace.view, workspace.preferences
    world = session.scene.world
    is_wanted = any(world.wind) or preferences.tab == "build"
    if not (session.frame and world.air_density and is_wanted and preferences.panels_shown):
        return
    right, _, back = view.camera.axes
    tilt = math.copysign(max(abs(back[1]), _FLATTEST), view.camera.elevation + 1e-9)
    # From the world to the screen, for a level vector.
    to_dial = np.array([right, np.cross(right, (0, 1, 0)) * tilt]) * em(_RADIUS)
    with widgets.card("wind", area, (1, 0), padding=0.45):
        corner = imgui.get_cursor_screen_pos()
        centre = np.array([corner.x, corner.y]) + em(_WIDTH) / 2 * np.array([1, 0.92])
        widgets.button("###wind dial", ImVec2(em(_WIDTH), em(0.92 * _WIDTH)), theme.CLEAR)
        is_held, is_lit = imgui.is_item_active(), imgui.is_item_hovered()
        widgets.tooltip("Drag to where the wind should blow. Its speed is on the Simulate tab.")
        _draw_dial(centre, to_dial, np.array(world.wind), is_held or is_lit)
        speed = math.hypot(*world.wind)
        widgets.centred(f"{speed:.1f} m/s" if speed else "No wind", theme.MUTED, em(_WIDTH))
    if (is_held or is_lit) and speed:
        pointer = Pointer(np.zeros(2), view.camera, (area.width, area.height))
        _draw_streaks(pointer, view.outline(), np.array(world.wind) / speed)
    if is_held and imgui.is_mouse_pos_valid():
        mouse = imgui.get_mouse_pos()
        x, _, z = np.linalg.pinv(to_dial) @ (np.array([mouse.x, mouse.y]) - centre)
        step = _SNAP_DEGREES if imgui.get_io().key_ctrl else 1
        angle = math.radians(step * round(math.degrees(math.atan2(x, z)) / step))
        level = round(math.hypot(*world.wind[::2]), 3) or _BREEZE
        wind = (round(level * math.sin(angle), 5), world.wind[1], round(level * math.cos(angle), 5))
        if wind != world.wind:
            session.edit(with_values(session.scene, {"world.wind": wind}))


def _draw_dial(centre: Vector, to_dial: Vector, wind: Vector, is_lit: bool) -> None:
    canvas, radii = imgui.get_window_draw_list(), drawable(np.linalg.norm(to_dial, axis=1))
    canvas.add_ellipse_filled(drawable(centre), radii, imgui.get_color_u32(theme.FIELD))
    for axis in (0, 2):
        tick = drawable(centre + 0.75 * to_dial[:, axis]), drawable(centre + to_dial[:, axis])
        canvas.add_line(*tick, imgui.get_color_u32(theme.AXES[axis]), em(0.14))
    if level := math.hypot(*wind[::2]):
        reach = 0.85 * to_dial @ (wind * (1, 0, 1) / level)
        _draw_arrow(canvas, centre - reach, centre + reach, theme.TEXT if is_lit else theme.ACCENT)
    else:
        place = drawable(centre - em(0.45))
        canvas.add_text(place, imgui.get_color_u32(theme.MUTED), theme.Icon.WIND)


def _draw_streaks(pointer: Pointer, outline: Vector, way: Vector) -> None:
    """Arrows that drift through the scene."""
    middle, size = outline.mean(axis=0), np.ptp(outline, axis=0).max()
    across, canvas = np.cross(way, (0, 1, 0)), imgui.get_background_draw_list()
    for number, (aside, up) in enumerate(itertools.product((-0.4, 0, 0.4), (-0.3, 0, 0.3))):
        along = (0.6 * imgui.get_time() + 0.38 * number) % 1 * 1.4 - 0.85
        tail = middle + size * (aside * across + (0, up, 0) + along * way)
        ends = pointer.project([tail, tail + 0.25 * size * way])
        if np.isfinite(ends).all():
            _draw_arrow(canvas, ends[0], ends[1], _STREAK, 0.6)


def _draw_arrow(
    canvas: imgui.ImDrawList, tail: Vector, tip: Vector, colour: ImVec4, weight: float = 1.0
) -> None:
    forward = em(0.9 * weight) * (tip - tail) / (np.linalg.norm(tip - tail) + 1e-9)
    neck, across, packed = tip - forward, 0.5 * forward[::-1] * (1, -1), imgui.get_color_u32(colour)
    canvas.add_line(drawable(tail), drawable(neck), packed, em(0.24 * weight))
    canvas.add_triangle_filled(
        drawable(tip), drawable(neck + across), drawable(neck - across), packed
    )
