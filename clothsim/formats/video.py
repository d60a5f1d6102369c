"""Video export: MP4, WebM, ProRes, GIF or numbered PNGs, chosen by the file name."""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.encoders import ENCODERS, Encoder, trim_video
from clothsim.formats.output import (
    FrameWriter,
    check_writable,
    claim_partial,
    publish,
    write_errors,
)
from clothsim.formats.pictures import (
    LARGEST_SIDE,
    SMALLEST_SIDE,
    TRANSPARENT_SUFFIXES,
    PictureSequence,
)
from clothsim.formats.sequences import check_sequence

SUFFIXES = (*ENCODERS, ".png")


def check_video(
    path: str | Path,
    width: int,
    height: int,
    inputs: Sequence[Path] = (),
    frames: int | None = None,
    *,
    alpha: bool = False,
) -> Path:
    """Refuse a name or size that `VideoWriter` would refuse, or that would cost one of `inputs`."""
    if not SMALLEST_SIDE <= min(width, height) <= max(width, height) <= LARGEST_SIDE:
        raise ClothsimError(
            f"cannot record at {width}x{height}: each side must be from {SMALLEST_SIDE} "
            f"to {LARGEST_SIDE} pixels"
        )
    names_folder = str(path).endswith(("/", os.sep))
    path = Path(path)
    if names_folder or (path.suffix.lower() not in SUFFIXES and os.path.isdir(path)):  # noqa: PTH112
        path /= "frame.png"
    if path.suffix.lower() not in SUFFIXES:
        raise ClothsimError(
            f"cannot tell the video format of {path}: end the name in {', '.join(SUFFIXES)}"
        )
    if alpha and path.suffix.lower() not in TRANSPARENT_SUFFIXES:
        raise ClothsimError(
            f"{path.name} cannot be transparent; record to NAME.webm, NAME.mov or NAME.png instead"
        )
    if path.suffix.lower() == ".png":
        return check_sequence(path, inputs, frames)
    return check_writable(path, inputs)


class _Movie:
    """One video file, written in place if it is new and beside the old one otherwise."""

    def __init__(self, path: Path, width: int, height: int, rate: int, alpha: bool) -> None:
        self.path = path
        self._target = path.resolve()
        self._whole_bytes, self._is_torn = 0, False
        try:
            self._target.touch(exist_ok=False)
            self.live_path = self._target
        except FileExistsError:
            self.live_path = claim_partial(self._target)
        try:
            self._encoder: Encoder = ENCODERS[path.suffix.lower()](
                self.live_path, width, height, rate, alpha
            )
        except BaseException:
            self.live_path.unlink()
            raise

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        try:
            self._encoder.write(pixels, index)
        except OSError:
            self._is_torn = True
            raise
        self._whole_bytes = self.live_path.stat().st_size

    def finish(self, frames: int, *, replace: bool) -> None:
        try:
            self._encoder.close(0 if self._is_torn else frames)
        except OSError:
            self._is_torn = True
            raise
        finally:
            if not frames or (self._is_torn and not trim_video(self.live_path, self._whole_bytes)):
                self.live_path.unlink(missing_ok=True)
        if frames and replace and self.live_path != self._target:
            publish(self.live_path, self._target)


class VideoWriter(FrameWriter):
    """Writes pictures of one size, `rate` to the second, holding only a few in memory.

    Each frame is encoded and written while the caller makes the next, so a killed process leaves a
    playable file at `live_path`. An existing file is replaced only by `close`.
    """

    def __init__(
        self, path: str | Path, width: int, height: int, rate: int = 60, *, alpha: bool = False
    ) -> None:
        """With `alpha`, the pictures keep their transparency."""
        path = check_video(path, width, height, alpha=alpha)
        self.width, self.height, self.rate = width, height, rate
        self._open = True
        with write_errors(path):
            self._sink = (
                PictureSequence(path, alpha)
                if path.suffix.lower() == ".png"
                else _Movie(path, width, height, rate, alpha)
            )
        self.path, self.live_path = self._sink.path, self._sink.live_path
        self._encoding = ThreadPoolExecutor(1, "video")
        self._pending: Future[None] | None = None

    def write(self, pixels: NDArray[np.uint8], *, copy: bool = True) -> None:
        """Append a picture: (height, width, 3 or 4) sRGB, top row first.

        Without a `copy`, the caller must leave the array alone from now on.
        """
        if not self._open:
            raise ValueError("the video is closed")
        if pixels.shape not in ((self.height, self.width, 3), (self.height, self.width, 4)):
            raise ValueError(f"a {self.width}x{self.height} video cannot take {pixels.shape}")
        if copy:  # Before the wait, while the last frame is still being encoded.
            pixels = pixels.copy()
        self._catch_up()
        self._pending = self._encoding.submit(self._sink.write, pixels, self.frames)
        self.frames += 1

    def close(self) -> None:
        if self._open:
            try:
                self._catch_up()
            except ClothsimError:
                self.abort()
                raise
            self._open = False
            self._encoding.shutdown()
            with write_errors(self.path):
                self._finish(replace=True)

    def abort(self) -> None:
        if self._open:
            self._open = False
            # The failure that led here is the one to report.
            with suppress(ClothsimError):
                self._catch_up()
            self._encoding.shutdown()
            with suppress(OSError):
                self._finish(replace=False)

    def _finish(self, *, replace: bool) -> None:
        try:
            self._sink.finish(self.frames, replace=replace)
        finally:
            self.keeps_frames = isinstance(self._sink, PictureSequence) or self.live_path.exists()

    def _catch_up(self) -> None:
        """Wait for the last frame, and raise what writing it raised."""
        pending, self._pending = self._pending, None
        if pending and (error := pending.exception()):
            self.frames -= 1
            with write_errors(self.path):
                raise error
