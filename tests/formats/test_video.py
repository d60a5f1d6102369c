import subprocess
import sys
import threading

import av
import numpy as np
import pytest
from limits import size_limit
from PIL import Image, ImageSequence

from clothsim.errors import ClothsimError
from clothsim.formats import pictures
from clothsim.formats.video import VideoWriter, check_video

MOVIES = [".mp4", ".mov", ".webm", ".gif"]


def picture(index, width=64, height=48):
    """Red above, and below a grey that encodes the index."""
    pixels = np.full((height, width, 3), 20 + 3 * (index % 70), np.uint8)
    pixels[: height // 2] = (200, 40, 50)
    return pixels


def write(path, frames, width=64, height=48):
    with VideoWriter(path, width, height) as video:
        for index in range(frames):
            video.write(picture(index, width, height))
    return video


def decode(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode()]


def names(folder):
    return sorted(entry.name for entry in folder.iterdir())


@pytest.mark.parametrize("suffix", MOVIES)
def test_each_picture_comes_back_at_its_time_in_its_colours(tmp_path, suffix):
    write(tmp_path / f"clip{suffix}", 60)
    frames = decode(tmp_path / f"clip{suffix}")
    stride = 2 if suffix == ".gif" else 1
    assert len(frames) == 60 // stride
    for index, (time, pixels) in zip(range(0, 60, stride), frames, strict=True):
        assert time == pytest.approx(index / 60, abs=0.005)
        for row in (8, 40):
            np.testing.assert_allclose(pixels[row, 30], picture(index)[row, 30].astype(int), atol=5)
    assert names(tmp_path) == [f"clip{suffix}"]


def test_a_finished_mp4_states_its_length(tmp_path):
    write(tmp_path / "clip.mp4", 45)
    with av.open(str(tmp_path / "clip.mp4")) as container:
        assert container.streams.video[0].frames == 45
        assert container.streams.video[0].average_rate == 60
        assert container.duration / av.time_base == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize("frames", [1, 2, 7, 180])
def test_gif_delays_add_up_to_the_simulated_time(tmp_path, frames):
    write(tmp_path / "clip.gif", frames)
    with Image.open(tmp_path / "clip.gif") as gif:
        assert gif.info["loop"] == 0
        delays = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert set(delays) <= {30, 40}
    assert sum(delays) == pytest.approx(1000 * (frames + frames % 2) / 60, abs=5)


def test_a_gif_leaves_no_trail_when_its_palette_overflows(tmp_path):
    random = np.random.default_rng(2)
    background = np.repeat(random.integers(40, 90, (48, 200, 1), np.uint8), 3, axis=2)
    with VideoWriter(tmp_path / "clip.gif", 200, 48, rate=30) as video:
        for index in range(25):
            pixels = background.copy()
            if index < 22:
                pixels[10:30, 8 * index : 8 * index + 20] = random.integers(0, 256, (20, 20, 3))
            video.write(pixels)
    last = decode(tmp_path / "clip.gif")[-1][1]
    assert np.abs(last.astype(int) - background).max() <= 2


def test_a_gif_stores_a_still_background_once(tmp_path):
    pixels = np.repeat(np.random.default_rng(3).integers(0, 200, (200, 200, 1), np.uint8), 3, 2)
    with VideoWriter(tmp_path / "still.gif", 200, 200, rate=30) as video:
        video.write(pixels)
    first = video.path.stat().st_size
    with VideoWriter(tmp_path / "clip.gif", 200, 200, rate=30) as video:
        video.write(pixels)
        for index in range(20):
            pixels[index, :50] = (255, 0, 0)
            video.write(pixels)
    assert video.path.stat().st_size < 2 * first


@pytest.mark.parametrize(
    ("suffix", "shape"), [(".mp4", (38, 52)), (".webm", (37, 51)), (".gif", (37, 51))]
)
def test_odd_sizes(tmp_path, suffix, shape):
    write(tmp_path / f"odd{suffix}", 4, 51, 37)
    pixels = decode(tmp_path / f"odd{suffix}")[0][1]
    assert pixels.shape[:2] == shape
    np.testing.assert_allclose(pixels[2, -1], (200, 40, 50), atol=6)


@pytest.mark.parametrize(
    ("given", "first"),
    [("a.png", "a_0000.png"), ("f%02d.png", "f00.png"), ("new/", "new/frame_0000.png")],
)
def test_numbered_pictures_are_exact(tmp_path, given, first):
    write(f"{tmp_path}/{given}", 3, 51, 37)
    np.testing.assert_array_equal(Image.open(tmp_path / first), picture(0, 51, 37))
    assert len(names((tmp_path / first).parent)) == 3


def test_a_new_sequence_replaces_the_old_one_and_nothing_else(tmp_path):
    write(tmp_path / "a.png", 5)
    (tmp_path / "a_2024.png").write_text("a photograph")
    write(tmp_path / "a.png", 2, 32, 32)
    assert names(tmp_path) == ["a_0000.png", "a_0001.png", "a_2024.png"]
    assert Image.open(tmp_path / "a_0001.png").size == (32, 32)


@pytest.mark.parametrize("suffix", [*MOVIES, ".png"])
@pytest.mark.parametrize("frames", [0, 6])
def test_a_failure_spares_the_existing_output(tmp_path, suffix, frames):
    old = tmp_path / ("clip_0000.png" if suffix == ".png" else f"clip{suffix}")
    old.write_bytes(b"precious")
    with pytest.raises(RuntimeError), VideoWriter(tmp_path / f"clip{suffix}", 64, 48) as video:
        for index in range(frames):
            video.write(picture(index))
        raise RuntimeError
    assert old.read_bytes() == b"precious"
    assert len(names(tmp_path)) == (2 if frames else 1)
    if frames:
        assert len(decode(video.live_path)) == (3 if suffix == ".gif" else 6)


@pytest.mark.parametrize("suffix", [*MOVIES, ".png"])
def test_an_empty_recording_leaves_nothing(tmp_path, suffix):
    write(tmp_path / f"clip{suffix}", 0)
    assert names(tmp_path) == []


@pytest.mark.parametrize("suffix", MOVIES)
def test_sudden_death_loses_less_than_a_second(tmp_path, suffix):
    script = (
        "import os, sys, numpy as np\n"
        "from clothsim.formats.video import VideoWriter\n"
        "video = VideoWriter(sys.argv[1], 64, 48)\n"
        "for index in range(119): video.write(np.full((48, 64, 3), index, np.uint8))\n"
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / f"clip{suffix}"], check=True)
    assert decode(tmp_path / f"clip{suffix}")[-1][0] > (119 - 15) / 60


