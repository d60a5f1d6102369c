"""Imports and starts Taichi quietly and offline. It holds one device a process."""

import contextlib
import ctypes
import io
import os
import sys
import warnings
from collections.abc import Iterator

from clothsim.backends.taichi.batching import Loops
from clothsim.errors import ClothsimError

os.environ["TI_SKIP_VERSION_CHECK"] = "ON"  # It would contact its makers.
os.environ["ENABLE_TAICHI_HEADER_PRINT"] = "False"
os.environ.pop("TI_ARCH", None)  # It would override the device that the user named.

with warnings.catch_warnings(action="ignore"):
    import taichi as ti

__all__ = ["Session", "start", "ti"]


class Session:
    """One start of Taichi. Its arrays and kernels end with it."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.is_current = True
        self.kernels: dict[int, dict[Loops, None]] = {}  # those compiled, by their threads


_sessions: list[Session] = []


def start(device: str, *, optimises: bool = False) -> Session:
    """With `optimises`, kernels also go through Taichi's own optimiser before the device's.

    For the stages, that doubles the time to compile and gains nothing.
    """
    if not (_sessions and _sessions[0].device == device):
        _restart(device)
    ti.lang.impl.current_cfg().advanced_optimization = optimises
    return _sessions[0]


def _restart(device: str) -> None:
    if _sessions:
        _sessions.pop().is_current = False
    try:
        with contextlib.redirect_stdout(io.StringIO()), _floating_point_mode_kept():
            # Fast math would reorder sums, and assume that nothing is NaN.
            ti.init(
                arch=getattr(ti, device), enable_fallback=False, fast_math=False, log_level=ti.ERROR
            )
    except RuntimeError as error:
        raise ClothsimError(
            f"Taichi could not start on {device} ({error}); choose another device"
        ) from None
    _sessions.append(Session(device))


@contextlib.contextmanager
def _floating_point_mode_kept() -> Iterator[None]:
    """Taichi makes the thread that starts it flush subnormal numbers to zero, Python's included.

    Its own threads, which run the stages, are started meanwhile and keep that faster mode.
    """
    library = ctypes.CDLL({"linux": "libm.so.6", "win32": "ucrtbase"}.get(sys.platform))
    mode = ctypes.create_string_buffer(64)  # Room for any system's `fenv_t`.
    library.fegetenv(mode)
    try:
        yield
    finally:
        library.fesetenv(mode)
