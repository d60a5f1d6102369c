import tracemalloc

import numpy as np
import pytest

from clothsim.errors import ClothsimError
from clothsim.formats.animations.npz import Writer
from clothsim.formats.animations.surface import Surface

TRIANGLES = np.array([[0, 1, 2]], np.int32)
SURFACES = [Surface("cloth", slice(0, 5), TRIANGLES)]
STATES = np.random.default_rng(1).random((121, 5, 3), np.float32)


@pytest.mark.parametrize("frames", [0, 1, 120])
def test_round_trip(tmp_path, frames):
    with Writer(tmp_path / "a.npz", STATES[0], SURFACES) as writer:
        for index in range(frames):
            writer.write(STATES[index + 1], index / 2)
    with np.load(tmp_path / "a.npz") as stored:
        np.testing.assert_array_equal(stored["positions"], STATES[: frames + 1], strict=True)
        np.testing.assert_array_equal(stored["triangles"], TRIANGLES, strict=True)
        np.testing.assert_array_equal(stored["frame_ms"], np.arange(frames) / 2)
        assert stored["version"] == 1
    assert [entry.name for entry in tmp_path.iterdir()] == ["a.npz"]


def test_the_streamed_file_is_valid_after_every_frame_and_a_failure_keeps_it(tmp_path):
    path = tmp_path / "a.npz"
    path.write_bytes(b"precious")
    with pytest.raises(RuntimeError), Writer(path, STATES[0], SURFACES) as writer:
        for index in range(1, 12):
            writer.write(STATES[index], 1.0)
            np.testing.assert_array_equal(np.load(writer.live_path), STATES[: index + 1])
        raise RuntimeError
    assert path.read_bytes() == b"precious"
    assert len(np.load(tmp_path / "a.partial.npy")) == 12


def test_memory_does_not_grow_with_the_frames(tmp_path):
    positions = np.ones((10_000, 3), np.float32)
    tracemalloc.start()
    with Writer(tmp_path / "a.npz", positions, SURFACES) as writer:
        for _ in range(250):
            writer.write(positions, 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 250 * positions.nbytes / 8


def test_more_than_the_disk_holds_is_refused(tmp_path):
    with pytest.raises(ClothsimError, match="fewer frames"):
        Writer.check(tmp_path / "a.npz", 10**9, 10**9)
