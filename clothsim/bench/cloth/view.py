"""Cloth results as a table and a chart."""

import itertools
from collections.abc import Sequence

from clothsim.bench.cloth.plan import OURS
from clothsim.bench.cloth.rows import ClothRow
from clothsim.bench.display.parts import (
    Bar,
    Bars,
    Chart,
    Curves,
    Line,
    Note,
    Section,
    Table,
    milliseconds,
    number,
    ratio,
)
from clothsim.bench.kinds import Kind, Watched


def _sections(rows: Sequence[ClothRow]) -> list[Section]:
    """A table of what ran, then the devices, then why anything failed or was skipped."""
    ran = [row for row in rows if row.status != "skipped"]
    notes = []
    if any(row.speedup for row in ran):
        notes.append(Note("vs peer: upstream's time over ours; above 1× ours is faster"))
    notes += [Note(f"{r.backend} {r.device}: {r.device_name}") for r in ran if r.device_name]
    notes += [_note(row) for row in rows if row.status != "ok"]
    return [Section("", _table(ran) if ran else None, _charts(ran), list(dict.fromkeys(notes)))]


def _table(rows: Sequence[ClothRow]) -> Table:
    compared = any(row.speedup for row in rows)
    headings = ["Integrator", "Size", "ms/frame", "±", "Compile\ns", "Error\nm", "at\nframe"]
    lines = []
    for name, group in itertools.groupby(rows, key=_integrator):
        for index, row in enumerate(group):
            failed = row.status == "failed"
            cells = [
                "" if index else name,
                f"{row.size}²",
                "failed" if failed else milliseconds(row.median_ms),
                "" if failed else milliseconds(row.spread_ms, row.median_ms),
                number(row.compile_seconds, ".2f"),
                number(row.max_error, ".1e"),
                number(row.checked_frame, "d"),
                *[ratio(row.speedup)] * compared,
            ]
            lines.append(Line(cells, "bad" if failed else "plain", starts_group=not index))
    return Table(headings + ["vs\npeer"] * compared, lines)


def _charts(rows: Sequence[ClothRow]) -> list[Chart]:
    timed = [(row, row.median_ms) for row in rows if row.status == "ok" and row.median_ms]
    title, unit = "Time of a frame (lower is better)", "ms"
    if len({row.size for row, _ in timed}) < 2:
        bars = [Bar(_integrator(row), {row.provider: ms}, milliseconds(ms)) for row, ms in timed]
        return [Bars(title, unit, bars)] if bars else []
    series: dict[str, list[tuple[float, float]]] = {}
    for row, time in timed:
        series.setdefault(_integrator(row), []).append((row.size, time))
    peers = {_integrator(r): f"{r.backend} {r.device}" for r, _ in timed if r.provider != OURS}
    return [Curves(title, "vertices along a side", unit, series, True, peers)]


def _integrator(row: ClothRow) -> str:
    target = f"{row.backend} {row.device}"
    return target if row.provider == OURS else f"{row.provider} {target}"


def _label(row: ClothRow) -> str:
    return f"{_integrator(row)} at {row.size}²"


def _note(row: ClothRow) -> Note:
    if row.status == "failed":
        return Note(f"failed: {_label(row)}: {row.reason}", "bad")
    # A missing device skips a provider and its peer at every size; once is enough to say so.
    return Note(f"skipped: {row.backend} {row.device}: {row.reason}")


# The error depends on the frame that a run reached, so only a tenfold change means anything.
KIND = Kind(
    "Mass-spring cloth", ClothRow, _label, _sections, {"max_error": Watched("error", 10, 1e-5)}
)
