"""Judges an output against a float64 product, and checks where it was written."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clothsim.bench.gemm.case import Problem
from clothsim.bench.gemm.operands import random_operands

FOOTPRINTS = (
    ((62, 56, 37), (64, 64)),
    ((125, 56, 64), (128, 64)),
    ((123, 252, 333), (128, 256)),
    ((27, 63, 5), (32, 64)),
)
"""(m, n, k), and the buffer that C lies in."""

_SHORTEST_SLICE, _MOST_SLICES = 64, 32  # of K, assumed of a library that splits it
_EXCERPT_REACH = 2
_DUMP_REACH = 512  # A whole 8192² output would be a gigabyte of text.
_BAND_ELEMENTS = 2**17  # Compared a band at a time, so that the temporaries stay in the cache.


@dataclass(frozen=True)
class Window:
    """Part of a matrix, and the row and column at which it starts."""

    values: NDArray[Any]
    row: int
    column: int


@dataclass(frozen=True)
class Fault:
    reason: str
    excerpt: str
    """The output and the reference around the worst element, as lines of text."""
    output: Window


@dataclass(frozen=True)
class Verdict:
    max_error: float | None
    """The largest error of an element, over the norms of its row of A and its column of B."""
    fault: Fault | None = None


class Expectation:
    """Random operands, and what their product must be."""

    def __init__(self, problem: Problem, room: tuple[int, int] | None = None) -> None:
        self.operands = operands = random_operands(problem, room)
        left, right = (
            factor.astype(np.float64)
            for factor in operands.factors(operands.a.buffer, operands.b.buffer)
        )
        self._product = left @ right
        self._left_norms = np.sqrt(np.einsum("ik,ik->i", left, left))
        self._right_norms = np.sqrt(np.einsum("kj,kj->j", right, right))

    def judge(self, buffer: NDArray[Any], splits_k: bool = False) -> Verdict:
        """`buffer` is all of C's, margins included, after the provider has run."""
        stored = self.operands.c
        summing = summing_limit(self.operands.problem, splits_k)
        max_error, excess, worst = self._compare(buffer[stored.extent], summing)
        written = buffer.view(f"u{buffer.itemsize}") != 2 ** (8 * buffer.itemsize) - 1
        inside = written[stored.extent]
        if not inside.all():
            missed = inside.size - np.count_nonzero(inside)
            what, worst = f"{missed} elements were not written, the first at", _first(~inside)
        elif strays := np.count_nonzero(written) - inside.size:
            written[stored.extent] = False
            what, worst = f"{strays} elements were written outside C, the first at", _first(written)
        elif excess > 1:
            what = f"an error of {excess:.3g} times the limit at"
        else:
            return Verdict(max_error)
        column, row = worst
        problem = self.operands.problem
        reason = f"{what} C[{row}, {column}] of {problem.m}×{problem.n}×{problem.k}"
        excerpt = [
            *_excerpt("output", buffer.T, row, column),
            *_excerpt("expected", self._product.T, row, column),
        ]
        fault = Fault(reason, "\n".join(excerpt), _window(buffer.T, row, column, _DUMP_REACH))
        return Verdict(max_error if math.isfinite(max_error) else None, fault)

    def _compare(
        self, output: NDArray[Any], summing: float
    ) -> tuple[float, float, tuple[int, int]]:
        """The largest scaled error, the largest error over its limit, and where that one is."""
        problem = self.operands.problem
        rounding = np.finfo(problem.types.output)
        max_error, max_excess, worst = 0.0, 0.0, (0, 0)
        band = max(1, _BAND_ELEMENTS // problem.m)
        for start in range(0, problem.n, band):
            lines = slice(start, start + band)
            expected = self._product[lines]
            with np.errstate(invalid="ignore", over="ignore"):
                error = np.abs(output[lines] - expected)
                error[np.isnan(error)] = np.inf
                scale = np.maximum(np.outer(self._left_norms[lines], self._right_norms), 1e-30)
                last_place = float(rounding.eps) * (np.abs(expected) + float(rounding.tiny))
                excess = error / (summing * scale + last_place / 2)
                max_error = max(max_error, float((error / scale).max()))
            if excess.max() > max_excess:
                line, place = _first(excess)
                max_excess, worst = float(excess[line, place]), (start + line, place)
        return max_error, max_excess, worst


def summing_limit(problem: Problem, splits_k: bool) -> float:
    """The error allowed before the last rounding to C's type, over the norms of row and column.

    With signs at random, a partial sum is a few times those norms over √K.
    """
    accumulator, output = (float(np.finfo(name).eps) for name in problem.types)
    # Rounding errors add up like a random walk, on partial sums as large as the norms. Tensor cores
    # truncate, so their errors can all point one way; but K of them on sums √K times smaller is √K.
    limit = accumulator * (2 + 1.5 * math.sqrt(problem.k))
    if splits_k and output > accumulator:
        # For each slice, a sum of up to 5 standard deviations is rounded to the nearest.
        slices = min(max(problem.k // _SHORTEST_SLICE, 2), _MOST_SLICES)
        limit += 5 * output / 2 * math.sqrt(slices / problem.k)
    return limit


def footprint_checks(problem: Problem) -> list[Expectation]:
    """Small ragged products of the same type and layout, each in a larger buffer."""
    return [Expectation(replace(problem, m=m, n=n, k=k), room) for (m, n, k), room in FOOTPRINTS]


def _first(values: NDArray[Any]) -> tuple[int, int]:
    """Where the largest value first occurs."""
    return divmod(int(values.argmax()), int(values.shape[1]))


def _window(matrix: NDArray[Any], row: int, column: int, reach: int) -> Window:
    top = max(0, min(row - reach, matrix.shape[0] - 2 * reach - 1))
    left = max(0, min(column - reach, matrix.shape[1] - 2 * reach - 1))
    return Window(matrix[top : top + 2 * reach + 1, left : left + 2 * reach + 1], top, left)


def _excerpt(title: str, matrix: NDArray[Any], row: int, column: int) -> list[str]:
    window = _window(matrix, row, column, _EXCERPT_REACH)
    columns = range(window.column, window.column + window.values.shape[1])
    lines = [f"{title:<8}" + "".join(f"{index:>13} " for index in columns)]
    for index, values in enumerate(window.values.tolist(), window.row):
        cells = [
            f"[{value:.6g}]" if (index, place) == (row, column) else f"{value:.6g} "
            for place, value in zip(columns, values, strict=True)
        ]
        lines.append(f"{index:>8}" + "".join(f"{cell:>14}" for cell in cells))
    return lines
