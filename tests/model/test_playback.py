"""The lead-in, loops, root motion and changes of clip."""

import numpy as np
import pytest
from rigged_files import walker
from scipy.spatial.transform import Rotation

from clothsim.geometry.repair import load_mesh
from clothsim.model.collider import Collider
from clothsim.model.playback import Playback

FIGURE = walker()
WALK, BOW, VEER, HOP, STAGGER = range(5)


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    return load_mesh(FIGURE.save(tmp_path_factory.mktemp("post") / "post.gltf"))


def playing(mesh, clip, start=0, **keys):
    return Playback.leading_in(Collider(shape="mesh", mesh=mesh, animation=clip, **keys), start)


def path_of(playback, frames):
    return np.array([playback.posture(frame).vertices(playback.player.mesh) for frame in frames])


def top_speed(path):
    return 60 * np.linalg.norm(np.diff(path, axis=0), axis=2).max()


def assert_same(found, wanted):
    np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_it_rests_until_the_sewing_ends_then_leads_in_plays_and_stops(post):
    path = path_of(playing(post, BOW, start=20, lead_in=0.5), range(100))
    assert (path[:21] == post.positions).all()
    assert_same(path[35], FIGURE.vertices(BOW, 0.5 / 8))  # Halfway to the first pose.
    for frame in (50, 61, 80, 99):
        assert_same(path[frame], FIGURE.vertices(BOW, (frame - 50) / 60))
    assert top_speed(path[20:22]) < top_speed(path[34:36]) / 10


def test_sewn_cloth_is_not_struck_by_a_lead_in_of_zero(post):
    assert top_speed(path_of(playing(post, BOW, start=5, lead_in=0), range(20))) < 1.5


def test_root_motion_adds_up_over_loops(post):
    frames = [0, 29, 30, 47, 30_007]
    for frame, found in zip(
        frames, path_of(playing(post, WALK, loop=True, lead_in=0), frames), strict=True
    ):
        assert_same(
            found, FIGURE.vertices(WALK, frame % 30 / 60) + np.array([0, 0, frame // 30 / 2])
        )


def test_a_loop_that_turns_goes_round(post):
    path = path_of(playing(post, VEER, loop=True, lead_in=0), [10, 40, 130])
    assert_same(
        path[1], Rotation.from_euler("y", 90, degrees=True).apply(path[0]) + np.array([1, 0, 1])
    )
    assert_same(path[2], path[0])


@pytest.mark.parametrize(("clip", "travel"), [(BOW, 0), (HOP, 0), (STAGGER, 0.3)])
def test_jumps_are_spread_out_unless_the_lead_in_is_zero(post, clip, travel):
    exact, eased = (
        path_of(playing(post, clip, loop=True, lead_in=seconds), range(int(60 * seconds), 160))
        for seconds in (0, 0.5)
    )
    assert top_speed(exact) > 25
    assert top_speed(eased) < 6
    period = 48 if clip == HOP else 30
    for path in (exact, eased):
        assert_same(
            path[2 * period + 3], FIGURE.vertices(clip, 0.05) + np.array([2 * travel, 0, 0])
        )


def test_another_clip_takes_over_where_the_root_is(post):
    present = playing(post, WALK, loop=True, lead_in=0).posture(75)
    path = path_of(playing(post, BOW, lead_in=0.4).taking_over(present, 75), range(75, 120))
    assert_same(path[0], present.vertices(post))
    assert_same(path[-1], FIGURE.vertices(BOW, 1) + np.array([0, 0, 1.25]))
    assert_same(path[:, post.positions[:, 1] == 0] - path[0, post.positions[:, 1] == 0], 0)
    assert top_speed(path) < 3
