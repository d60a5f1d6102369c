"""The camera keeps pace with the built-in mannequin, whose cloth is moved by hand."""

import numpy as np
import pytest

from clothsim import load_scene
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_values
from clothsim.model.playback import Player, shapes_of
from clothsim.render.scenery.building import build_scenery
from clothsim.render.travel import Tracker


@pytest.fixture(scope="module")
def walk():
    return with_values(load_scene("walk"), {"cloth.spacing": 0.08})


def travels(scene, frames, is_worn=True):
    """(frames, 3): how far the camera has gone at each."""
    scenery, tracker = build_scenery(scene, assemble(scene))[0], Tracker()
    player, path = Player(scene.collider[0]), []
    for frame in frames:
        posture = player.posture(frame / 60)
        footing = player.footing(posture).astype(np.float32)
        positions = scenery.positions + footing * is_worn
        tracker.follow(
            frame, scenery, positions, scenery.poses, shapes_of(scene.collider, {0: posture})
        )
        path.append(tracker.travel)
    return np.array(path)


def test_it_glides_along_with_a_walk_of_one_metre_a_second(walk):
    path = travels(walk, range(241))
    assert path[-1] == pytest.approx([0, 0, 4], abs=0.15)
    assert np.abs(60 * np.diff(path[120:], axis=0) - (0, 0, 1)).max() < 0.1


def test_it_jumps_with_the_timeline_and_goes_home_at_a_restart(walk):
    path = travels(walk, [600, 599, 120, 0])
    assert path[:3, 2] == pytest.approx([10, 10, 2], abs=0.15)
    assert not path[-1].any()


@pytest.mark.parametrize("clip", ["Walk_In_Place", "Idle"])
def test_swaying_on_the_spot_leaves_it_still(walk, clip):
    assert not travels(with_values(walk, {"collider.0.animation": clip}), range(0, 200, 4)).any()


def test_it_stays_with_cloth_that_the_body_leaves_behind(walk):
    assert np.abs(travels(walk, range(0, 200, 4), is_worn=False)).max() < 0.05
