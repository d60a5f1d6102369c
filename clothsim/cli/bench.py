"""`clothsim bench`: times the backends, and checks the results that it timed."""

from __future__ import annotations

import argparse
import contextlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from clothsim.cli.interrupts import INTERRUPTED, deferred_interrupt
from clothsim.errors import ClothsimError
from clothsim.formats.output import check_writable, safe_output

if TYPE_CHECKING:
    from clothsim.bench.cloth.plan import Provider
    from clothsim.bench.cloth.rows import ClothRow

_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "benchmark",
        nargs="?",
        default="cloth",
        choices=["cloth"],
        help="cloth: a falling mass-spring sheet, 16 substeps a frame (default)",
    )
    for noun in ("backend", "device"):
        parser.add_argument(
            f"--{noun}",
            type=_names,
            action="extend",
            default=[],
            metavar="A,B",
            help=f"only these {noun}s (default: all that work here)",
        )
    parser.add_argument(
        "--sizes",
        type=_sizes,
        action="extend",
        default=[],
        metavar="N,M",
        help="vertices along the sheet's side (default: 32,64,128, and on to 2048 on a GPU)",
    )
    parser.add_argument(
        "--peers",
        action="store_true",
        help="also time the integrators that ship with warp-lang, and show our ratio to each",
    )
    parser.add_argument("--json", metavar="FILE", help="save the results and the machine as JSON")
    parser.add_argument("--csv", metavar="FILE", help="save the results as CSV")


def run(arguments: argparse.Namespace) -> int:
    from rich.console import Console

    from clothsim.bench.cloth.plan import plan, survey
    from clothsim.bench.cloth.rows import with_speedups
    from clothsim.bench.cloth.table import print_results
    from clothsim.model.editing import with_resolution
    from clothsim.model.loading import load_scene

    outputs = _outputs(arguments)
    sizes = sorted(set(arguments.sizes))
    for size in sizes:
        with_resolution(load_scene("benchmark"), size)
    found = survey(_chosen(arguments.backend), _chosen(arguments.device))

    rows: list[ClothRow] = []
    complete = False
    with contextlib.suppress(KeyboardInterrupt):
        for row in _rows_with_progress(plan(found, sizes, arguments.peers)):
            rows.append(row)
        complete = True

    rows = with_speedups(rows)
    with deferred_interrupt():
        # Neither a closed pipe nor a full disk may cost the other copy of the results.
        try:
            notes = [_save(rows, complete, kind, path) for kind, path in outputs.items()]
        finally:
            print_results(rows, Console(highlight=False))
    for note in notes:
        print(note, file=sys.stderr)
    if not complete:
        print("clothsim: interrupted; the finished rows are kept", file=sys.stderr)
        return INTERRUPTED
    return _FAILED if any(row.status == "failed" for row in rows) else 0


def _rows_with_progress(providers: Sequence[Provider]) -> Iterator[ClothRow]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    from clothsim.bench.cloth.runner import run_providers

    console = Console(stderr=True)
    total = sum(len(provider.sizes) for provider in providers if not provider.skip_reason)
    # Redrawn only between measurements: an animation would take time from them.
    progress = Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_interactive,
    )
    task = progress.add_task("loading the backends", total=total)
    started = 0

    def announce(provider: Provider, size: int) -> None:
        nonlocal started
        label = f"{provider.name} {provider.backend} {provider.device} {size}x{size}"
        progress.update(task, description=label, completed=started, refresh=True)
        started += 1
        if progress.disable:
            print(f"[{started}/{total}] {label}", file=sys.stderr, flush=True)

    with progress, contextlib.closing(run_providers(providers, announce)) as rows:
        yield from rows


def _outputs(arguments: argparse.Namespace) -> dict[str, Path]:
    named = {"json": arguments.json, "csv": arguments.csv}
    outputs = {kind: check_writable(name) for kind, name in named.items() if name is not None}
    if len({path.resolve() for path in outputs.values()}) < len(outputs):
        raise ClothsimError("--json and --csv name the same file; give each its own")
    return outputs


def _save(rows: Sequence[ClothRow], complete: bool, kind: str, path: Path) -> str:
    """Write one report, and return what to tell the user."""
    from clothsim.bench.report import as_csv, as_json

    if path.exists() and not any(row.status == "ok" for row in rows):
        return f"left {path} as it was: this run has no good row"
    plain = [asdict(row) for row in rows]
    text = as_json(plain, complete) if kind == "json" else as_csv(plain)
    with safe_output(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")
    return f"wrote {path}"


def _chosen(names: Sequence[str]) -> list[str]:
    """`auto` leaves the choice to the benchmark, which runs everything that works."""
    return [] if "auto" in names else list(dict.fromkeys(names))


def _names(text: str) -> list[str]:
    names = text.lower().replace(",", " ").split()
    if not names:
        raise argparse.ArgumentTypeError("the list is empty")
    return names


def _sizes(text: str) -> list[int]:
    try:
        return [int(word) for word in _names(text)]
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not a list such as 32,64") from None
