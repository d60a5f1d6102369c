"""The codecs behind `VideoWriter`, set up so that each frame reaches the disk at once."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Protocol

import av
import numpy as np
from av.container import OutputContainer
from av.stream import Stream
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.formats.gif import TRAILER, GifEncoder
from clothsim.formats.output import safe_output

# FFmpeg's numbers for BT.709 and the sRGB curve. Untagged video is guessed at.
_BT709, _SRGB_CURVE = 1, 13
_LAMBDAS_A_STEP = 118  # FFmpeg's unit of quality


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
    """What MP4, ProRes and WebM share: video in BT.709 at a constant rate."""

    def __init__(
        self,
        container: OutputContainer,
        stream: Stream,
        size: tuple[int, int],
        rate: int,
        layout: str,
    ) -> None:
        assert isinstance(stream, VideoStream)
        self._container, self._stream, self._tick = container, stream, Fraction(1, rate)
        self._reformatter, self._layout = VideoReformatter(), layout
        (stream.width, stream.height), stream.pix_fmt = size, layout
        codec = stream.codec_context
        codec.gop_size = rate
        codec.colorspace = codec.color_primaries = _BT709
        codec.color_trc, codec.color_range = _SRGB_CURVE, ColorRange.MPEG

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        frame = self._reformatter.reformat(
            _picture(pixels),
            format=self._layout,
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
        )
        frame.pts, frame.time_base = index, self._tick
        self._container.mux(self._stream.encode(frame))

    def close(self, frames: int) -> None:
        with self._container:
            if frames:
                self._container.mux(self._stream.encode(None))


class _Fragmented(_Compressed):
    """A plain MP4 or QuickTime file has no index until it is closed; each fragment has its own."""

    def _begin(self, path: Path, kind: str) -> OutputContainer:
        self._path, self._kind = path, kind
        return _open(path, kind, movflags="empty_moov+default_base_moof", frag_duration="100000")

    def close(self, frames: int) -> None:
        super().close(frames)
        if frames:
            with suppress(ClothsimError):  # No room for a copy: the fragments play too.
                self._join_fragments()

    def _join_fragments(self) -> None:
        """Rewrite the file as a plain one, which editors seek in and know the length of."""
        with (
            safe_output(self._path) as joined,
            av.open(str(self._path.absolute())) as source,
            _open(joined, self._kind, movflags="faststart", flush_packets="0") as target,
        ):
            stream = target.add_stream_from_template(source.streams.video[0], opaque=True)
            stream.codec_tag = source.streams.video[0].codec_tag  # It names ProRes's profile.
            for packet in source.demux():
                if packet.dts is not None:
                    packet.stream = stream
                    target.mux(packet)


class _Mp4(_Fragmented):
    """H.264. An odd side grows by a pixel: the profiles that play everywhere have no odd sizes."""

    def __init__(self, path: Path, width: int, height: int, rate: int, alpha: bool) -> None:
        container = self._begin(path, "mp4")
        options = {"crf": "18", "preset": "veryfast", "tune": "zerolatency"}
        stream = container.add_stream("libx264", rate, options)
        size = width + width % 2, height + height % 2
        super().__init__(container, stream, size, rate, "yuv420p")
        self._padding = ((0, height % 2), (0, width % 2), (0, 0))

    def write(self, pixels: NDArray[np.uint8], index: int) -> None:
        if any(after for _, after in self._padding):
            pixels = np.pad(pixels, self._padding, mode="edge")
        super().write(pixels, index)


class _ProRes(_Fragmented):
    """ProRes 4444, which video editors take with its alpha."""

    def __init__(self, path: Path, width: int, height: int, rate: int, alpha: bool) -> None:
        container = self._begin(path, "mov")
        # Profile 4 is 4444. A fixed quantiser spares the slow search for a bit rate.
        options = {"profile": "4", "vendor": "apl0", "global_quality": str(4 * _LAMBDAS_A_STEP)}
        stream = container.add_stream("prores_ks", rate, options)
        layout = "yuva444p10le" if alpha else "yuv444p10le"
        super().__init__(container, stream, (width, height), rate, layout)


class _WebM(_Compressed):
    """VP9, with no look-ahead to lose in a kill."""

    def __init__(self, path: Path, width: int, height: int, rate: int, alpha: bool) -> None:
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
        layout = "yuva420p" if alpha else "yuv420p"
        super().__init__(container, stream, (width, height), rate, layout)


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


ENCODERS: dict[str, Callable[[Path, int, int, int, bool], Encoder]] = {
    ".mp4": _Mp4,
    ".webm": _WebM,
    ".mov": _ProRes,
    ".gif": GifEncoder,
}
