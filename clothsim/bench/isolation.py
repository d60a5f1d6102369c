"""Runs functions in a child process, so that a crash or a hang costs one measurement.

This uses `subprocess` rather than `multiprocessing` because the child needs its own process
group and its own output from its first instruction: Ctrl-C must reach only the parent, and the
banners that Warp and Taichi print must stay out of the report.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Self, TypeVar, cast

from clothsim.errors import ClothsimError

Result = TypeVar("Result")

_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__}; {__name__}.serve()"
_REASON_LENGTH = 300


class CallFailed(Exception):
    """The function raised, or its process died. The message says which, in one line."""


class CallTimedOut(CallFailed):
    """The function did not return in time, and its process was ended."""


class IsolatedProcess:
    """A child that answers calls one at a time, and never outlives its parent.

    The child's temporary files go in a folder that is removed with it, even after a crash.
    """

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(
            prefix="clothsim-bench-", ignore_cleanup_errors=True
        )
        self._log = Path(self._folder.name) / "output.log"
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOTSTRAP, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env={**os.environ, "TMPDIR": self._folder.name},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        assert self._process.stdin and self._process.stdout
        self._requests: IO[bytes] = self._process.stdin
        self._replies: queue.SimpleQueue[tuple[bool, Any] | None] = queue.SimpleQueue()
        threading.Thread(target=self._receive, args=(self._process.stdout,), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Callable[[float], Result]:
        """Start a module-level function. Call what comes back, with a timeout, for its result."""
        # A child that has died is reported by the wait, with its last words.
        with contextlib.suppress(OSError, ValueError):
            pickle.dump((function, arguments), self._requests)
            self._requests.flush()
        return lambda timeout: cast(Result, self._wait(timeout))

    def close(self) -> None:
        self._kill()
        with contextlib.suppress(OSError):
            self._requests.close()
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _wait(self, timeout: float) -> Any:
        try:
            reply = self._replies.get(timeout=timeout)
        except queue.Empty:
            self._kill()
            raise CallTimedOut(f"no answer in {timeout:.0f} s") from None
        if reply is None:
            self._replies.put(None)
            raise CallFailed(self._cause_of_death())
        succeeded, value = reply
        if not succeeded:
            raise CallFailed(value)
        return value

    def _receive(self, stream: IO[bytes]) -> None:
        try:
            with stream, contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self._replies.put(pickle.load(stream))
        finally:
            self._replies.put(None)

    def _kill(self) -> None:
        if self._process.returncode is None and sys.platform != "win32":
            # The whole group: a backend may have started a compiler or a probe of its own.
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def _cause_of_death(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=5)
        self._kill()
        status = self._process.returncode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        last_line = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
        return f"the process died ({cause}) {last_line}".strip()[:_REASON_LENGTH]


def serve() -> None:
    """The child's side: answer calls until the parent goes away."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[tuple[Callable[..., Any], tuple[Any, ...]]] = queue.SimpleQueue()

    def listen() -> None:
        # The pipe closes however the parent ends, a kill included.
        try:
            while True:
                calls.put(pickle.load(requests))
        except Exception:
            traceback.print_exc()
        finally:
            os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        function, arguments = calls.get()
        try:
            reply = (True, function(*arguments))
        except Exception as error:
            kind = "" if isinstance(error, ClothsimError) else f"{type(error).__name__}: "
            reply = (False, " ".join(f"{kind}{error}".split())[:_REASON_LENGTH])
        pickle.dump(reply, replies)
        replies.flush()
