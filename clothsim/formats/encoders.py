"""The codecs behind `VideoWriter`, set up so that each frame reaches the disk at once."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.gif import TRAILER, GifEncoder
from clothsim.formats.output import safe_output

# FFmpeg's numbers for BT.709 and the sRGB curve. Untagged video is guessed at.
_BT709, _SRGB_CURVE = 1, 13


class Encoder(Protocol):
    def write(self, pixels: NDArray[np.uint8], index: int) -> None: ...

    def close(self, frames: int) -> None: ...


def _open(path: Path, container: str, **options: str) -> OutputContainer:
    # The path is absolute, so FFmpeg never takes a name such as "rtmp:clip.mp4" for an address.
    return av.open(
        str(path.absolute()), "w", format=container, options={"flush_packets": "1", **options}
    )


def _picture(pixels: NDArray[np.uint8]) -> av.VideoFrame:
    layout = "rgb24" if pixels.shape[2] == 3 else "rgba"
    return av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), format=layout)


class _Compressed:
    """What MP4 and WebM share: 4:2:0 video in BT.709 at a constant rate."""

    def __init__(
        self, container: OutputContainer, stream: VideoStream, width: int, height: int, rate: int
    ) -> None:
        self._container, self._stream, self._tick = container, stream, Fraction(1, rate)
        self._reformatter = VideoReformatter()
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        codec = stream.codec_context
        codec.gop_size = rate
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc, codec.color_range = _SRGB_CURVE, ColorRange.MPEG

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        frame = self._reformatter.reformat(
            _picture(pixels),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, frame.time_base = index, self._tick
        self._container.mux(self._stream.encode(frame))

    def close(self, frames: int) -> None:
        with self._container:
            if frames:
                self._container.mux(self._stream.encode(None))


class _Mp4(_Compressed):
    """H.264. An odd side grows by a pixel: the profiles that play everywhere have no odd sizes."""

    def __init__(self, path: Path, width: int, height: int, rate: int) -> None:
        # A plain MP4 has no index until it is closed; each fragment carries its own.
        container = _open(
            path, "mp4", movflags="empty_moov+default_base_moof", frag_duration="100000"
        )
        options = {"crf": "18", "preset": "veryfast", "tune": "zerolatency"}
        stream = container.add_stream("libx264", rate, options)
        assert isinstance(stream, VideoStream)
        super().__init__(container, stream, width + width % 2, height + height % 2, rate)
        self._path = path
        self._padding = ((0, height % 2), (0, width % 2), (0, 0))

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        if any(after for _, after in self._padding):
            pixels = np.pad(pixels, self._padding, mode="edge")
        super().write(pixels, index)

    def close(self, frames: int) -> None:
        super().close(frames)
        if frames:
            with suppress(ClothsimError):  # No room for a copy: the fragments play too.
                self._join_fragments()

    def _join_fragments(self) -> None:
        """Rewrite the file as a plain MP4, which editors seek in and know the length of."""
        with (
            safe_output(self._path) as joined,
            av.open(str(self._path.absolute())) as source,
            _open(joined, "mp4", movflags="faststart", flush_packets="0") as target,
        ):
            stream = target.add_stream_from_template(source.streams.video[0])
            for packet in source.demux():
                if packet.dts is not None:
                    packet.stream = stream
                    target.mux(packet)


class _WebM(_Compressed):
    """VP9, with no look-ahead to lose in a kill."""

    def __init__(self, path: Path, width: int, height: int, rate: int) -> None:
        container = _open(path, "webm", cluster_time_limit="100")
        options = {
            "crf": "24",
            "b": "0",
            "deadline": "realtime",
            "cpu-used": "8",
            "lag-in-frames": "0",
            "row-mt": "1",
        }
        stream = container.add_stream("libvpx-vp9", rate, options)
        assert isinstance(stream, VideoStream)
        super().__init__(container, stream, width, height, rate)


def trim_video(path: Path, whole_bytes: int) -> bool:
    """Cut off the frame that a failed write tore, and return whether any is left to play."""
    with suppress(OSError, av.FFmpegError), path.open("r+b") as file:
        file.truncate(whole_bytes)
        if file.read(3) == b"GIF":
            file.seek(whole_bytes - len(TRAILER))
            file.write(TRAILER)
        file.seek(0)
        with av.open(file, "r") as video:
            return any(packet.size for packet in video.demux())
    return False


ENCODERS: dict[str, Callable[[Path, int, int, int], Encoder]] = {
    ".mp4": _Mp4,
    ".webm": _WebM,
    ".gif": GifEncoder,
}