@pytest.mark.parametrize("suffix", MOVIES)
@pytest.mark.parametrize("limit", [100, 1000, 100_000])
def test_a_size_limit_leaves_a_video_that_plays_or_none(tmp_path, suffix, limit):
    noise = np.random.default_rng(0).integers(256, size=(200, 48, 64, 3), dtype=np.uint8)
    with (
        pytest.raises(ClothsimError, match="File too large"),
        size_limit(limit),
        VideoWriter(tmp_path / f"clip{suffix}", 64, 48) as video,
    ):
        for pixels in noise:
            video.write(pixels)
    assert len(names(tmp_path)) == bool(video.frames and video.keeps_frames) == (limit > 1000)
    if limit > 1000:
        assert len(decode(video.live_path)) > (5 if suffix == ".mov" else 10)
    if limit > 1000 and suffix == ".gif":
        with Image.open(video.live_path) as gif:
            gif.seek(gif.n_frames - 1)
            gif.load()


@pytest.mark.parametrize("name", ["Étoffe 100% [1].MP4", "take:1.webm", "50%d.gif"])
def test_awkward_names(tmp_path, monkeypatch, name):
    if ":" in name and sys.platform == "win32":
        pytest.skip("a name on Windows cannot hold a colon")
    monkeypatch.chdir(tmp_path)
    write(name, 2)
    assert names(tmp_path) == [name]
    assert decode(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "width", "cause"),
    [
        ("clip.avi", 64, r"\.mp4, \.webm"),
        ("missing/clip.mp4", 64, "no folder"),
        ("very/missing/clip.png", 64, "no folder"),
        ("clip.mp4", 0, "each side"),
        ("clip.mp4", 100_000, "each side"),
        ("x" * 300 + ".mp4", 64, "cannot write"),
    ],
)
def test_refusals(tmp_path, name, width, cause):
    with pytest.raises(ClothsimError, match=cause):
        check_video(tmp_path / name, width, 48)
    assert names(tmp_path) == []


def test_the_caller_may_reuse_its_buffer_while_a_frame_is_encoded(tmp_path, monkeypatch):
    reused, save = threading.Event(), pictures.save_picture
    monkeypatch.setattr(pictures, "save_picture", lambda *given: reused.wait(60) and save(*given))
    with VideoWriter(tmp_path / "a.png", 64, 48) as video:
        video.write(pixels := picture(0))
        pixels[:] = 0
        reused.set()
    np.testing.assert_array_equal(Image.open(tmp_path / "a_0000.png"), picture(0))


def test_a_gifs_plain_backdrop_is_true_from_the_first_frame(tmp_path):
    pixels = np.full((64, 64, 3), (69, 76, 90), np.uint8)
    pixels[:16] = np.random.default_rng(0).integers(256, size=(16, 64, 3))
    pixels[16, :, 2] = np.arange(58, 122)  # Neighbours, one of which would stand for it.
    with VideoWriter(tmp_path / "a.gif", 64, 64) as video:
        video.write(pixels)
    assert Image.open(tmp_path / "a.gif").convert("RGB").getpixel((40, 40)) == (69, 76, 90)
