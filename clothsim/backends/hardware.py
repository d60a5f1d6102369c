"""Facts about the host that backends share."""

import contextlib
import ctypes
import os
import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from clothsim.errors import ClothsimError


@dataclass(frozen=True)
class Availability:
    backend: str
    device: str
    available: bool
    reason: str = ""  # why not, and the cure
    description: str = ""  # the hardware's name
    accelerated: bool = False  # a real GPU, not a software one


def processor_name() -> str:
    with contextlib.suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text(errors="replace").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def memory_bytes() -> int | None:
    """The host's memory, where the system tells."""
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, OSError, ValueError):
        return None


def simulation_threads() -> int:
    """The most threads that a simulation may use on the CPU: `CLOTHSIM_THREADS`, or every core."""
    given = os.environ.get("CLOTHSIM_THREADS", "")
    if given and not (given.isdecimal() and 1 <= int(given) <= 64):
        raise ClothsimError(
            f"CLOTHSIM_THREADS is {given!r}; give a number from 1 to 64, or unset it"
        )
    return int(given) if given else min(usable_cores(), 16)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cuda_driver() -> ctypes.CDLL:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
