"""The Taichi backend, on CUDA, Metal, Vulkan and the CPU."""

from typing import Any

from numpy.typing import NDArray

from clothsim.backends.protocol import Engine
from clothsim.backends.taichi.devices import probe

__all__ = ["create_engine", "probe"]


def create_engine(device: str, tables: dict[str, NDArray[Any]], sizes: dict[str, int]) -> Engine:
    from clothsim.backends.taichi.engine import TaichiEngine  # Probing does not import Taichi.

    return TaichiEngine(device, tables, sizes)
