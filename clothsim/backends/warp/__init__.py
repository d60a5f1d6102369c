"""The Warp backend, on CUDA and on the CPU."""

import os
from pathlib import Path
from typing import Any

import warp as wp
from numpy.typing import NDArray

from clothsim.backends.hardware import lacks_f16c, processor_name
from clothsim.backends.protocol import Availability, Engine

if wp.config.log_level == wp.LOG_INFO:
    wp.config.log_level = wp.LOG_WARNING  # Its banner and timings would land in our output.


def _start() -> None:
    """Start Warp without its native warning about CUDA, which most users would see at every run."""
    kept = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            wp.init()
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def probe(device: str) -> Availability:
    _start()
    if obstacle := _cpu_obstacle() if device == "cpu" else _cuda_obstacle():
        return Availability("warp", device, False, obstacle, obstructed=True)
    if device == "cpu":
        return Availability("warp", device, True, description=processor_name())
    if not wp.is_cuda_available():
        reason = "no NVIDIA GPU with a driver for CUDA 13 (version 580 or later) was found"
        return Availability("warp", device, False, reason)
    return Availability(
        "warp", device, True, description=wp.get_device("cuda").name, accelerated=True
    )


def _cpu_obstacle() -> str | None:
    # Warp turns them on in every kernel, whatever the processor has.
    return "this processor lacks the AVX and F16C instructions" if lacks_f16c() else None


def _cuda_obstacle() -> str | None:
    """Warp lists a GPU that it cannot compile for, and none if the driver is too old."""
    driver, toolkit = wp.get_cuda_driver_version(), wp.get_cuda_toolkit_version()
    if driver and toolkit and driver[0] < toolkit[0]:
        return (
            f"the NVIDIA driver is for CUDA {driver[0]}.{driver[1]} and Warp needs {toolkit[0]}; "
            "update the driver"
        )
    if wp.is_cuda_available():
        gpu, oldest = wp.get_device("cuda"), min(wp.get_cuda_supported_archs(), default=0)
        if gpu.arch < oldest:
            return (
                f"the {gpu.name} has compute capability {gpu.arch / 10} "
                f"and Warp needs {oldest / 10}"
            )
    return None


def create_engine(device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> Engine:
    # Imported here, since probing needs no kernels and each device needs only its own.
    if device == "cpu":
        from clothsim.backends.warp.cpu.engine import CpuEngine

        return CpuEngine(tables, sizes)
    from clothsim.backends.warp.engine import CudaEngine

    return CudaEngine(tables, sizes)
