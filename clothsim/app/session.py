"""One run of a scene, carried across workers: through backend switches and crashes alike."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from clothsim.app.naming import describe, target_label
from clothsim.app.notices import Notices
from clothsim.app.worker import messages
from clothsim.app.worker.client import Worker
from clothsim.app.worker.contest import Contest
from clothsim.app.worker.fitting import UNTIMED, fitted_scene, needs_fitting
from clothsim.app.worker.ring import SLOTS
from clothsim.errors import ClothsimError
from clothsim.model.cuts import cuts_of
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.state import with_cuts
from clothsim.processes.child import ChildProcess
from clothsim.simulation import Snapshot
from clothsim.simulation.wording import starts_crossed

_MOST_RESTARTS = 2
_HEALTHY_FRAMES = 600
"""A worker that lasts this long earns the automatic restarts back."""
_SLOW_EDIT_SECONDS = 0.4


class Session:
    """Holds what must survive a worker: the scene, the pace and the last state. Needs no GL."""

    def __init__(
        self,
        scene: Scene,
        backend: str,
        device: str,
        notices: Notices,
        snapshot: Snapshot | None = None,
        fit: bool = False,
        process: ChildProcess | None = None,
    ) -> None:
        """With `fit`, it is built in or a bare file, and gets a resolution for the backend.

        `process` is from `start_worker`, if the caller gave the first worker a head start.
        """
        self.first_scene, self.fits_first_scene = scene, fit
        self.scene = scene
        """As the user has edited it; the worker follows within a frame or a rebuild."""
        self._saved = {scene.name: scene}
        """Each scene as it was last opened or saved. Undo can go back to an earlier one."""
        self._compared: Scene | None = None
        self._differs = False
        self.shown_scene = scene
        """The one under which `frame` was made."""
        self.pace = messages.Pace(running=True, lead=SLOTS)
        self.profile: dict[str, float] = {}
        """Milliseconds by stage, when last asked for."""
        self.mesh: messages.Topology | None = None
        self.frame: messages.Frame | None = None
        self.worker: Worker | None = None
        """The one that runs the scene."""
        # Cloth that starts at rest has barely moved by the time that the substeps are found.
        start = messages.Start(scene, backend, device, fit, calibrate=snapshot is not None)
        self.incoming: Worker | None = Worker(start, process)
        """The one that is warming up to take over."""
        self.backend, self.device = backend, device
        """Of the worker that runs the scene, or last did."""
        self._notices = notices
        self._leaving: list[Worker] = []
        self._unfitted = (scene, scene) if fit else None
        """A scene that waits for the device to be timed, and what stands in for it meanwhile."""
        self._contest: Contest | None = None
        self._accepted_scene = scene
        self.previous_frame: messages.Frame | None = None
        """The one that a step turned into `frame`, if a step made it."""
        self._next_mesh: messages.Topology | None = None
        self.held = messages.Hold()
        self._revision = 0
        self._editing_since: float | None = None
        self._handing_over = False
        self._start_afresh, self._start = True, snapshot
        self._restarts = 0
        self._frames_survived = 0
        self.replays = False
        """Whether to go back to the start on resuming, because keyframes changed meanwhile."""
        self.openings = 0
        """How many scenes have been opened since the first, up to the one on show."""
        self._opening = False

    @property
    def caught_up(self) -> bool:
        """Whether the frame on show was made under the scene as it is now."""
        is_answered = self.worker is not None and self._editing_since is None
        return is_answered and self.shown_scene is self._accepted_scene

    @property
    def activity(self) -> tuple[str, float] | None:
        """What the user is waiting for, and for how many seconds so far."""
        now = time.monotonic()
        if incoming := self.incoming:
            verb = "Compiling kernels for" if incoming.resolved else "Loading"
            return f"{verb} {describe(incoming)}", now - incoming.started
        if self._editing_since and now - self._editing_since > _SLOW_EDIT_SECONDS:
            return "Applying the change", now - self._editing_since
        return None

    @property
    def live_resolution(self) -> int | None:
        """That of the chosen device, once it has been timed."""
        target = self.incoming or self.worker
        return target.live_resolution if target else None

    @property
    def paused(self) -> bool:
        return not self.pace.running

    @property
    def unsaved(self) -> bool:
        """Whether the scene differs from what was opened or saved."""
        if self._compared is not self.scene:  # Comparing large meshes would slow every redraw.
            self._compared = self.scene
            self._differs = self.scene != self._saved.get(self.scene.name)
        return self._differs

    def mark_saved(self, scene: Scene) -> None:
        self._saved[scene.name], self._compared = scene, None

    @property
    def stopped(self) -> bool:
        """Whether the workers kept dying, and the user has to ask for another."""
        return self.worker is None and self.incoming is None

    def wait_until_resolved(self, interrupted: Callable[[], bool]) -> None:
        """Block until the first backend and device are known to exist, or refuse them."""
        while self.incoming and not (self.incoming.resolved or interrupted()):
            self._poll_incoming()
            time.sleep(0.01)

    def open(self, scene: Scene, *, fit: bool = False, start: Snapshot | None = None) -> None:
        """Run a scene that has no edits; with `fit`, at a resolution for the chosen backend."""
        target = self.incoming or self.worker
        if fit and self.live_resolution:
            scene = self._fitted(scene, self.live_resolution)
        elif fit and needs_fitting(scene):
            self._unfitted = scene, (scene := fitted_scene(scene, UNTIMED))
            if target:
                target.send(messages.Measure())
        self.mark_saved(scene)
        self.edit(scene, restart=True, start=start)

    def edit(self, scene: Scene, *, restart: bool = False, start: Snapshot | None = None) -> None:
        """With `restart`, go back to frame 0 or to `start`, unless the scene is refused."""
        self.scene = scene
        self._revision += 1
        if self.send(messages.Edit(scene, self._revision, restart, start)):
            self._editing_since = self._editing_since or time.monotonic()
        elif restart:
            self._start_afresh, self._start = True, start
        if restart:
            self.held, self.profile = messages.Hold(), {}
            self._opening, self.replays = True, False

    def reset(self, *, quietly: bool = False) -> None:
        """`quietly` is for edits, which would each bring a notice of the same crossings."""
        self.held, self.replays = messages.Hold(), False
        self._start_afresh, self._start = not self.send(messages.Reset(quietly)), None

    def set_pace(self, **changes: Any) -> None:
        """Change some of the fields of `pace`."""
        self.pace = replace(self.pace, **changes)
        self.send(self.pace)

    def set_paused(self, paused: bool) -> None:
        if self.replays and not paused:
            self.reset()
        self.set_pace(running=not paused)

    def step(self) -> None:
        self.set_paused(True)
        self.send(messages.Step())

    def seek(self, frame: int) -> None:
        self.set_paused(True)
        self.send(messages.Seek(frame))

    def hold(self, hold: messages.Hold) -> None:
        if hold != self.held:
            self.held = hold
            self.send(hold)

    def switch(self, backend: str, device: str) -> None:
        """Warm up another worker while this one runs on. A later choice replaces an earlier."""
        if self.incoming:
            if (self.incoming.backend, self.incoming.device) == (backend, device):
                return
            self.incoming.close()
            self.incoming = None
        # Going back calls the switch off, unless the old worker has already been told to stop.
        running = self.worker is not None and not self._handing_over
        if running and (backend, device) == (self.backend, self.device):
            return
        self._restarts = 0
        self._warm_up(backend, device)

    def poll(self) -> Iterator[messages.Frame]:
        """Hear from the workers. Yields each new frame, once `mesh` and `frame` are set to it."""
        if worker := self.worker:
            for message in worker.receive():
                if isinstance(message, messages.Frame):
                    self._accept(message)
                    yield message
                else:
                    self._hear(message)
            if worker is self.worker and worker.failure:
                self._recover(worker)
        self._poll_incoming()
        self._fit_once_timed()
        self._poll_contest()
        for leaver in [leaver for leaver in self._leaving if leaver.gone]:
            self._leaving.remove(leaver)
            leaver.close()

    def close(self) -> None:
        if self._contest:
            self._contest.close()
        if self.incoming:
            self.incoming.close()
            self.incoming = None
        if self.worker:
            self._retire()
        while self._leaving:
            self._leaving.pop().close()

    def send(self, command: object) -> bool:
        """Whether a worker will obey. If none will, the next is briefed by `_promote`."""
        if self.worker is None or self._handing_over:
            return False
        self.worker.send(command)
        return True

    def _fit_once_timed(self) -> None:
        if self._unfitted and (resolution := self.live_resolution):
            (scene, meanwhile), self._unfitted = self._unfitted, None
            if self.scene is meanwhile:
                self.edit(self._fitted(scene, resolution))
                self.mark_saved(self.scene)

    def _poll_contest(self) -> None:
        """It waits for the cloth to be on screen, and for this device's own figure."""
        worker = self.worker
        if not self._contest and worker and worker.is_provisional and self.frame:
            self._contest = Contest() if worker.live_resolution else None
        winner = self._contest.poll() if self._contest else None
        if winner and winner != (self.backend, self.device):
            self._notices.tell(f"{target_label(*winner)} is faster here. The next start uses it.")

    def _fitted(self, scene: Scene, resolution: int) -> Scene:
        target = self.incoming or self
        fitted = fitted_scene(scene, resolution)
        if fitted is not scene and (spacing := (cloth := fitted.cloth[0]).spacing):
            subject = "a stand-in of" if cloth.mesh else "the panels with"
            self._notices.tell(
                f"Simulating {subject} {cloth.vertex_count:,} vertices, {spacing * 1e3:.0f} mm "
                f"apart, to suit {describe(target)}. The Resolution slider changes that."
            )
        elif fitted is not scene and scene.name != "default":
            change = f"from {scene.resolution} to {fitted.resolution}"
            self._notices.tell(f"Resolution lowered {change} for {describe(target)}")
        return fitted

    def _warm_up(self, backend: str, device: str) -> None:
        self.incoming = Worker(messages.Start(self.scene, backend, device))

    def _accept(self, frame: messages.Frame) -> None:
        # A paused edit repeats the current frame, which says nothing new about the motion.
        if self._next_mesh or not self.frame or frame.number != self.frame.number:
            follows = frame.simulation_seconds is not None and not self._next_mesh
            self.previous_frame = self.frame if follows else None
        self.mesh = self._next_mesh or self.mesh
        self._next_mesh = None
        self.frame, self.shown_scene = frame, self._accepted_scene
        if self._opening and self._editing_since is None:
            self.openings, self._opening = self.openings + 1, False
        self._frames_survived += 1
        if self._frames_survived >= _HEALTHY_FRAMES:
            self._restarts = 0

    def _hear(self, message: object) -> None:
        match message:
            case messages.Topology():
                self._next_mesh = message
            case messages.Edited(scene, revision, refusal):
                self._accepted_scene = scene
                if refusal:
                    self._notices.warn(refusal)
                if revision in (0, self._revision):
                    self._editing_since = None
                    if refusal:
                        self.scene, self._opening = scene, False
            case messages.StartsCrossed(count):
                self._notices.warn(f"{starts_crossed(count).capitalize()}.")
            case messages.Profiled(milliseconds):
                self.profile = milliseconds
            case messages.Saved(path, None):
                self.mark_saved(self._accepted_scene)  # A snapshot holds its scene.
                self._notices.tell(f"Saved {path.name}", echo=True)
            case messages.Saved(_, str(refusal)):
                self._notices.warn(refusal)
            case messages.HandedOver(snapshot):
                self._retire()
                if self.incoming and self.incoming.ready:
                    self._promote(snapshot)
                elif self.incoming is None:
                    self._warm_up(self.backend, self.device)

    def _poll_incoming(self) -> None:
        if (incoming := self.incoming) is None:
            return
        for message in incoming.receive():
            if isinstance(message, messages.PassedOver):
                self._notices.warn(message.reason)
        self._fit_once_timed()
        if failure := incoming.failure:
            self.incoming = None
            incoming.close()
            if incoming.refused and self.frame is None:
                raise ClothsimError(failure)
            self._notices.warn(f"Could not start {describe(incoming)}: {failure}")
        elif incoming.ready and self.worker is None:
            self._promote(self.last_state())
        elif incoming.ready and self.send(messages.HandOver()):
            self._handing_over = True

    def _promote(self, snapshot: Snapshot | None) -> None:
        worker, self.incoming = self.incoming, None
        assert worker is not None
        if self.frame and (worker.backend, worker.device) != (self.backend, self.device):
            self._notices.tell(f"Now running {describe(worker)}")
        self.worker, self.backend, self.device = worker, worker.backend, worker.device
        self._frames_survived, self.profile = 0, {}
        self._accepted_scene = self.scene
        afresh = self._start_afresh
        worker.send(messages.Resume(self.scene, self._start if afresh else snapshot, afresh))
        worker.send(self.held)
        self._start_afresh, self._start = False, None
        worker.send(self.pace)

    def _retire(self) -> None:
        assert self.worker is not None
        self.worker.dismiss()
        self._leaving.append(self.worker)
        self.worker = self._editing_since = self._next_mesh = None
        self._handing_over = False

    def _recover(self, worker: Worker) -> None:
        report = f"The worker running {describe(worker)} died ({worker.failure})."
        if self._editing_since:
            # The edit may be what killed it, such as a mesh too large for the memory.
            self.scene = self._accepted_scene
        self._retire()
        if self.incoming is None and self._restarts >= _MOST_RESTARTS:
            self._notices.warn(f"{report} It keeps dying, so it was not restarted.")
            return
        number = self.frame.number if self.frame else 0
        self._notices.warn(f"{report} Carrying on from frame {number}.")
        if self.incoming is None:
            self._restarts += 1
            self._warm_up(self.backend, self.device)

    def last_state(self) -> Snapshot | None:
        """The last frame seen, with its mean velocity: reading velocities would slow each frame."""
        frame, previous = self.frame, self.previous_frame
        if frame is None or not np.isfinite(frame.positions).all():
            return None
        velocities = np.zeros_like(frame.positions)
        if previous:
            velocities[:] = (frame.positions - previous.positions) / FRAME_SECONDS
        moment = Snapshot(frame.number, frame.positions, velocities)
        return with_cuts(moment, cuts_of(self.mesh.assembly)) if self.mesh else moment
