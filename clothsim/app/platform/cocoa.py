"""Makes up for what pyglet 2.1 lacks on macOS: an orderly Quit, and the trackpad's pinch."""

from typing import Any

import pyglet.app
from pyglet.app.cocoa import _AppDelegate_Implementation
from pyglet.window.cocoa.pyglet_view import PygletView_Implementation

_TERMINATE_CANCEL = 0  # NSTerminateCancel
_STEPS_A_MAGNIFICATION = 8.0  # Of the wheel, so that the picture about follows the fingers.


def mend(window: Any) -> None:
    """Add two methods to pyglet's Objective-C classes. An underscore stands for a colon."""

    def applicationShouldTerminate_(_delegate: Any, _sender: Any) -> int:
        # Cmd+Q and the Dock's Quit would end the process with videos and edits unsaved.
        window.dispatch_event("on_close")
        return _TERMINATE_CANCEL

    def magnifyWithEvent_(_view: Any, event: Any) -> None:
        # Scrolls come from pyglet upside down here, so a pinch does too.
        steps = event.magnification() * _STEPS_A_MAGNIFICATION
        window.dispatch_event("on_mouse_scroll", 0, 0, 0.0, -steps)

    delegate: Any = _AppDelegate_Implementation._AppDelegate
    view: Any = PygletView_Implementation.PygletView
    delegate.method("Q@")(applicationShouldTerminate_)
    view.method("v@")(magnifyWithEvent_)
    # Cocoa notes what a delegate can answer at the moment when it is set.
    loop: Any = pyglet.app.platform_event_loop
    loop.NSApp.setDelegate_(None)
    loop.NSApp.setDelegate_(loop.appdelegate)
