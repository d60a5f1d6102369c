"""GEMM results as tables and charts: a ranking for each problem, or speeds by size."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from clothsim.bench.display.parts import (
    Bar,
    Bars,
    Curves,
    Line,
    Note,
    Section,
    Table,
    Tone,
    milliseconds,
    number,
    ratio,
)
from clothsim.bench.gemm.case import size_label, tile_label
from clothsim.bench.gemm.providers import PROVIDERS, VENDOR
from clothsim.bench.gemm.rows import GemmRow
from clothsim.bench.kinds import Kind, Watched

Key = TypeVar("Key", bound=Hashable)

_CHARTED_TILES = 6


def _sections(rows: Sequence[GemmRow]) -> list[Section]:
    ran = [row for row in rows if row.status != "skipped"]
    families = _grouped(ran, lambda row: f"{row.dtype} {row.layout} on {_device(row)}")
    sections = [_family(title, family) for title, family in families.items()]
    notes = []
    if any(row.tile_m for row in ran):
        threads = " / threads a block" * any(row.block for row in ran)
        notes.append(Note(f"tile: a loop over wp.tile_matmul, with tiles of M×N×K{threads}"))
    if ran:
        notes.append(Note("vs vendor: speed over the vendor library's; above 1× is faster"))
        notes.append(Note("error: the worst element's, over the norms of its row and its column"))
    # A missing device or package skips a provider for every problem; once is enough to say so.
    notes += [
        Note(f"failed: {_label(row)}: {row.reason}", "bad")
        if row.status == "failed"
        else Note(f"skipped: {_skipped(row)}: {row.reason}")
        for row in rows
        if row.status != "ok"
    ]
    return [*sections, Section(notes=list(dict.fromkeys(notes)))]


def _family(title: str, rows: Sequence[GemmRow]) -> Section:
    """One type and layout on one device, at one size or several."""
    sizes = _grouped(rows, _size)
    lines = [
        Line([*[size * (index == 0)] * (len(sizes) > 1), *_cells(row)], _tone(row), index == 0)
        for size, group in sizes.items()
        for index, row in enumerate(sorted(group, key=lambda row: -(row.gflops or 0)))
    ]
    names = ["Size"] * (len(sizes) > 1) + ["Provider"]
    figures = ["ms", "±", "GFLOP/s", "vs\nvendor", "Error"]
    table = Table(names + figures, lines, len(names))
    good = [row for row in rows if row.gflops]
    if len(sizes) > 1 and good and all(row.m == row.n == row.k for row in rows):
        return Section(title, table, [_by_size(title, good)])
    charts = [_ranking(f"{size} {title}", group) for size, group in _grouped(good, _size).items()]
    return Section(title if len(sizes) > 1 else f"{_size(rows[0])} {title}", table, charts)


def _cells(row: GemmRow) -> list[str]:
    return [
        _name(row),
        "failed" if row.status == "failed" else milliseconds(row.median_ms),
        milliseconds(row.spread_ms, row.median_ms),
        _speed(row.gflops),
        ratio(row.vendor_ratio),
        number(row.max_error, ".1e"),
    ]


def _ranking(title: str, rows: Sequence[GemmRow]) -> Bars:
    shown = sorted(_with_best_tiles(rows), key=lambda row: -(row.gflops or 0))
    if len(shown) < len(rows):
        title += f", showing the best {_CHARTED_TILES} tiles"
    bars = [Bar(_name(row), {row.provider: row.gflops or 0}, _speed(row.gflops)) for row in shown]
    return Bars(title, "GFLOP/s", bars, [VENDOR], list(PROVIDERS))


def _by_size(title: str, rows: Sequence[GemmRow]) -> Curves:
    # The tuned provider picks a kernel for each size, and is still one curve.
    curves = _grouped(
        _with_best_tiles(rows), lambda r: r.kernel if r.provider == VENDOR else _id(r)
    )
    series = {name: [(row.m, row.gflops or 0) for row in curve] for name, curve in curves.items()}
    vendors = {row.kernel: None for row in rows if row.provider == VENDOR}
    return Curves(title, "M = N = K", "GFLOP/s", series, references=vendors)


def _with_best_tiles(rows: Sequence[GemmRow]) -> list[GemmRow]:
    tiles = sorted((row for row in rows if row.tile_m), key=lambda row: -(row.gflops or 0))
    best = list(dict.fromkeys(map(_id, tiles)))[:_CHARTED_TILES]
    return [row for row in rows if not row.tile_m or _id(row) in best]


def _grouped(rows: Sequence[GemmRow], key: Callable[[GemmRow], Key]) -> dict[Key, list[GemmRow]]:
    groups: dict[Key, list[GemmRow]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def _id(row: GemmRow) -> str:
    if row.tile_m and row.tile_n and row.tile_k:
        return f"{row.provider} {tile_label(row.tile_m, row.tile_n, row.tile_k, row.block)}"
    return row.provider


def _name(row: GemmRow) -> str:
    return _id(row) if row.tile_m or not row.kernel else f"{row.provider}: {row.kernel}"


def _label(row: GemmRow) -> str:
    return f"{_id(row)} {row.device} {_size(row)} {row.dtype} {row.layout}"


def _skipped(row: GemmRow) -> str:
    too_large = "shared memory" in row.reason
    return f"{_id(row)} {row.dtype}" if too_large else f"{row.provider} {row.device}"


def _size(row: GemmRow) -> str:
    return size_label(row.m, row.n, row.k)


def _device(row: GemmRow) -> str:
    return f"{row.device_name} ({row.device})" if row.device_name else row.device


def _speed(gflops: float | None) -> str:
    return number(gflops, ",.0f" if (gflops or 0) >= 100 else ".3g")


def _tone(row: GemmRow) -> Tone:
    return "bad" if row.status == "failed" else "reference" if row.provider == VENDOR else "plain"


KIND = Kind("Matrix product", GemmRow, _label, _sections, {"max_error": Watched("error", 4)})
