"""Finds out which backends and devices work here, without loading any into the window."""

import os
import sys

from clothsim.backends.registry import BACKENDS, Availability, probe
from clothsim.processes.isolation import Call, CallFailed


class Survey:
    """Probes one backend after another, each in a process that is free to crash."""

    def __init__(self) -> None:
        self._found: dict[tuple[str, str], Availability] = {}
        self._crashes: dict[str, str] = {}
        self._waiting = list(BACKENDS)
        self._call: Call[list[Availability]] | None = None

    @property
    def finished(self) -> bool:
        return not self._waiting

    def obstacle(self, backend: str, device: str) -> str | None:
        """Why this pair cannot be chosen, or None if it can."""
        if device not in BACKENDS[backend].devices:
            return f"{BACKENDS[backend].label} does not run on this device"
        if found := self._found.get((backend, device)):
            return None if found.available else found.reason
        return self._crashes.get(backend, "still checking what this machine has")

    def description(self, backend: str, device: str) -> str:
        found = self._found.get((backend, device))
        return found.description if found else ""

    def best_device(self, backend: str, current: str) -> str | None:
        """The device to go with a newly chosen backend: a real GPU, else the CPU, else any."""
        usable = [row for row in self._found.values() if row.backend == backend and row.available]
        usable.sort(key=lambda row: (not row.accelerated, row.device not in (current, "cpu")))
        return usable[0].device if usable else None

    def useful_targets(self) -> list[tuple[str, str]]:
        """Every backend and device that runs here, but for GPUs emulated in software."""
        return [
            pair
            for pair, row in self._found.items()
            if row.available and (row.accelerated or row.device == "cpu")
        ]

    def poll(self) -> None:
        if self.finished:
            return
        backend = self._waiting[0]
        self._call = self._call or Call(_probe_politely, backend)
        if self._call.done:
            try:
                self._found |= {(row.backend, row.device): row for row in self._call.result()}
            except CallFailed as failure:
                self._crashes[backend] = f"the check for it ended without an answer: {failure}"
            self._waiting.pop(0)
            self.close()

    def close(self) -> None:
        if self._call:
            self._call.close()
            self._call = None


def _probe_politely(backend: str) -> list[Availability]:
    if sys.platform != "win32":
        os.nice(4)  # Importing a framework takes seconds, which the cloth on screen needs more.
    return list(probe(backend))
