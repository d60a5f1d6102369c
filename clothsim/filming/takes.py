"""A stretch of a simulation, at any rate of pictures."""

import math
from collections.abc import Iterator

from clothsim.filming.options import Timing
from clothsim.filming.shots import Shot
from clothsim.model.scene import FRAME_SECONDS
from clothsim.simulation.wording import CrossingTally

FRAME_RATE = round(1 / FRAME_SECONDS)
_REHEARSED_FRAMES = 3 * FRAME_RATE
_REHEARSED_BYTES = 2**28


class Take:
    """Its moments are counted in pictures from the first, and may lie between two.

    Attributes:
        frames: How many pictures it has.
        first: The shot that it starts at, counted from the one that it was given first.
        notices: What the user should be told about it.
    """

    def __init__(self, shots: Iterator[Shot], timing: Timing) -> None:
        self.fps, self.first = timing.fps, round((timing.settle or 0) * FRAME_RATE)
        self.frames = timing.frame_count
        self.tally, self.notices = CrossingTally(), list[str]()
        self._coming, self._shots = enumerate(shots), dict[int, Shot]()
        self._newest, self._oldest_needed = -1, self.first
        self._start_frame = self._shot(0).frame
        self._rehearsed = 0

    def prepare(self, rehearse: bool) -> Iterator[float]:
        """Simulate up to the first picture, and to `rehearse` further. Yields the share done."""
        if rehearse:
            affordable = _REHEARSED_BYTES // self._shot(0).size
            wanted = math.ceil(self._place(self.frames - 1)) - self.first
            self._rehearsed = max(min(wanted, _REHEARSED_FRAMES, affordable), 0)
        yield from self._simulate_to(self.first + self._rehearsed)

    @property
    def rehearsal(self) -> list[float]:
        """The moments that `prepare` has simulated, from which a camera can be set up."""
        return [frame * self.fps / FRAME_RATE for frame in range(self._rehearsed + 1)]

    @property
    def is_rehearsed(self) -> bool:
        """Whether they cover all of it."""
        return self.rehearsal[-1] >= self.frames - 1

    def at(self, moment: float) -> Shot:
        return self._between(self._place(moment))

    def clocks(self, moment: float) -> list[tuple[float, float]]:
        """The seconds on the simulation's clock that a moment is made of, and their weights."""
        return [((self._start_frame + self._place(moment)) * FRAME_SECONDS, 1.0)]

    def release(self, moment: float) -> None:
        """No earlier moment will be asked for."""
        self._oldest_needed = math.floor(self._place(moment))
        self._shots = {
            number: shot
            for number, shot in self._shots.items()
            if number >= min(self._oldest_needed, self._newest)
        }

    def _place(self, moment: float) -> float:
        """In shots."""
        return self.first + moment * FRAME_RATE / self.fps

    def _between(self, place: float) -> Shot:
        """Before the first shot, everything stands still."""
        number, share = divmod(round(max(place, 0), 6), 1)
        shot = self._shot(int(number))
        return shot.towards(self._shot(int(number) + 1), share) if share else shot

    def _simulate_to(self, last: int) -> Iterator[float]:
        while self._newest < last:
            self._shot(self._newest + 1)
            yield self._newest / last

    def _shot(self, number: int) -> Shot:
        while self._newest < number:
            if self._newest < self._oldest_needed:
                self._shots.clear()
            self._newest, shot = next(self._coming)
            self._shots[self._newest] = shot
            self.tally.note(shot.frame, shot.crossing_count)
        return self._shots[number]
