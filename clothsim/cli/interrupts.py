"""Ctrl-C and its relatives, arranged so that they never cut a write in half."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

INTERRUPTED = 130
"""The exit code after Ctrl-C."""

# A closed terminal sends SIGHUP; Windows has SIGBREAK instead.
_STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]
# `timeout` and launchers that forward signals deliver one request twice, so two are not insistence.
_INSISTENT_REQUESTS = 3


@contextmanager
def _handling(handler: Callable[[int, FrameType | None], object]) -> Iterator[None]:
    previous = {}
    if threading.current_thread() is threading.main_thread():
        for number in _STOP_SIGNALS:
            under_nohup = number.name == "SIGHUP" and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                previous[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, original in previous.items():
            signal.signal(number, original)


def termination_as_interrupt() -> AbstractContextManager[None]:
    """Make every request to stop raise `KeyboardInterrupt`, so that clean-up code runs."""
    return _handling(signal.default_int_handler)


@contextmanager
def deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Hold Ctrl-C back; yields a function that says whether it came. The third one gets through."""
    requests = 0

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal requests
        requests += 1
        if requests >= _INSISTENT_REQUESTS:
            raise KeyboardInterrupt

    with _handling(note):
        yield lambda: requests > 0
