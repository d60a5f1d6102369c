"""The window's handle on one worker process."""

import math
import time
from contextlib import suppress
from dataclasses import replace

from clothsim.app.worker import messages
from clothsim.app.worker.entry import start_worker
from clothsim.app.worker.ring import FrameRing
from clothsim.processes.child import ChildProcess

_GRACE_SECONDS = 3.0


class Worker:
    """One backend on one device. No method waits for the simulation."""

    def __init__(self, start: messages.Start, process: ChildProcess | None = None) -> None:
        """It takes over `process`, from `start_worker`, or else starts its own."""
        self.backend = start.backend
        self.device = start.device
        self.device_name = ""
        self.started = time.monotonic()
        self.resolved = False
        """Whether the backend and device are known to exist, and neither is "auto" any more."""
        self.is_provisional = False
        self.live_resolution: int | None = None
        self.compiled: float | None = None
        """The share of its kernels that is done, if it has said."""
        self.ready = False
        self.refused = False
        """Whether `failure` is the fault of the request rather than of the program."""
        self.failure: str | None = None
        """Why the worker is gone, once it is."""
        self._deadline: float | None = None
        self._ring: FrameRing | None = None
        self._process = process or start_worker()
        self.send(start)

    @property
    def pid(self) -> int | None:
        return self._process.pid

    def send(self, command: object) -> None:
        self._process.send(command)

    def receive(self) -> list[object]:
        """The messages that have arrived and concern the session."""
        received: list[object] = []
        for message in self._process.receive():
            match message:
                case messages.Resolved(backend, device, is_provisional):
                    self.backend, self.device, self.resolved = backend, device, True
                    self.is_provisional = is_provisional
                case messages.Measured(resolution):
                    self.live_resolution = resolution
                case messages.Compiled(share):
                    self.compiled = max(share, self.compiled or 0)
                case messages.Ready(device_name):
                    self.device_name, self.ready = device_name, True
                case messages.Refused(reason):
                    self.failure, self.refused = reason, True
                case messages.Crashed(reason):
                    self.failure = reason
                case messages.FrameWritten():
                    if self._ring:
                        received.append(self._take(message))
                case messages.Topology(_, assembly, ring):
                    self._close_ring()
                    # On Windows the ring goes with a worker that ends, and so do its last frames.
                    with suppress(FileNotFoundError):
                        self._ring = FrameRing(len(assembly.positions), ring)
                        received.append(message)
                case _:
                    received.append(message)
        self.failure = self.failure or self._process.ending
        return received

    def dismiss(self) -> None:
        """Ask it to leave. Taichi saves its compiled kernels only on an orderly exit."""
        self.send(messages.Quit())
        self._deadline = time.monotonic() + _GRACE_SECONDS * self.ready

    @property
    def gone(self) -> bool:
        """Whether a dismissed worker has left or run out of time, so that `close` is quick."""
        self.receive()
        return self.failure is not None or time.monotonic() > (self._deadline or math.inf)

    def close(self) -> None:
        """End the process: at once, unless it was dismissed and has time left."""
        self._process.kill(max(0, (self._deadline or 0) - time.monotonic()))
        # Opening a ring that was announced but not yet seen is what removes its name.
        self.receive()
        self._process.close()
        self._close_ring()

    def _take(self, written: messages.FrameWritten) -> messages.Frame:
        assert self._ring is not None
        started = time.perf_counter()
        positions = self._ring.read(written.slot)
        transfer = written.facts.transfer_seconds + time.perf_counter() - started
        self.send(messages.Taken())
        facts = replace(written.facts, transfer_seconds=transfer)
        return messages.Frame(positions=positions, **vars(facts))

    def _close_ring(self) -> None:
        if self._ring:
            self._ring.close()
            self._ring = None
