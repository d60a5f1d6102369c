"""pyglet's own event loop, at a pace that each frame sets for the next."""

import time
from collections.abc import Callable

import pyglet.app

_POLL_SECONDS = 1 / 240  # How often the system's timers ask whether a frame is due.


def run_frames(frame: Callable[[], float | None]) -> None:
    """Call `frame` between events. It returns the seconds from its start to the next, or None."""
    loop = pyglet.app.event_loop = _Loop(frame)
    loop.run(_POLL_SECONDS)  # pyglet's clock is never ticked, so its own redraws never come.
    if loop.failure:
        raise loop.failure


class _Loop(pyglet.app.EventLoop):  # type: ignore[misc, name-defined]
    def __init__(self, frame: Callable[[], float | None]) -> None:
        super().__init__()
        self.failure: BaseException | None = None
        self._frame = frame
        self._due = time.perf_counter()
        self._in_frame = False

    def idle(self) -> float:
        """Returns how long the loop may wait for events."""
        if time.perf_counter() >= self._due and not (self._in_frame or self.has_exit):
            if (period := self._run_frame()) is None:
                self.exit()
            else:
                self._due = max(self._due + period, time.perf_counter())
        return max(0.0, self._due - time.perf_counter())

    def enter_blocking(self) -> None:
        """Windows keeps the thread while the window is moved or resized, but runs a timer."""
        self.idle()
        pyglet.app.platform_event_loop.set_timer(self.idle, _POLL_SECONDS)

    def _run_frame(self) -> float | None:
        self._in_frame = True
        try:
            return self._frame()
        except BaseException as error:  # The caller may be native code, which would drop it.
            self.failure = error
            return None
        finally:
            self._in_frame = False
