"""Rates, settling, loops and the camera, as `run` writes them to a `.npz`."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from clothsim import load_scene
from clothsim.cli import main
from clothsim.filming.loops import Loop
from clothsim.filming.options import Timing
from clothsim.filming.shots import Shot
from clothsim.model.motion import poses_between

FALLING = """
world = { air_density = 0, self_collision = false, substeps = 16 }
[[cloth]]
model = "springs"
grid = { vertices = 2, size = [2, 0.5] }
rotate = [90, 0, 0]
"""
SWINGING = FALLING.replace("90, 0, 0", "40, 0, 0") + "pins = [{ vertices = [0, 1] }]\n"


@pytest.fixture
def run(tmp_path):
    def run(scene, flags):
        (tmp_path / "a.toml").write_text(scene)
        words = ["run", str(tmp_path / "a.toml"), "--backend", "numpy", *flags.split()]
        assert main([*words, "--out", str(tmp_path / "a.npz")]) == 0
        with np.load(tmp_path / "a.npz") as stored:
            return dict(stored)

    return run


def on_screen(stored, aspect):
    """(states, vertices, 2), from −1 to 1 across the picture."""
    poses = stored["camera_poses"]
    local = (stored["positions"] - poses[:, None, :3, 3]) @ poses[:, :3, :3]
    slopes = np.tan(np.radians(stored["fields_of_view"]) / 2)[:, None, None] * (aspect, 1)
    return local[..., :2] / local[..., 2:] / slopes


@pytest.mark.parametrize("fps", [24, 25, 50, 120])
def test_each_frame_shows_a_fall_at_its_own_time(run, fps):
    stored = run(FALLING, f"--fps {fps} --frames 7 --settle 0.1")
    times = 0.1 + np.arange(8) / fps
    # The integrator is half a substep ahead; a chord of one frame adds up to g/8 of its square.
    drops = 9.81 / 2 * times * (times + 1 / 960)
    assert -stored["positions"][:, :, 1].mean(axis=1) == pytest.approx(drops, abs=3.5e-4)
    assert stored["fps"] == fps and (stored["frame_ms"] > 0).all()


def test_a_loop_ends_where_it_starts_and_begins_as_simulated(run):
    looped, plain = (
        run(SWINGING, f"--fps 25 --frames 26 --settle 0.5 {flag}")["positions"]
        for flag in ("--loop", "")
    )
    assert np.array_equal(looped[0], looped[-1]) and np.abs(plain[0] - plain[-1]).max() > 0.1
    assert np.array_equal(looped[:13], plain[:13])
    steps = np.linalg.norm(np.diff(looped, axis=0), axis=2).max(axis=1)
    assert steps[-1] <= steps[:-1].max() < 2 * np.linalg.norm(np.diff(plain, axis=0), axis=2).max()


def test_a_walk_loops_on_the_spot_in_whole_strides():
    def shots():
        for frame in itertools.count():
            travel, pose = np.array([0, 0, frame / 60]), np.eye(4)[None, :3]
            point = travel[None] + (np.sin(2 * np.pi * frame / 72), 0, 0)
            yield Shot(None, point.astype("f4"), pose, {0: point}, travel, None, frame, 0, 0)

    walk = load_scene("walk")
    loop = Loop(shots(), Timing(fps=30, loop=True), walk, dressed=1.0)
    list(loop.prepare(True))
    assert loop.frames == 144 and loop.first / 60 > 1.6 and not loop.notices
    moments = [loop.at(number) for number in range(145)]
    points = np.array([shot.positions[0] for shot in moments])
    swing = np.sin(2 * np.pi * (loop.first + 2 * np.arange(145)) / 72)
    assert points[:, 0] == pytest.approx(swing, abs=1e-5) and np.ptp(points[:, 2]) < 1e-5
    worn = np.array([shot.shapes[0][0] + shot.poses[0, :, 3] for shot in moments])
    assert worn == pytest.approx(points, abs=1e-5)
    assert "--frames 144" in Loop(shots(), Timing(150, 30, loop=True), walk, 1.0).notices[0]


@given(st.integers(0, 1000), st.floats(0, 1))
def test_a_pose_turns_at_a_steady_rate_and_keeps_its_size(seed, share):
    random = np.random.default_rng(seed)
    start, turn = Rotation.random(rng=random), random.uniform(-1.5, 1.5, 3)
    sizes, move = random.uniform(0.1, 5, 3), random.normal(size=3)

    def pose(part):
        linear = (Rotation.from_rotvec(part * turn) * start).as_matrix() * sizes
        return np.column_stack([linear, part * move])[None]

    assert poses_between(pose(0), pose(1), share) == pytest.approx(pose(share), abs=1e-9)


@pytest.mark.parametrize(("width", "height"), [(16, 9), (9, 16), (40, 3)])
def test_the_cloth_fills_a_picture_of_any_shape(run, width, height):
    stored = run(SWINGING, f"--frames 20 --include camera --size {width}x{height}")
    screen = on_screen(stored, width / height)
    assert np.abs(screen).max() < 0.9 and np.ptp(screen, axis=(0, 1)).max() > 1.7
    assert not np.ptp(stored["camera_poses"], axis=0).any()


def test_a_placed_camera_stays_put_but_sees_more_of_a_narrow_picture(run):
    scene = "camera = { azimuth = 0, elevation = 0, target = [0, 0, 0], distance = 3 }" + SWINGING
    wide, narrow, fixed = (
        run(scene, f"--frames 3 --include camera {flags}")
        for flags in ("", "--size portrait", "--size portrait --set camera.field_of_view=20")
    )
    for stored in wide, narrow, fixed:
        assert stored["camera_poses"][:, :3, 3] == pytest.approx(np.tile((0, 0, 3), (4, 1)))
    assert (wide["fields_of_view"][0], fixed["fields_of_view"][0]) == pytest.approx((32, 20))
    assert 0.8 < np.abs(on_screen(narrow, 9 / 16)).max() < 0.9


@pytest.mark.parametrize("ease", ["true", "false"])
def test_the_camera_passes_through_its_keyframes(run, ease):
    keys = "{ time = 0.1, azimuth = 90, field_of_view = 50 }, { time = 0.2, distance = 2 }"
    camera = f"azimuth = 0, elevation = 0, target = [0, 1, 0], distance = 4, ease = {ease}"
    scene = f"camera = {{ {camera}, keyframes = [{keys}] }}{SWINGING}"
    stored = run(scene, "--frames 15 --include camera")
    eyes = stored["camera_poses"][:, :3, 3] - (0, 1, 0)
    wanted = np.array([(0, 0, 4), (4, 0, 0), (2, 0, 0), (2, 0, 0)])
    assert eyes[[0, 6, 12, 15]] == pytest.approx(wanted, abs=1e-9)
    assert stored["fields_of_view"][[0, 3, 6, 15]] == pytest.approx([32, 41, 50, 50])
    first_turn = np.degrees(np.arctan2(eyes[1, 0], eyes[1, 2]))
    assert first_turn < 8 if ease == "true" else first_turn == pytest.approx(15)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("run --fps 0 --out a.glb", "1 to 240"),
        ("record --fps 29.97 --out a.mp4", "whole number"),
        ("record --settle nan --out a.mp4", "seconds"),
        ("record tear --loop --out a.mp4", "cannot loop"),
        ("run --loop --frames 1 --out a.glb", "2 frames"),
        ("run --loop --still --out a.glb", "cannot loop"),
        ("run --loop --out a.snapshot", "--loop"),
        ("run benchmark --backend numpy --loop --frames 900000 --fps 2 --out a.pc2", "GiB"),
        ("run --include camera --out a.pc2", ".glb"),
        ("run --include lights --out a.glb", "colliders"),
        ("run --set camera.keyframes=[{time=1},{time=1}] --out a.glb", "order of time"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, monkeypatch, capsys, flags, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("clothsim.formats.animations.writer.check_room", lambda *_: None)
    assert main(flags.split()) == 2
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
