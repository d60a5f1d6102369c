"""What can be asked of a clip or an export. The commands read this before anything heavy."""

from dataclasses import dataclass
from typing import NamedTuple

RATES = (24, 25, 30, 50, 60, 120)
"""The usual pictures a second. Any whole number up to `FASTEST_RATE` works."""
FASTEST_RATE = 240
USUAL_SECONDS = 5
SIZES = {
    "720p": (1280, 720),
    "1080p": (1920, 1080),
    "4k": (3840, 2160),
    "square": (1080, 1080),
    "portrait": (1080, 1920),
}
EXTRAS = ("colliders", "camera", "looks")
"""What an export may hold besides the cloth."""


@dataclass(frozen=True)
class Timing:
    """Which moments are shown."""

    frames: int | None = None
    """By default five seconds' worth, or for a loop the whole cycles that come nearest."""
    fps: int = 60
    settle: float | None = None
    """Seconds that are simulated first. By default none; a loop chooses its own."""
    loop: bool = False

    @property
    def frame_count(self) -> int:
        return USUAL_SECONDS * self.fps if self.frames is None else self.frames

    def last_frame(self) -> "Timing":
        """Only the state in which it ends. With `settle` and no `frames`, that is its start."""
        frames = 0 if self.frames is None and self.settle is not None else self.frame_count
        return Timing(0, self.fps, (self.settle or 0) + frames / self.fps)


@dataclass(frozen=True)
class Style:
    """How a recording looks."""

    size: tuple[int, int] = SIZES["720p"]
    quality: str = "auto"
    view: str = "fabric"
    wireframe: bool = False
    turntable: bool = False
    transparent: bool = False
    motion_blur: bool = False


class Contents(NamedTuple):
    """What an export holds."""

    extras: frozenset[str] = frozenset()
    """Of `EXTRAS`; or "all", for those that the format can hold."""
    aspect: float = 16 / 9
    """Of the picture that its camera frames."""
    still: bool = False
    """Whether it is one frame, with no animation."""
