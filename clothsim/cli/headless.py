"""What `run` and `record` share: starting the simulation, the frame loop and its progress."""

from collections.abc import Callable
from typing import TypeVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeRemainingColumn,
)

from clothsim.cli.interrupts import INTERRUPTED, deferred_interrupt
from clothsim.formats.output import FrameWriter
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.simulation import Simulation, Snapshot
from clothsim.simulation.wording import crossings_named, starts_crossed

Writer = TypeVar("Writer", bound=FrameWriter)


def _console() -> Console:
    """Standard error, printing file and scene names as they are."""
    return Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def start_simulation(
    scene: Scene, backend: str, device: str, snapshot: Snapshot | None = None
) -> Simulation:
    """Build the simulation, with a spinner while its kernels compile, and resume any snapshot."""
    console = _console()
    with console.status("Starting the simulation (the first start compiles kernels)"):
        simulation = Simulation(scene, backend=backend, device=device)
    if snapshot is not None:
        simulation.restore(snapshot)
    delivery = simulation.delivery
    if delivery.softened and delivery.stiffness_share < 0.99:
        console.print(
            f"clothsim: {delivery.substeps} substeps deliver {delivery.stiffness_share:.0%} of "
            f"the stiffness; --substeps {delivery.needed_substeps} delivers it all"
        )
    if count := simulation.crossing_count:
        console.print(f"clothsim: {starts_crossed(count)}")
    return simulation


class CrossingTally:
    """What became of the crossings over a run."""

    def __init__(self, simulation: Simulation) -> None:
        self._start = simulation.frame
        self._count = self._most = self._worst_frame = self._last_crossed = 0
        self.note(simulation.frame, simulation.crossing_count)

    def note(self, frame: int, count: int) -> None:
        self._frame, self._count = frame, count
        if count:
            self._last_crossed = frame
        if count > self._most:
            self._most, self._worst_frame = count, frame

    def summary(self) -> str | None:
        """None if there is nothing to add to what was said at the start."""
        if not self._most or self._frame == self._start:
            return None
        most = f"the most was {self._most:,}, in frame {self._worst_frame:,}"
        if self._count:
            return f"the cloth ends with {crossings_named(self._count)}; {most}"
        return f"all crossings came apart by frame {self._last_crossed + 1:,}; {most}"


def write_frames(
    simulation: Simulation,
    frames: int,
    open_writer: Callable[[], Writer],
    write_frame: Callable[[Writer], tuple[int, int]],
) -> int:
    """Call `write_frame` `frames` times, or until Ctrl-C; finish the file; return the exit code.

    It returns the number of the frame that it wrote, and the crossings in it.
    """
    console, tally = _console(), CrossingTally(simulation)
    progress = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("frames"),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        disable=not console.is_terminal,
    )
    where = f"{simulation.backend} on {simulation.device}"
    with deferred_interrupt() as interrupted:
        writer = open_writer()
        try:
            with progress, writer:
                if console.is_terminal and writer.live_path.name != writer.path.name:
                    console.print(f"Writing to {writer.live_path} until it is finished")
                task = progress.add_task(f"{writer.path.name} ({where})", total=frames)
                while writer.frames < frames and not interrupted():
                    tally.note(*write_frame(writer))
                    progress.advance(task)
                if frames and not writer.frames:
                    writer.abort()
                    raise KeyboardInterrupt
        except Exception:
            if writer.frames and writer.keeps_frames:
                console.print(f"clothsim: the frames so far are in {writer.live_path}")
            raise
    if summary := tally.summary():
        console.print(f"clothsim: {summary}")
    complete = writer.frames == frames
    count = f"{frames:,}" if complete else f"interrupted after {writer.frames:,} of {frames:,}"
    noun = "frame" if frames == 1 else "frames"
    names = " and ".join(str(path) for path in (writer.path, writer.companion) if path)
    print(f"Wrote {names}: {count} {noun}, {writer.frames * FRAME_SECONDS:.2f} s, {where}")
    return 0 if complete else INTERRUPTED
