"""What the two providers on Warp share."""

from collections.abc import Callable
from typing import Any

import warp as wp

from clothsim.backends.warp import probe
from clothsim.bench.gemm.operands import Operands
from clothsim.bench.gemm.providers import Product, Unsupported


def started(device: str) -> Any:
    probe(device)  # Starts Warp quietly.
    return wp.get_device(device)


def own_kernel(function: Callable[..., Any], block: int, **attributes: Any) -> Any:
    """A module for each variant, so that variants compile and are cached one by one."""
    # Machine code, because PTX would be compiled again by the process that times it.
    options = {"enable_backward": False, "block_dim": block, "cuda_output": "cubin"}
    decorate: Any = wp.kernel(
        module="unique", module_options=options, grid_stride=False, **attributes
    )
    return decorate(function)


def fill_cache(kernel: Any, device: Any) -> None:
    """Compile without loading: each process that loads takes a share of the GPU's memory."""
    if device.is_cuda:
        wp.compile_aot_module(kernel.module, arch=device.arch)
    else:
        kernel.module.load(device, 1)


def require_shared_memory(needed: int, limit: int) -> None:
    if needed > limit:
        raise Unsupported(
            f"the tiles need {needed / 1024:.0f} KiB of shared memory; "
            f"a block has {limit / 1024:.0f} KiB"
        )


class DeviceOperands:
    """Views of the three extents, in copies of their buffers."""

    def __init__(self, operands: Operands, device: Any) -> None:
        self._device = device
        matrices = (operands.a, operands.b, operands.c)
        self._buffers: list[Any] = [wp.array(each.buffer, device=device) for each in matrices]
        self.a, self.b, self.c = (
            buffer[each.extent] for buffer, each in zip(self._buffers, matrices, strict=True)
        )

    def product(self, start: Callable[[], object]) -> Product:
        stream = self._device.stream.cuda_stream if self._device.is_cuda else None
        return Product(start, lambda: self._buffers[2].numpy(), stream)
