"""The implementations of the product. None is imported until it is asked for.

Each is a module with `build(case) -> Kernel`. One whose kernels are cached on disk also has
`precompile(case)`, so that other processes can fill the cache.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple, cast

from numpy.typing import NDArray

from clothsim.bench.gemm.case import Case
from clothsim.bench.gemm.operands import Operands


class ProviderInfo(NamedTuple):
    backend: str
    module: str
    precompiles: bool = False


VENDOR = "vendor"
PROVIDERS = {
    VENDOR: ProviderInfo("", "vendor"),
    "tuned": ProviderInfo("warp", "tuned", precompiles=True),
    "tile": ProviderInfo("warp", "warp_tile", precompiles=True),
    "taichi": ProviderInfo("taichi", "taichi_tile"),
}


class Unsupported(Exception):
    """The provider cannot run this case here. The message is the skipped row's reason."""


@dataclass(frozen=True)
class Product:
    """One product, with its operands on the device."""

    start: Callable[[], object]
    """Queues it, and may return before it is done."""
    read: Callable[[], NDArray[Any]]
    """Waits, and returns C's whole buffer."""
    stream: int | None = None
    """The CUDA stream that it runs on."""
    wait: Callable[[], object] = lambda: None
    """Waits for a device that has no such stream."""


@dataclass(frozen=True)
class Kernel:
    """Compiled for one type and layout, and good for any size."""

    description: str
    bind: Callable[[Operands], Product]
    splits_k: bool = False
    """Whether it may sum K in slices, and pass their sums on in the type of C."""


def build(case: Case) -> Kernel:
    return cast(Kernel, _module(case).build(case))


def precompile(case: Case) -> None:
    _module(case).precompile(case)


def _module(case: Case) -> ModuleType:
    return importlib.import_module(f"{__name__}.{PROVIDERS[case.provider].module}")
