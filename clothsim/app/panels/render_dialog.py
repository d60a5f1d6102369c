"""The dialog that renders the scene to a file."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.documents.rendering import EXPORTS, VIDEOS, Order
from clothsim.app.naming import printable
from clothsim.app.panels import settings, sliders, theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.workspace import Workspace
from clothsim.filming.options import RATES, SIZES
from clothsim.formats.pictures import LARGEST_SIDE, SMALLEST_SIDE, TRANSPARENT_SUFFIXES

_WIDTH = 32.0
_FORMATS = {".webm": "WebM", ".mov": "ProRes", ".png": "PNGs"}
_EXPORT_HELP = "The cloth as it looks, the colliders and the camera, for another program."


def draw_render_dialog(workspace: Workspace) -> None:
    rendering = workspace.rendering
    widgets.heading("Render the scene", 1.2, theme.TEXT)
    imgui.spacing()
    size, flags = ImVec2(em(_WIDTH), 0), imgui.ChildFlags_.auto_resize_y
    imgui.begin_child("order", size, flags, imgui.WindowFlags_.no_background)
    imgui.begin_disabled(rendering.running)
    _draw_picture(rendering.order)
    _draw_timing(rendering.order, bool(workspace.session.scene.camera.keyframes))
    imgui.end_disabled()
    imgui.spacing()
    if (progress := rendering.progress) and rendering.running:
        imgui.align_text_to_frame_padding()
        sliders.meter(progress.share, printable(progress.doing) if not progress.is_last else "")
    elif progress:
        colour = theme.WARNING if progress.failed else theme.GOOD
        widgets.paragraph(printable(progress.doing), colour)
    else:
        help = "It is simulated afresh at full stiffness, and saved in the working folder."
        widgets.paragraph(help, theme.MUTED)
    imgui.end_child()
    button = ImVec2(em(7), 0)
    if rendering.running:
        if widgets.button("Stop", button, theme.ALERT):
            rendering.stop()
        return
    if widgets.button("Render###start rendering", button, theme.FILL):
        with workspace.reporting():
            rendering.start()
    imgui.same_line()
    if widgets.button("Close", button):
        workspace.show(None)


def _draw_picture(order: Order) -> None:
    formats = [
        widgets.Option(
            suffix, _FORMATS.get(suffix, suffix[1:].upper()), _EXPORT_HELP * (suffix in EXPORTS)
        )
        for suffix in (*VIDEOS, *EXPORTS)
    ]
    order.suffix = widgets.segments("Format", formats, order.suffix) or order.suffix
    sizes = [widgets.Option(name, name.title() if name.isalpha() else name) for name in SIZES]
    current = next((name for name, size in SIZES.items() if size == order.size), None)
    order.size = SIZES.get(widgets.segments("Size", sizes, current) or "", order.size)
    widgets.row_label("Pixels")
    imgui.set_next_item_width(-1)
    typed = imgui.input_int2("##pixels", list(order.size))[1]
    width, height = (min(max(side, SMALLEST_SIDE), LARGEST_SIDE) for side in typed)
    order.size = width, height


def _draw_timing(order: Order, has_keyframes: bool) -> None:
    rates = [widgets.Option(str(rate), str(rate), "Frames a second.") for rate in RATES]
    order.fps = int(widgets.segments("Rate", rates, str(order.fps), "fps ") or order.fps)
    for key, label, help, limits in (
        ("seconds", "Length", "Of the clip.", (0.1, 600)),
        ("settle", "Settle", "How long it is simulated before the first frame.", (0, 30)),
    ):
        control = settings.control(f"render {key}", label, "s", help, limits, getattr(order, key))
        if (value := sliders.slider(control)) is not None:
            setattr(order, key, round(value, 2))
    cameras = (
        widgets.Option("view", "This view"),
        widgets.Option(
            "framed", "Framed", "From this side, so that the subject fills the picture."
        ),
        widgets.Option(
            "keyframes", "Keyframes", obstacle=None if has_keyframes else "there are none"
        ),
    )
    shown = order.camera if has_keyframes else order.camera.replace("keyframes", "view")
    order.camera = widgets.segments("Camera", cameras, shown, "camera ") or order.camera
    is_video, is_clear = order.suffix in VIDEOS, order.suffix in TRANSPARENT_SUFFIXES
    for number, (key, label, help, applies) in enumerate(
        (
            ("from_here", "From this frame", "Carry on from the frame on show.", True),
            ("loop", "Loop", "The end fades into the start.", True),
            ("turntable", "Turntable", "The camera goes once round.", is_video),
            ("motion_blur", "Motion blur", "It takes twelve times as long to draw.", is_video),
            ("transparent", "Transparent", "No backdrop; for WebM, ProRes and PNGs.", is_clear),
        )
    ):
        if number % 3:
            imgui.same_line(number % 3 * em(_WIDTH / 3))
        imgui.begin_disabled(not applies)
        if widgets.switch(label, applies and getattr(order, key), help):
            setattr(order, key, not getattr(order, key))
        imgui.end_disabled()
