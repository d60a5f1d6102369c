"""What every benchmark does with its rows: collect, save, show, and choose an exit code."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from clothsim.cli.bench.outputs import save, save_display
from clothsim.cli.bench.progress import progress
from clothsim.cli.interrupts import INTERRUPTED, deferred_interrupt
from clothsim.errors import ClothsimError

if TYPE_CHECKING:
    from clothsim.bench.display.parts import Section
    from clothsim.bench.report import Report

Row = TypeVar("Row")
Announce = Callable[[str, int, int], None]

_FAILED = 1


def run_benchmark(
    benchmark: str,
    outputs: Mapping[str, Path],
    produce: Callable[[Announce], Generator[Row, None, None]],
    finish: Callable[[Sequence[Row]], Sequence[Row]] = list,
) -> int:
    """`finish` fills in what depends on other rows, such as ratios."""
    from clothsim.bench.report import new_report

    rows: list[Row] = []
    complete = False
    try:
        with progress() as announce, contextlib.closing(produce(announce)) as produced:
            for row in produced:
                rows.append(row)
        complete = True
    except KeyboardInterrupt:
        pass
    finally:
        with deferred_interrupt():
            report = new_report(finish(rows), complete)
            _publish(benchmark, report, outputs)
    if not complete:
        print("clothsim: interrupted; the finished rows are kept", file=sys.stderr)
        return INTERRUPTED
    return _FAILED if any(row.status == "failed" for row in report.results) else 0


def _publish(benchmark: str, report: Report, outputs: Mapping[str, Path]) -> None:
    """Neither a closed pipe nor a full disk may cost the other copies of the results."""
    from clothsim.bench.display.terminal import print_sections
    from clothsim.bench.kinds import kind_of

    kind = kind_of(benchmark)
    sections = kind.sections(report.results)
    notes, refusals = [], []
    try:
        for flag, path in outputs.items():
            try:
                notes.append(_save(flag, path, kind.title, report, sections))
            except ClothsimError as error:
                refusals.append(str(error))
    finally:
        print_sections(sections)
    for note in notes:
        print(note, file=sys.stderr)
    if refusals:
        raise ClothsimError("; ".join(refusals))


def _save(flag: str, path: Path, title: str, report: Report, sections: Sequence[Section]) -> str:
    from clothsim.bench.report import as_csv, as_json

    if path.exists() and not any(row.status == "ok" for row in report.results):
        return f"left {path} as it was: this run has no good row"
    if flag in ("json", "csv"):
        return save(path, (as_json if flag == "json" else as_csv)(report).encode())
    return save_display(flag, path, f"{title}: clothsim benchmark", report.facts(), sections)
