"""Rendering the scene to a file in a process of its own, at full stiffness."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from clothsim.app.naming import unused_path
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.app.viewport.director import Director
from clothsim.errors import ClothsimError
from clothsim.filming.options import SIZES, USUAL_SECONDS, Contents, Style, Timing
from clothsim.formats.pictures import TRANSPARENT_SUFFIXES
from clothsim.model.editing import with_values
from clothsim.model.scene import Scene
from clothsim.processes.child import ChildProcess
from clothsim.simulation import Simulation, Snapshot

VIDEOS = (".mp4", ".webm", ".mov", ".gif", ".png")
EXPORTS = (".glb", ".usd")
_GRACE_SECONDS = 10.0  # for finishing the file when the window closes


@dataclass
class Order:
    """What the user has chosen in the dialog."""

    suffix: str = ".mp4"
    size: tuple[int, int] = SIZES["1080p"]
    fps: int = 30
    seconds: float = USUAL_SECONDS
    settle: float = 0.0
    camera: str = "keyframes"
    """Or "framed", or "view", which also stands in where there are no keyframes."""
    from_here: bool = False
    loop: bool = False
    turntable: bool = False
    motion_blur: bool = False
    transparent: bool = False


class _Job(NamedTuple):
    scene: Scene
    start: Snapshot | None
    backend: str
    device: str
    path: Path
    order: Order


class Progress(NamedTuple):
    doing: str
    share: float = 0.0
    is_last: bool = False
    failed: bool = False


class Rendering:
    """The dialog's state. It lasts as long as the window, so that the choices stay."""

    def __init__(self, session: Session, director: Director, notices: Notices) -> None:
        self.order = Order()
        self.progress: Progress | None = None
        """Of the present or the last rendering."""
        self._session, self._director, self._notices = session, director, notices
        self._child: ChildProcess | None = None
        self._was_paused = False

    @property
    def running(self) -> bool:
        return self._child is not None

    def start(self) -> None:
        """The window's own simulation pauses meanwhile, to leave the machine free."""
        session, order = self._session, replace(self.order)
        if session.frame is None:
            raise ClothsimError("There is nothing to render until the simulation has started")
        values = self._director.camera_values(order.camera)
        if session.frame.delivery.softened:
            values["world.substeps"] = "auto"
        path = unused_path(session.scene.name, "" if order.suffix == ".png" else order.suffix)
        if order.suffix == ".png":
            path /= "frame.png"
        scene = with_values(session.scene, values)
        start = session.last_state() if order.from_here else None
        self._child, self._was_paused = ChildProcess(_serve), session.paused
        self._child.send(_Job(scene, start, session.backend, session.device, path, order))
        self.progress = Progress("Starting")
        session.set_paused(True)

    def stop(self) -> None:
        """The frames so far make a complete, shorter file."""
        if self._child and self.progress and self.progress.doing == "Starting":
            self._end(Progress("Stopped before the first frame", is_last=True))
        elif self._child:
            self._child.send("stop")

    def poll(self) -> None:
        if self._child is None:
            return
        for message in self._child.receive():
            assert isinstance(message, Progress)
            self.progress = message
        if ending := self._child.ending:
            crash = Progress(f"The rendering ended early ({ending})", is_last=True, failed=True)
            self._end(self.progress if self.progress and self.progress.is_last else crash)

    def close(self) -> None:
        self.stop()
        if self._child:
            self._child.kill(_GRACE_SECONDS)
            self._child.close()

    def _end(self, outcome: Progress) -> None:
        assert self._child
        self._child.close()
        self._child, self.progress = None, outcome
        self._session.set_paused(self._was_paused)
        if outcome.failed:
            self._notices.warn(outcome.doing)
        else:
            self._notices.tell(outcome.doing, echo=True)


def _serve(connection: Connection) -> None:
    try:
        outcome = Progress(_render(connection.recv(), connection), 1.0, is_last=True)
    except ClothsimError as error:
        outcome = Progress(str(error), is_last=True, failed=True)
    connection.send(outcome)
    with suppress(EOFError):  # Closing with a request unread would discard what was sent.
        while connection.poll():
            connection.recv()


def _render(job: _Job, connection: Connection) -> str:
    """Returns what came of it. Any message from the window stops it."""
    from clothsim.filming.exporting import check_export, exporting
    from clothsim.filming.recording import check_recording, recording
    from clothsim.render.gpu.offscreen import offscreen_context

    order, is_export = job.order, job.order.suffix in EXPORTS
    frames = max(round(order.seconds * order.fps), 2)
    timing = Timing(frames, order.fps, order.settle or None, order.loop)
    contents = Contents(frozenset({"all"}), order.size[0] / order.size[1])
    style = Style(
        order.size,
        "high",
        turntable=order.turntable,
        transparent=order.transparent and order.suffix in TRANSPARENT_SUFFIXES,
        motion_blur=order.motion_blur,
    )
    if is_export:
        path = check_export(job.path, job.scene, timing, contents)
    else:
        path = check_recording(job.path, job.scene, timing, style)
    with ExitStack() as stack:
        simulation = stack.enter_context(Simulation(job.scene, job.backend, job.device))
        if job.start:
            simulation.restore(job.start)
        if is_export:
            production = stack.enter_context(exporting(simulation, path, timing, contents))
        else:
            stack.enter_context(offscreen_context())
            production = stack.enter_context(recording(simulation, path, timing, style))
        for share in production.prepare():
            if connection.poll():
                return "Stopped before the first frame"
            connection.send(Progress("Simulating ahead", share))
        connection.send(Progress("Rendering"))
        with production.open() as writer:
            while writer.frames < frames and not (writer.frames and connection.poll()):
                production.write()
                doing = f"Frame {writer.frames:,} of {frames:,}"
                connection.send(Progress(doing, writer.frames / frames))
    news = f"Saved {writer.path}: {writer.frames:,} frames, {writer.frames / order.fps:.1f} s"
    return ". ".join(
        [news, *(notice[0].upper() + notice[1:] for notice in production.take.notices)]
    )
