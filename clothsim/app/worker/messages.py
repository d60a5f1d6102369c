"""What the window and the worker say to each other. Each side reads them in the order sent."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from clothsim.geometry.rigging.posture import Posture
    from clothsim.model.assembly import Assembly
    from clothsim.model.collider import Displacement
    from clothsim.model.scene import Scene
    from clothsim.simulation import Delivery, Snapshot

# From the window.


@dataclass(frozen=True)
class Start:
    """The first command. Answered by `Resolved`, then `Ready`; or by `Refused`."""

    scene: Scene
    backend: str
    device: str
    fit: bool = False
    """Whether to compile for `fitted_scene`, which is what the window will ask to run."""
    calibrate: bool = True
    """Whether to find the real-time substeps before `Ready`, which takes up to half a second."""


@dataclass(frozen=True)
class Resume:
    """Take over the run, from `snapshot` if there is one that fits the scene."""

    scene: Scene
    snapshot: Snapshot | None
    afresh: bool = False
    """Whether to the user this is a start, and not a run that carries on."""


@dataclass(frozen=True)
class Pace:
    """Run in real time or stand still, at most `lead` frames ahead of the window."""

    running: bool
    lead: int
    speed: float = 1.0
    """Simulated seconds per second."""
    contacts: bool = False
    """Whether frames should say which vertices touch something."""


@dataclass(frozen=True)
class Edit:
    """Carry on under another scene. Answered by `Edited`."""

    scene: Scene
    revision: int
    restart: bool = False
    """Whether to start over, from `snapshot` if there is one, unless the scene is refused."""
    snapshot: Snapshot | None = None


@dataclass(frozen=True)
class Step:
    """Simulate one frame while paused."""


@dataclass(frozen=True)
class Reset:
    quietly: bool = False
    """Whether to leave out `StartsCrossed`."""


@dataclass(frozen=True)
class Hold:
    """Hold a vertex at `target` (m), or let go if there is none."""

    vertex: int | None = None
    target: tuple[float, float, float] = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Shift:
    """Send a collider away from its scripted path."""

    collider: int
    target: Displacement


@dataclass(frozen=True)
class Cut:
    """Cut under a line through `stroke`, (points, 3), as seen from `eye`, (3,); in m."""

    eye: NDArray[np.float64]
    stroke: NDArray[np.float64]


@dataclass(frozen=True)
class Fan:
    """As for `Simulation.set_fan`. With no arguments it stops the fan."""

    origin: tuple[float, ...] = (0.0, 0.0, 0.0)
    direction: tuple[float, ...] = (0.0, 0.0, -1.0)
    speed: float = 0.0
    radius: float = 1.0


@dataclass(frozen=True)
class Seek:
    """Go to the last moment of the timeline that is not after this frame."""

    frame: int


@dataclass(frozen=True)
class Profile:
    """Answered by `Profiled`."""


@dataclass(frozen=True)
class Measure:
    """Answered by `Measured`."""


@dataclass(frozen=True)
class SaveSnapshot:
    """Answered by `Saved`."""

    path: Path


@dataclass(frozen=True)
class Taken:
    """The window has copied the oldest frame out of the ring."""


@dataclass(frozen=True)
class HandOver:
    """Stop, and answer with `HandedOver`."""


@dataclass(frozen=True)
class Quit:
    pass


# From the worker.


@dataclass(frozen=True)
class Resolved:
    """The backend and device exist, with "auto" decided; compilation starts."""

    backend: str
    device: str
    is_provisional: bool = False
    """Whether "auto" has yet to time it against another device."""


@dataclass(frozen=True)
class Measured:
    """It comes before `Ready`, if the scene needs it or the device has been timed before."""

    live_resolution: int


@dataclass(frozen=True)
class PassedOver:
    """Why "auto" leaves some of the machine's hardware unused."""

    reason: str


@dataclass(frozen=True)
class Compiled:
    share: float
    """Of the kernels, so far. A backend that compiles them all at once does not say."""


@dataclass(frozen=True)
class Ready:
    device_name: str


@dataclass(frozen=True)
class Refused:
    """The worker could not start, because of what was asked of it."""

    reason: str


@dataclass(frozen=True)
class Crashed:
    """The worker's last words."""

    reason: str


@dataclass(frozen=True)
class Edited:
    """`scene` is in force: the one asked for, or with a `refusal` the one before."""

    scene: Scene
    revision: int
    refusal: str | None


@dataclass(frozen=True)
class Topology:
    """The frames that follow belong to this mesh, and lie in the ring of this name."""

    scene: Scene
    assembly: Assembly
    ring: str


@dataclass(frozen=True)
class StartsCrossed:
    count: int


@dataclass(frozen=True)
class Profiled:
    milliseconds: dict[str, float]


@dataclass(frozen=True)
class Saved:
    path: Path
    refusal: str | None


@dataclass(frozen=True, kw_only=True)
class FrameFacts:
    number: int
    delivery: Delivery
    simulation_seconds: float | None
    """None for a state that no step produced, such as the one after a reset."""
    transfer_seconds: float
    poses: NDArray[np.float64]
    """(colliders, 3, 4)."""
    postures: dict[int, Posture]
    """Of the colliders that change shape, by number."""
    contact_count: int
    contacts: NDArray[np.int8] | None
    """(vertices,) as from `physics.state.contact_kinds`, if the pace asks for them."""
    crossing_count: int
    crossings: NDArray[np.float32] | None
    """(places, 3), m, if there are any. Of very many, an even sample."""
    timeline: tuple[int, int]
    """The first and the last frame that `Seek` can reach."""


@dataclass(frozen=True)
class FrameWritten:
    slot: int
    facts: FrameFacts


@dataclass(frozen=True, kw_only=True)
class Frame(FrameFacts):
    """A `FrameWritten` as the client passes it on, with its own copy of the positions."""

    positions: NDArray[np.float32]
    """(vertices, 3), m."""


@dataclass(frozen=True)
class HandedOver:
    snapshot: Snapshot
