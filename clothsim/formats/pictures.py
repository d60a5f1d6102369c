"""PNG export: one picture, or a numbered sequence."""

import itertools
import os
import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from clothsim.formats.output import (
    check_writable,
    claim_partial,
    publish,
    safe_output,
    write_errors,
)

_NUMBER_FIELD = re.compile(r"%0?(\d?)d")


def save_picture(path: str | Path, pixels: NDArray[np.uint8]) -> None:
    """Save (height, width, 3 or 4) sRGB pixels, top row first, as a PNG without alpha."""
    with safe_output(path) as partial:
        Image.fromarray(pixels[..., :3]).save(partial, format="PNG", compress_level=1)


def _pattern(path: Path) -> Path:
    """`shot.png` means `shot_%04d.png`; a name with such a field of its own is kept."""
    return path if _NUMBER_FIELD.search(path.name) else path.with_stem(f"{path.stem}_%04d")


def _numbered(pattern: Path, index: int) -> Path:
    return pattern.with_name(
        _NUMBER_FIELD.sub(lambda field: str(index).zfill(int(field[1] or 0)), pattern.name, 1)
    )


def check_sequence(path: Path) -> Path:
    """Refuse a sequence that cannot be written. Its own folder need not exist yet."""
    pattern = _pattern(Path(os.path.expanduser(path)))  # noqa: PTH111 - never raises
    with write_errors(pattern):
        check_writable(_numbered(pattern, 0) if pattern.parent.exists() else pattern.parent)
    return pattern


class PictureSequence:
    """Numbered PNGs. If an earlier sequence has the name, they wait in a folder until finished."""

    def __init__(self, pattern: Path) -> None:
        self.path = self.live_path = pattern
        folder = pattern.parent
        self._made_folder = not folder.exists()
        folder.mkdir(exist_ok=True)
        before, _, after = _NUMBER_FIELD.split(pattern.name, maxsplit=1)
        member = re.compile(rf"{re.escape(before)}\d+{re.escape(after)}")
        if any(member.fullmatch(entry.name) for entry in folder.iterdir()):
            label = folder / f"{before.rstrip('_-. ') or 'frames'}.png"
            self.live_path = claim_partial(label, "", folder=True) / pattern.name

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        save_picture(_numbered(self.live_path, index), pixels)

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
