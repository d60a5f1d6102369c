"""What the commands and the window say about crossings."""


def crossings_named(count: int) -> str:
    return f"{count:,} crossing{'s' * (count != 1)}"


def starts_crossed(count: int) -> str:
    """In lower case, so that it can follow "clothsim:"."""
    where = "where it passes through cloth or a collider"
    cure = f"{'it' if count == 1 else 'they'} will be drawn apart"
    return f"the cloth starts with {crossings_named(count)}, {where}; {cure}"


class CrossingTally:
    """What became of the crossings over a run."""

    def __init__(self) -> None:
        self._frames = self._count = self._most = self._worst_frame = self._last_crossed = 0

    def note(self, frame: int, count: int) -> None:
        self._frames, self._count = self._frames + 1, count
        if count:
            self._last_crossed = frame
        if count > self._most:
            self._most, self._worst_frame = count, frame

    def summary(self) -> str | None:
        """None if there is nothing to add to what was said at the start."""
        if not self._most or self._frames == 1:
            return None
        most = f"the most was {self._most:,}, in frame {self._worst_frame:,}"
        if self._count:
            return f"the cloth ends with {crossings_named(self._count)}; {most}"
        return f"all crossings came apart by frame {self._last_crossed + 1:,}; {most}"
