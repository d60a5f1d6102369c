"""Times one provider at one size. Ours and upstream's go through the same loop."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.backends.registry import resolve
from clothsim.bench.cloth import peers, workload
from clothsim.bench.cloth.plan import Provider
from clothsim.bench.cloth.reference import last_checkable_frame
from clothsim.bench.timing import Timing, summarise
from clothsim.model.editing import with_resolution
from clothsim.model.scene_files.loading import load_scene
from clothsim.simulation import Simulation

Step = Callable[[], NDArray[np.float32]]

WARM_UP_FRAMES = 2
_STRETCH = 5  # frames between chances to stop
_ENOUGH_SECONDS = 2.0  # a slow provider stops early, once it has been timed for this long
_FEWEST_SECONDS = 0.25  # a fast one carries on, so that clocks settle and a hiccup cannot matter


@dataclass(frozen=True)
class Measurement:
    timing: Timing
    compile_seconds: float
    """Building the cloth, compiling or loading kernels, and the first frame."""
    checked_frame: int
    positions: NDArray[np.float32]
    """(size², 3) in metres, at `checked_frame` of the run that was timed."""
    stayed_finite: bool


def preload(provider: Provider) -> None:
    """Import what a provider needs, so that no import counts as compile time."""
    if provider.is_peer:
        peers.load(provider.backend)
    else:
        resolve(provider.backend, provider.device)


def measure(provider: Provider, size: int) -> Measurement:
    started = time.perf_counter()
    with _running(provider, size) as step:
        return time_frames(step, last_checkable_frame(size), started)


def time_frames(
    step: Step, last_checkable: int, started: float, clock: Callable[[], float] = time.perf_counter
) -> Measurement:
    """Time `step` frame by frame, keeping the latest positions that can be checked."""
    step()
    compile_seconds = clock() - started
    for _ in range(WARM_UP_FRAMES - 1):
        step()

    seconds: list[float] = []
    frame, total = WARM_UP_FRAMES, 0.0
    while True:
        before = clock()
        positions = step()
        seconds.append(clock() - before)
        frame, total = frame + 1, total + seconds[-1]
        if frame % _STRETCH:
            continue
        if frame <= last_checkable:
            checked_frame, checked = frame, positions.copy()
        if total >= (_ENOUGH_SECONDS if frame < workload.FRAMES else _FEWEST_SECONDS):
            finite = bool(np.isfinite(positions).all())
            return Measurement(summarise(seconds), compile_seconds, checked_frame, checked, finite)


@contextlib.contextmanager
def _running(provider: Provider, size: int) -> Iterator[Step]:
    if provider.is_peer:
        yield peers.start(provider.backend, provider.device, size)
        return
    scene = with_resolution(load_scene("benchmark"), size)
    with Simulation(scene, backend=provider.backend, device=provider.device) as simulation:
        yield simulation.step_and_read
