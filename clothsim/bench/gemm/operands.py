"""Random matrices in the memory layout that every provider is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.bench.gemm.case import Problem

PITCH_MULTIPLE = 16
"""Lines start a multiple of this many elements apart, so that 16-byte loads are aligned."""


@dataclass(frozen=True)
class Stored:
    """A matrix as it lies in memory: `lines` runs of `length` elements, in a poisoned buffer."""

    buffer: NDArray[Any]
    """(at least `lines`, pitch), C-contiguous."""
    lines: int
    length: int

    @property
    def extent(self) -> tuple[slice, slice]:
        return slice(0, self.lines), slice(0, self.length)


@dataclass(frozen=True)
class Operands:
    """Seen line by line, the column-major product is the row-major Cᵀ (n×m) = Bᵀ·Aᵀ."""

    problem: Problem
    a: Stored
    b: Stored
    c: Stored

    def factors(self, a: Any, b: Any) -> tuple[Any, Any]:
        """Bᵀ (n×k) and Aᵀ (k×m), as views into any library's copies of the two buffers."""
        a, b = a[self.a.extent], b[self.b.extent]
        return b if self.problem.b_along_k else b.T, a.T if self.problem.a_along_k else a


def random_operands(problem: Problem, room: tuple[int, int] | None = None) -> Operands:
    """`room` is the rows and columns of the buffer around C; by default it has a thin margin."""
    m, n, k = problem.m, problem.n, problem.k
    generator = np.random.default_rng([m, n, k])
    a = _random(generator, *((m, k) if problem.a_along_k else (k, m)), problem.dtype)
    b = _random(generator, *((n, k) if problem.b_along_k else (k, n)), problem.dtype)
    rows, columns = room or (m, n + 1)
    return Operands(problem, a, b, Stored(_poisoned(columns, rows, problem.types.output), n, m))


def _random(generator: np.random.Generator, lines: int, length: int, dtype: str) -> Stored:
    stored = Stored(_poisoned(lines + 1, length, dtype), lines, length)
    values: NDArray[Any]
    if np.issubdtype(dtype, np.integer):
        kind = stored.buffer.dtype
        values = generator.integers(
            np.iinfo(kind).max, size=(lines, length), dtype=kind, endpoint=True
        )
    elif dtype == "float64":
        values = generator.uniform(-1, 1, (lines, length))
    else:
        values = generator.random((lines, length), np.float32) * 2 - 1
    stored.buffer[stored.extent] = values
    return stored


def _poisoned(lines: int, length: int, dtype: str) -> NDArray[Any]:
    """Every bit set: a NaN that arithmetic does not produce, or the largest integer."""
    buffer = np.empty((lines, -(-length // PITCH_MULTIPLE) * PITCH_MULTIPLE), dtype)
    buffer.view(np.uint8).fill(0xFF)
    return buffer
