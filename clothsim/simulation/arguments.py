"""Checks on what programs pass to a simulation. Each returns the value in one plain form."""

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.geometry.arrays import numbers

_FARTHEST = 1e6  # m; a point beyond is brought in to here


def expect(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise ClothsimError(f"expected a {kind.__name__.lower()}, not {value!r:.60}; use {source}")


def is_index(value: object, count: int) -> bool:
    return isinstance(value, int | np.integer) and 0 <= int(value) < count


def number(name: str, value: object, low: float = -np.inf, high: float = np.inf) -> float:
    found = numbers(value).astype(np.float64)
    if found.shape != () or not (np.isfinite(found) and low <= found <= high):
        bounds = f" from {low:g} to {high:g}" if np.isfinite(high) else ""
        raise ClothsimError(f"{name} needs a number{bounds}, not {value!r:.60}")
    return float(found)


def point(caller: str, value: object) -> NDArray[np.float64]:
    """(3,)."""
    found = numbers(value).astype(np.float64)
    if found.shape != (3,) or not np.isfinite(found).all():
        raise ClothsimError(f"{caller} needs a point of three finite numbers, not {value!r:.60}")
    return found.clip(-_FARTHEST, _FARTHEST)


def points(caller: str, value: object) -> NDArray[np.float64]:
    """(points, 3), from several or from one."""
    found = np.atleast_2d(numbers(value).astype(np.float64))
    if found.shape[1:] != (3,) or not np.isfinite(found).all():
        raise ClothsimError(f"{caller} needs points of three finite numbers, not {value!r:.60}")
    return found.clip(-_FARTHEST, _FARTHEST)
