"""What one row measures: a problem, a provider and, for the tile API, a tile."""

from dataclasses import dataclass
from typing import NamedTuple

LAYOUTS = ("nn", "nt", "tn", "tt")


class Types(NamedTuple):
    accumulator: str
    output: str


TYPES = {
    "float32": Types("float32", "float32"),
    "float64": Types("float64", "float64"),
    "float16": Types("float32", "float16"),
    "uint8": Types("float32", "float32"),
    "uint16": Types("float32", "float32"),
}
"""By the type of A and B."""


@dataclass(frozen=True)
class Problem:
    """C (m×n) = A (m×k) · B (k×n). C is column-major.

    `layout` has a letter for A and one for B: n is column-major and t is row-major.
    """

    m: int
    n: int
    k: int
    dtype: str = "float32"
    layout: str = "nn"

    @property
    def types(self) -> Types:
        return TYPES[self.dtype]

    @property
    def operations(self) -> int:
        return 2 * self.m * self.n * self.k

    @property
    def a_along_k(self) -> bool:
        """Whether neighbours in A's memory differ in k."""
        return self.layout[0] == "t"

    @property
    def b_along_k(self) -> bool:
        return self.layout[1] == "n"


class Tile(NamedTuple):
    m: int
    n: int
    k: int
    block: int
    """Threads a block. On the CPU it is 1."""


@dataclass(frozen=True)
class Case:
    provider: str
    device: str
    problem: Problem
    tile: Tile | None = None
    device_name: str = ""
    skip_reason: str = ""

    def __str__(self) -> str:
        problem, tile = self.problem, self.tile
        name = self.provider
        if tile:
            name += " " + tile_label(*tile[:3], tile.block if self.device == "cuda" else None)
        size = size_label(problem.m, problem.n, problem.k)
        return f"{name} {self.device} {size} {problem.dtype} {problem.layout}"


def tile_label(m: int, n: int, k: int, block: int | None) -> str:
    return f"{m}×{n}×{k}" + (f"/{block}" if block else "")


def size_label(m: int, n: int, k: int) -> str:
    return f"{m}³" if m == n == k else f"{m}×{n}×{k}"
