"""What a recording and an export have in common, for whoever runs one and shows its progress."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from clothsim.filming.camerawork import Operator
from clothsim.filming.takes import Take
from clothsim.formats.output import FrameWriter


class Production(ABC):
    """Exhaust `prepare`, call `open`, then call `write` until the writer has `take.frames`."""

    take: Take
    operator: Operator | None = None
    is_still = False

    def prepare(self) -> Iterator[float]:
        """Simulate what must be known before anything is written. Yields the share that is done."""
        yield from self.take.prepare(bool(self.operator and self.operator.needs_rehearsal))
        if self.operator:
            self.operator.set_up(self.take)

    @abstractmethod
    def open(self) -> FrameWriter:
        """Begin the file. The caller closes it."""

    @abstractmethod
    def write(self) -> None:
        """Add the next frame to it."""
