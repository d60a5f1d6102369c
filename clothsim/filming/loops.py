"""A take whose end meets its start."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.filming.options import Timing
from clothsim.filming.shots import Shot
from clothsim.filming.takes import FRAME_RATE, Take
from clothsim.model.playback import Player, smooth
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.render.camera import Vector
from clothsim.render.scenery.parts import outline_indices

MOST_BYTES = 2**31
_FADE_FRAMES = FRAME_RATE
_CALMING_SECONDS = 2.5  # after the dressing, by when the first fall and swing are over
_STARTS = 2 * FRAME_RATE  # that are compared
_LONGEST_CYCLE = 30  # s
_MOST_REHEARSED = 300  # moments


def check_loop(scene: Scene, timing: Timing) -> None:
    if timing.loop and scene.can_tear:
        raise ClothsimError(
            "cloth that tears cannot loop; leave out --loop, or stop it tearing with "
            "--set cloth.fabric.breaking_strain=none"
        )
    if timing.loop and timing.frames is not None and timing.frames < 2:
        raise ClothsimError("a loop needs at least 2 frames")


def take_of(shots: Iterator[Shot], timing: Timing, scene: Scene, dressed: float) -> Take:
    """`dressed` is the time, s, at which the sewing ends."""
    return Loop(shots, timing, scene, dressed) if timing.loop else Take(shots, timing)


class Loop(Take):
    """Its last second fades, vertex by vertex, into the second that led up to its start.

    The step from its last picture to its first is then one that the simulation took. This is how
    Schödl et al. 2000 loop video, and like them it looks for the two moments that are most alike.
    """

    def __init__(self, shots: Iterator[Shot], timing: Timing, scene: Scene, dressed: float) -> None:
        super().__init__(shots, timing)
        self._fit_to(cycle_of(scene), is_free=timing.frames is None)
        self._length = self.frames * FRAME_RATE / self.fps  # in shots
        self._fade = min(_FADE_FRAMES, self._length / 2)
        self._starts = 1
        if timing.settle is None:
            lead_ins = [each.lead_in for each in scene.collider if each.animation is not None]
            calm = math.ceil((dressed + max(lead_ins, default=0) + _CALMING_SECONDS) * FRAME_RATE)
            self.first, self._starts = max(calm - self._start_frame, _FADE_FRAMES), _STARTS
        self._oldest_needed = max(math.floor(self.first - self._fade), 0)
        self._last = self.first + self._starts + math.ceil(self._length)
        self.stride = np.zeros(3)
        """(3,) m that a body walks in one loop. It is made to walk on the spot instead."""
        if (needed := (self._last - self._oldest_needed) * self._shot(0).size) > MOST_BYTES:
            raise ClothsimError(
                f"this loop needs {needed / 2**30:,.1f} GiB of memory, more than the limit of "
                f"{MOST_BYTES // 2**30} GiB; use fewer frames or a lower resolution"
            )

    def _fit_to(self, cycle: Fraction | None, is_free: bool) -> None:
        if cycle is None:
            return
        cycles = max(round(self.frames / self.fps / cycle), 1)
        fitting = max(round(cycles * cycle * self.fps), 2)
        if is_free:
            self.frames = fitting
        elif self.frames != fitting:
            self.notices.append(
                f"the scene's motion repeats every {float(cycle):.3g} s, so --frames {fitting} "
                "would loop more smoothly"
            )

    def prepare(self, rehearse: bool) -> Iterator[float]:
        """The whole loop is simulated first."""
        yield from self._simulate_to(self._last)
        self.first = self._best_start()
        self.stride = self._stride_from(self.first)

    @property
    def rehearsal(self) -> list[float]:
        count = min(math.ceil(self._length), _MOST_REHEARSED)
        return [self.frames * number / count for number in range(count)]

    @property
    def is_rehearsed(self) -> bool:
        return True

    def at(self, moment: float) -> Shot:
        work = self._between(self._place(moment)).work
        moment %= self.frames
        place = self._place(moment)
        shot, share = self._between(place), self._faded(moment)
        if share:
            shot = shot.towards(self._between(place - self._length).moved(self.stride), share)
        return replace(shot.moved(-moment / self.frames * self.stride), work=work)

    def clocks(self, moment: float) -> list[tuple[float, float]]:
        moment %= self.frames
        time, share = super().clocks(moment)[0][0], self._faded(moment)
        return [(time, 1 - share), (max(time - self._length * FRAME_SECONDS, 0), share)]

    def release(self, moment: float) -> None:
        """Its end needs its start."""

    def _faded(self, moment: float) -> float:
        """The fade ends two pictures early, so that the seam has real steps on both sides."""
        left = (self.frames - moment) * FRAME_RATE / self.fps
        spare = min(2 * FRAME_RATE / self.fps, self._fade / 2)
        return smooth(min(max((self._fade - left) / (self._fade - spare), 0.0), 1.0))

    def _stride_from(self, start: int) -> Vector:
        return np.asarray(self._between(start + self._length).travel - self._shot(start).travel)

    def _best_start(self) -> int:
        """Among the calmest quarter, the one whose two fading seconds are most alike."""
        if self._starts == 1:
            return self.first
        sample = outline_indices(self._shot(self.first).positions, 512)

        def distance(first: float, second: float) -> float:
            shots = self._between(first), self._between(second)
            one, other = (shot.positions[sample] - shot.travel for shot in shots)
            return float(np.linalg.norm(one - other, axis=1).mean())

        fade, starts = math.floor(self._fade) or 1, self.first + np.arange(self._starts)
        places = range(self.first - fade, starts[-1])
        misses = np.convolve(
            [distance(at, at + self._length) for at in places], np.hanning(fade + 2)[1:-1], "valid"
        )
        step = min(FRAME_RATE / self.fps, fade)
        steps = np.array([distance(start - step, start) for start in starts.tolist()])
        return int(starts[np.where(steps <= np.quantile(steps, 0.25), misses, np.inf).argmin()])


def cycle_of(scene: Scene) -> Fraction | None:
    """The seconds after which all that the scene repeats has come round, unless that is long."""
    movers = [*scene.collider, *(pin for cloth in scene.cloth for pin in cloth.pins)]
    periods = [each.keyframes[-1].time for each in movers if each.loop and each.keyframes]
    periods += [360 / math.hypot(*each.spin) for each in movers if math.hypot(*each.spin) > 1]
    periods += [Player(each).duration for each in scene.collider if each.loop and each.mesh]
    if scene.camera.loop and scene.camera.keyframes:
        periods.append(scene.camera.keyframes[-1].time)
    # Clips are keyed at 24, 25, 30 or 60 a second, and stored as float32.
    ticks = [tick for period in periods if (tick := round(600 * period))]
    cycle = Fraction(math.lcm(*ticks), 600)
    return cycle if ticks and cycle <= _LONGEST_CYCLE else None
