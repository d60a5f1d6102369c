"""The File menu and the file dialog."""

import os
from pathlib import Path

from imgui_bundle import ImVec2, imgui

from clothsim.app.documents.browser import Browser
from clothsim.app.naming import printable
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import Icon, em
from clothsim.app.platform.imgui_bridge import control_key
from clothsim.app.workspace import Workspace

_WIDTH = 36.0
_SHORTCUTS = {"open": "O", "scene": "S"}


def draw_file_menu(workspace: Workspace, size: ImVec2) -> None:
    if widgets.button(f"File  {Icon.OPEN}###File", size):
        imgui.open_popup("file menu")
    below = imgui.get_item_rect_max()
    imgui.set_next_window_pos(ImVec2(below.x, below.y + em(0.2)), pivot=ImVec2(1, 0))
    if not imgui.begin_popup("file menu"):
        return
    widgets.close_on_escape()
    if imgui.menu_item("New scene…###new", f"{control_key()}+N", False)[0]:
        workspace.show("new")
    for name, errand in workspace.files.errands.items():
        if name == "scene":
            imgui.separator()
        shortcut = f"{control_key()}+{_SHORTCUTS[name]}" if name in _SHORTCUTS else ""
        if imgui.menu_item(f"{errand.title}…###{name}", shortcut, False)[0]:
            workspace.browse(name)
    if imgui.menu_item("Render…###render menu", "", False)[0]:
        workspace.show("render")
    if recent := workspace.preferences.recent:
        imgui.separator()
        widgets.heading("RECENT")
        for number, name in enumerate(recent):
            label = widgets.shortened(_label(Path(name).name), em(18))
            if imgui.menu_item(f"{label}###recent {number}", "", False)[0]:
                workspace.files.open(Path(name))
            widgets.tooltip(name)
    imgui.end_popup()


def draw_browser(workspace: Workspace, browser: Browser) -> None:
    errand, width = browser.errand, em(_WIDTH)
    widgets.heading(errand.title, 1.2, theme.TEXT)
    if widgets.button(f"{Icon.UP}###up"):
        browser.enter(browser.folder.parent)
    imgui.same_line()
    if widgets.button(f"{Icon.HOME}###home"):
        browser.enter(Path(os.path.expanduser("~")))  # noqa: PTH111 - never raises
    imgui.same_line()
    imgui.text_disabled(widgets.shortened(printable(browser.folder), width - em(5), keep_end=True))
    confirmed = _draw_entries(browser, width)
    # Typing goes to the name unless the mouse is busy with something else.
    if not imgui.is_any_item_active() and not imgui.is_any_mouse_down():
        imgui.set_keyboard_focus_here()
    imgui.set_next_item_width(width)
    shown = printable(browser.name)
    entered, typed = imgui.input_text_with_hint(
        "##name", "A name or a whole path", shown, imgui.InputTextFlags_.enter_returns_true
    )
    if typed != shown:
        browser.name = typed
    if browser.problem:
        widgets.paragraph(printable(browser.problem), theme.WARNING, _WIDTH)
    else:
        widgets.paragraph("  ".join(errand.suffixes), theme.MUTED, _WIDTH)
    verb = "Replace" if browser.replacing == browser.path else "Save" if errand.saves else "Open"
    confirmed |= widgets.button(f"{verb}###confirm", ImVec2(em(7), 0), theme.FILL)
    imgui.same_line()
    if widgets.button("Cancel", ImVec2(em(7), 0)):
        workspace.show(None)
    elif (confirmed or (entered and widgets.enter_pressed())) and browser.confirm():
        workspace.files.folder = browser.path.parent
        workspace.show(None)


def _draw_entries(browser: Browser, width: float) -> bool:
    """Whether a file to open was clicked a second time."""
    confirmed, entries = False, browser.entries
    imgui.push_style_color(imgui.Col_.child_bg, theme.PANEL)
    height = min(em(18), imgui.get_io().display_size.y - em(14))
    imgui.begin_child("entries", ImVec2(width, height), imgui.ChildFlags_.always_use_window_padding)
    clipper = imgui.ListClipper()
    clipper.begin(len(entries))
    while clipper.step():
        for name, is_folder in entries[clipper.display_start : clipper.display_end]:
            label = f"{Icon.FOLDER if is_folder else Icon.FILE}  {_label(name)}###{_label(name)}"
            flags = imgui.SelectableFlags_.no_auto_close_popups
            if imgui.selectable(label, name == browser.name, flags)[0]:
                if is_folder:
                    browser.enter(browser.folder / name)
                else:
                    confirmed = browser.name == name and not browser.errand.saves
                    browser.name = name
    imgui.end_child()
    imgui.pop_style_color()
    return confirmed


def _label(name: str) -> str:
    """ImGui hides whatever follows ## in a label."""
    return printable(name).replace("#", "# ") if "##" in name else printable(name)
