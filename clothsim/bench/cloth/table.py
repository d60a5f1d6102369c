"""Shows cloth results in the terminal."""

import itertools
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from clothsim.bench.cloth.plan import OURS
from clothsim.bench.cloth.rows import ClothRow


def print_results(rows: Sequence[ClothRow], console: Console) -> None:
    """A table of what ran, then the devices, then why anything failed or was skipped."""
    ran = [row for row in rows if row.status != "skipped"]
    if ran:
        console.print(_table(ran))
        console.print()
    if any(row.speedup for row in ran):
        console.print("vs peer: upstream's time over ours; above 1× ours is faster", style="dim")
    devices = {f"{row.backend} {row.device}": row.device_name for row in ran if row.device_name}
    for target, name in devices.items():
        console.print(Text(f"{target}: {name}", style="dim"), soft_wrap=True)
    for note in dict.fromkeys(_note(row) for row in rows if row.status != "ok"):
        style = "bold red" if note.startswith("failed") else "dim"
        console.print(Text(note, style=style), soft_wrap=True)


def _table(rows: Sequence[ClothRow]) -> Table:
    compared = any(row.speedup for row in rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column("Integrator", overflow="fold")
    headings = ["Size", "ms/frame", "±", "Compile\ns", "Error\nm", "at\nframe"]
    for heading in headings + ["vs\npeer"] * compared:
        table.add_column(heading, justify="right", no_wrap=True)
    for label, group in itertools.groupby(rows, key=_label):
        if table.row_count:
            table.add_row()
        for index, row in enumerate(group):
            cells = [
                "" if index else label,
                f"{row.size}²",
                "failed" if row.status == "failed" else _milliseconds(row.median_ms),
                "" if row.status == "failed" else _milliseconds(row.spread_ms),
                _number(row.compile_seconds, ".2f"),
                _number(row.max_error, ".1e"),
                _number(row.checked_frame, "d"),
                *[_ratio(row.speedup)] * compared,
            ]
            table.add_row(*map(Text, cells), style="red" if row.status == "failed" else None)
    return table


def _label(row: ClothRow) -> str:
    target = f"{row.backend} {row.device}"
    return target if row.provider == OURS else f"{row.provider} {target}"


def _note(row: ClothRow) -> str:
    if row.status == "failed":
        return f"failed: {_label(row)} at {row.size}²: {row.reason}"
    # A missing device skips a provider and its peer at every size; once is enough to say so.
    return f"skipped: {row.backend} {row.device}: {row.reason}"


def _milliseconds(value: float | None) -> str:
    return _number(value, ".3f" if value is not None and value < 10 else ".1f")


def _ratio(value: float | None) -> str:
    return "" if value is None else f"{value:.{1 if value >= 1 else 2}f}×"


def _number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)
