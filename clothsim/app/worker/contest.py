"""Lets "auto" time the devices behind a window that has started on the likeliest one."""

import os
import sys

from clothsim.processes.isolation import Call, CallFailed
from clothsim.simulation.speeds import Target, choose


class Contest:
    def __init__(self) -> None:
        self._call: Call[Target] | None = Call(_choose_politely)

    def poll(self) -> Target | None:
        """The winner, once."""
        if not (self._call and self._call.done):
            return None
        try:
            return self._call.result()
        except CallFailed:  # The next start tries again.
            return None
        finally:
            self.close()

    def close(self) -> None:
        if self._call:
            self._call.close()
            self._call = None


def _choose_politely() -> Target:
    if sys.platform != "win32":
        os.nice(4)
    return choose()
