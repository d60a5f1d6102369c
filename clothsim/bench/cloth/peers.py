"""Upstream's integrators, imported unchanged from the installed warp-lang wheel.

`load` and `start` change the state of their process: call them in an isolated one.
"""

import functools
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

from clothsim.bench.cloth import workload
from clothsim.errors import ClothsimError

# The gravity, in m/s², that each integrator has built in, by backend.
PEER_GRAVITY = {"warp": 9.81, "taichi": 9.81, "numpy": 9.8, "torch": 9.8, "paddle": 9.8}
_FILE_NAMES = {"torch": "pytorch"}


@dataclass(frozen=True)
class UpstreamCloth:
    """The arrays that upstream's integrators read, under the names that they use."""

    positions: NDArray[np.float32]
    velocities: NDArray[np.float32]
    inv_masses: NDArray[np.float32]
    spring_indices: NDArray[np.int32]
    spring_lengths: NDArray[np.float32]
    spring_stiffness: NDArray[np.float32]
    spring_damping: NDArray[np.float32]
    num_particles: int
    num_springs: int


def upstream_cloth(size: int) -> UpstreamCloth:
    """What upstream's driver builds, without its Python loop over 25 million springs at 2048².

    The springs keep its order, which decides how its memory reads and atomic writes fall.
    """
    vertex = np.arange(size * size, dtype=np.int32).reshape(size, size)
    along_rows = _springs(vertex, ((0, -1), (0, -2), (-1, 1), (-1, -1)))
    along_columns = _springs(vertex.T, ((0, -1), (0, -2)))
    indices, lengths = (
        np.concatenate(parts) for parts in zip(along_rows, along_columns, strict=True)
    )
    inverse_masses = np.full(vertex.size, 1 / workload.VERTEX_MASS, np.float32)
    inverse_masses[[0, size - 1]] = 0
    return UpstreamCloth(
        positions=workload.rest_positions(size).astype(np.float32),
        velocities=np.zeros((vertex.size, 3), np.float32),
        inv_masses=inverse_masses,
        spring_indices=indices,
        spring_lengths=lengths,
        spring_stiffness=np.full_like(lengths, workload.STIFFNESS),
        spring_damping=np.full_like(lengths, workload.DAMPING),
        num_particles=vertex.size,
        num_springs=len(lengths),
    )


def _springs(
    vertex: NDArray[np.int32], offsets: tuple[tuple[int, int], ...]
) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Flat index pairs and rest lengths, vertex by vertex and then offset by offset."""
    size, margin = len(vertex), 2
    padded = np.pad(vertex, margin, constant_values=-1)
    others = np.stack(
        [padded[margin + rows :, margin + columns :][:size, :size] for rows, columns in offsets],
        axis=-1,
    )
    exists = others >= 0
    owners = np.broadcast_to(vertex[..., None], others.shape)
    lengths = (workload.SPACING * np.linalg.norm(offsets, axis=1)).astype(np.float32)
    pairs = np.stack([owners[exists], others[exists]], axis=-1)
    return pairs.ravel(), np.broadcast_to(lengths, others.shape)[exists]


def source_file(backend: str) -> Path | None:
    """Where the wheel keeps its integrator for a backend, found without importing Warp."""
    warp = importlib.util.find_spec("warp")
    if backend not in PEER_GRAVITY or warp is None or warp.origin is None:
        return None
    name = f"benchmark_cloth_{_FILE_NAMES.get(backend, backend)}.py"
    path = Path(warp.origin).parent / "examples" / "benchmarks" / name
    return path if path.is_file() else None


@functools.cache
def load(backend: str) -> ModuleType:
    """Import one integrator. Their driver, which runs when imported, is never touched."""
    # The Warp one empties the kernel cache as it loads, so it gets a cache of its own.
    os.environ["WARP_CACHE_PATH"] = tempfile.mkdtemp(prefix="warp-cache-")
    os.environ["TI_SKIP_VERSION_CHECK"] = "ON"
    if backend == "warp" and "warp" in sys.modules:
        raise RuntimeError("Warp is loaded already, and upstream would empty its kernel cache")
    path = source_file(backend)
    spec = path and importlib.util.spec_from_file_location(path.stem, path)
    if not spec or not spec.loader:
        raise ClothsimError(f"the installed warp-lang has no {backend} integrator")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def start(backend: str, device: str, size: int) -> Callable[[], NDArray[np.float32]]:
    """Returns a function that advances one frame and gives the positions on the host."""
    module, cloth = load(backend), upstream_cloth(size)
    if backend == "warp":
        integrator = module.WpIntegrator(cloth, device)
    elif backend == "taichi":
        # For a GPU upstream asks for `ti.gpu`, which may pick any API and can crash in OpenGL.
        # TI_ARCH overrides what it asks for, so it is told "cpu" and gets the device named here.
        if device == "cpu":
            os.environ.pop("TI_ARCH", None)
        else:
            os.environ["TI_ARCH"] = device
        integrator = module.TiIntegrator(cloth, "cpu")
        if module.ti.lang.impl.current_cfg().arch != getattr(module.ti, device):
            raise ClothsimError(f"Taichi fell back from {device} to another device")
    elif backend == "torch":
        from clothsim.backends.arrays.pytorch import limit_threads

        limit_threads()
        integrator = module.TrIntegrator(cloth, device)
    elif backend == "paddle":
        # Upstream updates its state with `+=` and `*=`, which in Paddle only rebind a local name:
        # as shipped, its cloth never moves. Here they act in place, as they do in PyTorch.
        tensor = module.paddle.Tensor
        tensor.__iadd__, tensor.__imul__ = tensor.add_, tensor.scale_
        integrator = module.TrIntegrator(cloth, device)
    else:
        integrator = module.NpIntegrator(cloth)
    return functools.partial(integrator.simulate, workload.FRAME_SECONDS, workload.SUBSTEPS)
