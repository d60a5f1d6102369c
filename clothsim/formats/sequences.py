"""Numbered files, one a frame."""

import itertools
import os
import re
from pathlib import Path

from clothsim.formats.output import check_writable, claim_partial, publish, write_errors

_NUMBER_FIELD = re.compile(r"%0?(\d?)d")


def _pattern(path: Path) -> Path:
    """`shot.png` means `shot_%04d.png`; a name with such a field of its own is kept."""
    return path if _NUMBER_FIELD.search(path.name) else path.with_stem(f"{path.stem}_%04d")


def _numbered(pattern: Path, index: int) -> Path:
    return pattern.with_name(
        _NUMBER_FIELD.sub(lambda field: str(index).zfill(int(field[1] or 0)), pattern.name, 1)
    )


def is_member(pattern: Path, name: str) -> bool:
    """Whether a file of this name would belong to the sequence."""
    before, _, after = _NUMBER_FIELD.split(pattern.name, maxsplit=1)
    return bool(re.fullmatch(rf"{re.escape(before)}\d+{re.escape(after)}", name))


def check_sequence(path: Path) -> Path:
    """Refuse a sequence that cannot be written. Its own folder need not exist yet."""
    pattern = _pattern(Path(os.path.expanduser(path)))  # noqa: PTH111 - never raises
    with write_errors(pattern):
        check_writable(_numbered(pattern, 0) if pattern.parent.exists() else pattern.parent)
    return pattern


class FileSequence:
    """If an earlier sequence has the name, the new files wait in a folder until finished."""

    def __init__(self, pattern: Path) -> None:
        self.path = self.live_path = pattern
        folder = pattern.parent
        self._made_folder = not folder.exists()
        folder.mkdir(exist_ok=True)
        if any(is_member(pattern, entry.name) for entry in folder.iterdir()):
            before = _NUMBER_FIELD.split(pattern.name, maxsplit=1)[0]
            label = folder / f"{before.rstrip('_-. ') or 'frames'}{pattern.suffix}"
            self.live_path = claim_partial(label, "", folder=True) / pattern.name

    def place(self, index: int) -> Path:
        """Where to write a frame."""
        return _numbered(self.live_path, index)

    def finish(self, frames: int, *, replace: bool) -> None:
        staged = self.live_path != self.path
        if staged and replace and frames:
            self._replace_sequence(frames)
        if (staged and replace) or (not frames and (staged or self._made_folder)):
            self.live_path.parent.rmdir()

    def _replace_sequence(self, frames: int) -> None:
        earlier = itertools.takewhile(
            Path.is_file, (_numbered(self.path, index) for index in itertools.count())
        )
        # The end of a longer, earlier take would play as part of this one.
        leftovers = list(earlier)[frames:]
        for index in range(frames):
            publish(_numbered(self.live_path, index), _numbered(self.path, index))
        for leftover in leftovers:
            leftover.unlink()
