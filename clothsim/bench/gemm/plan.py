"""Decides what to run: which providers, on which devices, for which problems and tiles."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clothsim.backends.hardware import memory_bytes, processor_name
from clothsim.backends.registry import Availability
from clothsim.bench.gemm.case import LAYOUTS, TYPES, Case, Problem, Tile, size_label
from clothsim.bench.gemm.providers import PROVIDERS, VENDOR
from clothsim.bench.survey import refuse_unknown, survey
from clothsim.errors import ClothsimError

Size = tuple[int, int, int]
TileLists = tuple[Sequence[int], Sequence[int], Sequence[int], Sequence[int]]
"""The values of a tile's m, n, k and block."""

QUICK_TILES: TileLists = ((32, 64), (32, 64), (16, 64), (128,))
FULL_TILES: TileLists = ((8, 16, 32, 64), (8, 16, 32, 64), (8, 16, 64), (32, 64, 128))
SWEEP_TILES = (Tile(64, 64, 64, 128), Tile(128, 128, 32, 256))
SWEEP_SIDES = (512, 1024, 2048, 4096, 8192)
_CPU_SWEEP_SIDES = (512, 1024, 2048)  # The tile loop would take an hour to reach 8192.
_BACKENDS = ("warp", "taichi", "numpy")
_WARP_THREADS, _MOST_THREADS = 32, 1024


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the user asked for. An empty list leaves the choice to the benchmark."""

    providers: Sequence[str] = ()
    backends: Sequence[str] = ()
    devices: Sequence[str] = ()
    sizes: Sequence[Size] = ()
    types: Sequence[str] = ()
    layouts: Sequence[str] = ()
    tile_lists: TileLists = ((), (), (), ())
    full: bool = False
    size_sweep: bool = False


def plan(request: Request) -> list[Case]:
    """Problem by problem, the vendor library first, so that what is compared is timed together."""
    types = _chosen("type", request.types, list(TYPES)) or ["float32"]
    layouts = _chosen("layout", request.layouts, LAYOUTS) or ["nn"]
    names, tiles = _providers(request), _tiles(request)
    for size, dtype in itertools.product(request.sizes, types):
        _refuse_size(Problem(*size, dtype))
    found = _survey(request, names)

    cases = []
    for device in request.devices or [_fastest_device(found)]:
        here = {entry.backend: entry for entry in found if entry.device == device}
        described = (entry.description for entry in here.values() if entry.available)
        device_name = next(described, processor_name())
        on_device = tiles if device == "cuda" else [tile._replace(block=1) for tile in tiles]
        for dtype, layout, size, name in itertools.product(
            types, layouts, _sizes(request, device), names
        ):
            reason = _skip_reason(name, device, here)
            cases += [
                Case(name, device, Problem(*size, dtype, layout), tile, device_name, reason)
                for tile in (on_device if name == "tile" else [None])
            ]
    cases = list(dict.fromkeys(cases))
    for name in set(request.providers) & set(names):
        if all(reasons := [case.skip_reason for case in cases if case.provider == name]):
            raise ClothsimError(f"cannot run the {name} provider: {reasons[0]}")
    return cases


def _chosen(kind: str, names: Sequence[str], known: Sequence[str]) -> list[str]:
    refuse_unknown(kind, names, [*known, "all"])
    return list(known if "all" in names else dict.fromkeys(names))


def _providers(request: Request) -> list[str]:
    """The vendor library always runs: every ratio is to it."""
    refuse_unknown("GEMM backend", request.backends, _BACKENDS)
    named = _chosen("provider", request.providers, list(PROVIDERS))
    if not named:
        named = [name for name in PROVIDERS if name != "taichi" or not request.size_sweep]
        named += ["taichi"] * ("taichi" in request.backends)
    backends = request.backends or _BACKENDS
    for name in set(request.providers) - {VENDOR, "all"}:
        if (needed := PROVIDERS[name].backend) not in backends:
            raise ClothsimError(f"the {name} provider runs on {needed}; add it to --backend")
    return [
        name
        for name, info in PROVIDERS.items()
        if name == VENDOR or (name in named and info.backend in backends)
    ]


def _tiles(request: Request) -> list[Tile]:
    *sides, blocks = request.tile_lists
    for side in itertools.chain(*sides):
        if side < 1:
            raise ClothsimError(f"a tile's side must be at least 1, not {side}")
    for block in blocks:
        if block % _WARP_THREADS or not _WARP_THREADS <= block <= _MOST_THREADS:
            raise ClothsimError(f"a block is a multiple of 32 threads up to 1024, not {block}")
    if request.size_sweep and not request.full and not any(request.tile_lists):
        return list(SWEEP_TILES)
    usual = FULL_TILES if request.full else QUICK_TILES
    lists = [given or other for given, other in zip(request.tile_lists, usual, strict=True)]
    return list(itertools.starmap(Tile, itertools.product(*lists)))


def _sizes(request: Request, device: str) -> Sequence[Size]:
    sweep = SWEEP_SIDES if device == "cuda" else _CPU_SWEEP_SIDES
    return request.sizes or [(n, n, n) for n in (sweep if request.size_sweep else [1024])]


def _refuse_size(problem: Problem) -> None:
    m, n, k = problem.m, problem.n, problem.k
    if min(m, n, k) < 1:
        raise ClothsimError(f"{size_label(m, n, k)} is empty; M, N and K must be at least 1")
    # Each matrix is held in its own type twice, and once in float64.
    needed = (m * k + k * n + m * n) * (8 + 2 * np.dtype(problem.types.output).itemsize)
    if (memory := memory_bytes()) and needed > memory:
        raise ClothsimError(
            f"{size_label(m, n, k)} needs {needed >> 30} GiB to verify, and this process may use "
            f"{memory >> 30} GiB; choose a smaller size"
        )


def _survey(request: Request, names: Sequence[str]) -> list[Availability]:
    """A backend or device that the user named must work."""
    wanted = [PROVIDERS[name].backend for name in names if name != VENDOR]
    # Alone, the vendor library still needs some backend to say whether there is a GPU.
    candidates = [*dict.fromkeys(wanted or ["warp"]), "numpy"]
    return survey(request.backends, request.devices, candidates)


def _fastest_device(found: Sequence[Availability]) -> str:
    return "cuda" if any(entry.available and entry.device == "cuda" for entry in found) else "cpu"


def _skip_reason(provider: str, device: str, here: dict[str, Availability]) -> str:
    if provider == VENDOR:
        return ""
    backend = PROVIDERS[provider].backend
    if backend not in here:
        return f"{backend} has no {device} device"
    return "" if here[backend].available else here[backend].reason or "not available"
