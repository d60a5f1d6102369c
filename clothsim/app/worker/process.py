"""A child process that never blocks the window and never outlives it."""

import atexit
import contextlib
import ctypes
import multiprocessing
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from multiprocessing import get_context, resource_tracker
from multiprocessing.connection import Connection

_PR_SET_PDEATHSIG = 1


class ChildProcess:
    """Runs `main(connection)` in a fresh interpreter, or a `fork` of this one.

    Create it on the main thread.
    """

    def __init__(self, main: Callable[[Connection], None], fork: bool = False) -> None:
        context = get_context("fork") if fork else get_context("spawn")
        self._connection, far_end = context.Pipe()
        target = _run_fork if fork else _run_child
        self._process = context.Process(target=target, args=(main, far_end), daemon=True)
        with _interrupts_held():
            self._process.start()
        far_end.close()
        self._hung_up = False
        # A compiling child reads nothing for many seconds, and a write to a full pipe blocks.
        self._outbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._sender = threading.Thread(target=self._send_queued, daemon=True)
        self._sender.start()

    @property
    def pid(self) -> int | None:
        return self._process.pid

    def send(self, message: object) -> None:
        self._outbox.put(message)

    def receive(self) -> list[object]:
        """The messages that have arrived, without waiting for more."""
        messages = []
        try:
            while not self._hung_up and self._connection.poll():
                messages.append(self._connection.recv())
        except (EOFError, OSError):
            self._hung_up = True
        return messages

    @property
    def ending(self) -> str | None:
        """How the process ended, once all that it sent has been received; else None."""
        code = self._process.exitcode
        if code is None or not self._hung_up:
            return None
        if code < 0:
            return f"signal {-code}, {signal.strsignal(-code)}"
        return f"exit status {code}"

    def kill(self, grace: float = 0) -> None:
        """End the process within `grace` seconds. What it has sent can still be received."""
        self._process.join(grace)
        self._process.kill()
        self._process.join()

    def close(self) -> None:
        self.kill()
        self._outbox.put(None)
        self._sender.join()
        self._connection.close()

    def _send_queued(self) -> None:
        # A dead child is reported through `ending`.
        with contextlib.suppress(OSError):
            while (message := self._outbox.get()) is not None:
                self._connection.send(message)


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block SIGINT, which a child inherits, so that Ctrl-C cannot hit one that is starting up."""
    if sys.platform == "win32":
        yield
        return
    # Starting the tracker unblocks SIGINT, so that has to happen first.
    resource_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)


def _run_fork(main: Callable[[Connection], None], connection: Connection) -> None:
    """Shed the parent's handlers, and end as a fresh interpreter would."""
    for number in signal.valid_signals():
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    # `multiprocessing` makes these two calls itself only from Python 3.13 on.
    atexit._clear()
    try:
        _run_child(main, connection)
    finally:
        atexit._run_exitfuncs()


def _run_child(main: Callable[[Connection], None], connection: Connection) -> None:
    # Ctrl-C reaches the whole process group; the window decides when its children stop.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        # Unlike the thread below, this works while a compiler holds the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with contextlib.suppress(EOFError, ConnectionError):
        main(connection)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
