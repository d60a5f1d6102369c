"""Keeps a wrong output for inspection."""

import csv
import itertools
from pathlib import Path

from clothsim.bench.gemm.verification import Window


def dump_output(output: Window, folder: Path) -> Path:
    """Write a new CSV file. Its first line and first column number the elements."""
    paths = (folder / f"gemm-failure-{number}.csv" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists() and not path.is_symlink())
    with path.open("x", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["row", *range(output.column, output.column + output.values.shape[1])])
        writer.writerows(
            [row, *line] for row, line in enumerate(output.values.tolist(), output.row)
        )
    return path
