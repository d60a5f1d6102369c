"""The CUDA driver, which every GPU provider shares whatever library it comes from."""

import ctypes
import math
import sys
from functools import cache

from clothsim.backends.hardware import cuda_driver
from clothsim.errors import ClothsimError


def call(function: str, *arguments: object) -> None:
    if status := getattr(_driver(), function)(*arguments):
        message = ctypes.c_char_p()
        _driver().cuGetErrorString(status, ctypes.byref(message))
        raise ClothsimError(f"{function}: {(message.value or b'error %d' % status).decode()}")


def hold_stream(stream: ctypes.c_void_p, seconds: float) -> None:
    """Delay what is queued next. The driver calls the system's sleep, which needs no GIL."""
    if sys.platform == "win32":
        sleep, ticks = ctypes.windll.kernel32.Sleep, math.ceil(seconds * 1e3)
    else:
        sleep, ticks = ctypes.CDLL(None).usleep, math.ceil(seconds * 1e6)
    call("cuLaunchHostFunc", stream, sleep, ctypes.c_void_p(ticks))


@cache
def _driver() -> ctypes.CDLL:
    """With the first device's primary context current, which Warp, Taichi and cuBLAS all use."""
    driver, context = cuda_driver(), ctypes.c_void_p()
    driver.cuInit(0)
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    driver.cuCtxSetCurrent(context)
    return driver
