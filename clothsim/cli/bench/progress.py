"""Shows how far a benchmark is, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function to call with what is happening, and which step of how many it is."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    console = Console(stderr=True)
    # Redrawn only between measurements: an animation would take time from them.
    bar = Progress(
        BarColumn(bar_width=20),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        disable=not console.is_interactive,
    )
    task = bar.add_task("loading the backends", total=None)

    def announce(label: str, step: int, steps: int) -> None:
        bar.update(task, description=label, completed=step, total=steps, refresh=True)
        if bar.disable:
            print(f"[{step}/{steps}] {label}", file=sys.stderr, flush=True)

    with bar:
        yield announce
