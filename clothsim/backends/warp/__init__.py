"""The Warp backend, on CUDA and on the CPU."""

from typing import Any

import warp as wp
from numpy.typing import NDArray

from clothsim.backends.hardware import processor_name
from clothsim.backends.protocol import Availability, Engine

if wp.config.log_level == wp.LOG_INFO:
    wp.config.log_level = wp.LOG_WARNING  # Its banner and timings would land in our output.


def probe(device: str) -> Availability:
    wp.init()
    if device == "cpu":
        return Availability("warp", device, True, description=processor_name())
    if not wp.is_cuda_available():
        reason = "no NVIDIA GPU with a driver for CUDA 13 (version 580 or later) was found"
        return Availability("warp", device, False, reason)
    return Availability(
        "warp", device, True, description=wp.get_device("cuda").name, accelerated=True
    )


def create_engine(device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> Engine:
    from clothsim.backends.warp.engine import WarpEngine  # Probing needs no kernels.

    return WarpEngine(device, tables, sizes)
