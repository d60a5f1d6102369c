"""A streaming GIF encoder.

Pillow's `save_all` holds every frame in memory, and so does FFmpeg to find one palette for them
all; with a palette a frame, FFmpeg stores the still background again each time. So the frames are
put together here, from the pixels that changed, and Pillow quantises and compresses them.
"""

import os
import struct
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

# Browsers show a frame with a delay under 2 cs for 10 cs.
_FASTEST_RATE = 50
_UNCHANGED = 255  # The transparent palette entry.
_TOLERANCE = 2  # Levels by which a pixel may drift before it is stored again.
_KEEP_PREVIOUS_FRAME = 1
_LOOP_FOR_EVER = b"\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
TRAILER = b";"


class GifEncoder:
    """A GIF counts in centiseconds, so 60 frames a second become 30, shown for 3, 4, 3, ... cs."""

    def __init__(self, path: Path, width: int, height: int, rate: int, alpha: bool = False) -> None:
        self._rate, self._stride = rate, -(-rate // _FASTEST_RATE)
        self._shown = np.full((height, width, 3), -256, np.int16)
        self._file = path.open("wb")
        self._file.write(struct.pack("<6sHHBBB", b"GIF89a", width, height, 0x70, 0, 0))
        self._file.write(_LOOP_FOR_EVER)

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        if index % self._stride:
            return
        patch, corner = self._changes(pixels[..., :3])
        start, end = (round(100 * frame / self._rate) for frame in (index, index + self._stride))
        blocks = GifImagePlugin.getdata(
            patch,
            corner,
            duration=10 * (end - start),
            transparency=_UNCHANGED,
            disposal=_KEEP_PREVIOUS_FRAME,
            include_color_table=True,
        )
        # The file is complete after every frame; the next one overwrites the trailer.
        self._file.write(b"".join([*blocks, TRAILER]))
        self._file.flush()
        self._file.seek(-len(TRAILER), os.SEEK_CUR)

    def close(self, frames: int) -> None:
        self._file.close()

    def _changes(self, pixels: NDArray[np.uint8]) -> tuple[Image.Image, tuple[int, int]]:
        """The pixels that differ from those on show, as a palette image and its top left corner."""
        changed = (np.abs(pixels - self._shown) > _TOLERANCE).any(axis=2)
        if not changed.any():
            changed[0, 0] = True  # A frame cannot be empty, and its delay still counts.
        # Maximum coverage keeps rare colours, such as a pin's; median cut drops them.
        colors = pixels[changed]
        quantised = Image.fromarray(colors[None]).quantize(_UNCHANGED, Image.Quantize.MAXCOVERAGE)
        # Each entry moves to the mean of its pixels, or a plain backdrop would get a tint.
        chosen = np.asarray(quantised)[0]
        sums = np.column_stack([np.bincount(chosen, channel, 256) for channel in colors.T])
        palette = np.rint(sums / np.bincount(chosen, minlength=256).clip(1)[:, None]).astype("u1")
        # Remembering what is shown, not what was wanted, mends a poor match in the next frame.
        self._shown[changed] = palette[chosen]
        indices = np.full(changed.shape, _UNCHANGED, np.uint8)
        indices[changed] = chosen
        rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        patch = Image.fromarray(indices[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1])
        patch.putpalette(palette.tobytes())
        return patch, (int(columns[0]), int(rows[0]))
