"""The most memory that a run holds, on the host and on a CUDA device."""

import contextlib
import importlib.util
import re
import sys
from pathlib import Path
from typing import Any

_MEBIBYTE = 2**20


class MemoryWatch:
    """Create it before the solver. The GPU's figure is the whole device's fall in free memory."""

    def __init__(self, device: str) -> None:
        self.host_mebibytes: float | None = None
        self.gpu_mebibytes: float | None = None
        self._field = "VmRSS"
        self._gpu: Any = None
        if device == "cuda" and importlib.util.find_spec("warp"):
            import warp

            if warp.is_cuda_available():
                self._gpu = warp.get_device("cuda")
                self._free_at_start = self._gpu.free_memory

    def forget_set_up(self) -> None:
        """A compiler's peak is not the simulation's. Linux can restart its record of the peak."""
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
            self._field = "VmHWM|VmRSS"

    def sample(self) -> None:
        if (resident := self._resident_bytes()) is not None:
            self.host_mebibytes = max(self.host_mebibytes or 0, resident / _MEBIBYTE)
        if self._gpu is not None:
            used = self._free_at_start - self._gpu.free_memory
            self.gpu_mebibytes = max(self.gpu_mebibytes or 0, used / _MEBIBYTE)

    def _resident_bytes(self) -> int | None:
        if sys.platform == "darwin":
            import resource

            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        with contextlib.suppress(OSError):
            status = Path("/proc/self/status").read_text(errors="replace")
            if found := re.findall(rf"(?:{self._field}):\s*(\d+) kB", status):
                return 1024 * max(map(int, found))
        return None
