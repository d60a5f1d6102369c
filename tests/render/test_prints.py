"""Where pictures and patterns lie on a cloth."""

import numpy as np
import pytest
from garments import sheet

from clothsim import Mesh, load_scene
from clothsim.model.assembly import assemble
from clothsim.render.scenery.building import build_scenery
from clothsim.render.scenery.prints import print_map

UPRIGHT = {"rotate": [90, 0, 0]}
SQUARE = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
CLOTHS = {  # Each shows 2 m by 1 m to +Z, about the origin.
    "grid": {"grid": {"size": [2, 1], "vertices": 3}} | UPRIGHT,
    "mesh": {"mesh": Mesh(np.pad(SQUARE, ((0, 0), (0, 1))), [[0, 1, 2], [0, 2, 3]])}
    | {"proportions": [2, 1, 1]},
    "panels": {
        "spacing": 0.5,
        "proportions": [2, 1, 1],
        "panels": [
            {"name": "back", "outline": SQUARE, "position": [0, 0, -1], "rotate": [0, 90, 0]},
            {"name": "front", "outline": SQUARE},
        ],
    },
}


def scenery_of(cloth):
    scene = load_scene({"cloth": [cloth]})
    return build_scenery(scene, assemble(scene))[0]


@pytest.mark.parametrize("kind", CLOTHS)
@pytest.mark.parametrize(("aspect", "size"), [(1, (1, 1)), (4, (2, 0.5)), (0.5, (0.5, 1))])
def test_a_picture_keeps_its_proportions_whatever_the_pattern_does(kind, aspect, size):
    looks = {"image": "logo.png", "pattern": "stripes", "repeats": 5}
    scenery = scenery_of(CLOTHS[kind] | {"appearance": looks})
    (surface,), (look,) = scenery.surfaces, scenery.looks
    places = scenery.positions[surface.vertices]
    in_front = np.abs(places[:, 2]) < 1e-6
    found = np.c_[surface.uvs, np.ones(len(places))] @ print_map(look, surface, aspect).T
    np.testing.assert_allclose(found[in_front, :2], places[in_front, :2] / size + 0.5, atol=1e-5)


def test_uvs_in_scraps_are_not_used_for_a_pattern():
    whole = sheet(12, 9)
    scraps = np.random.default_rng(0).random((len(whole.triangles), 3, 2))
    mesh = Mesh(whole.positions, whole.triangles, scraps)
    assert scenery_of({"mesh": mesh}).looks[0].pattern == "plain"
    (surface,) = scenery_of({"mesh": mesh, "appearance": {"pattern": "check"}}).surfaces
    assert np.ptp(surface.weave[surface.triangles], axis=1).max() < 0.2
    uneven = np.exp(12 * whole.positions[:, :2])  # without seams, as once scraps are subdivided
    assert not Mesh(whole.positions, whole.triangles, uneven).is_unwrapped
    unwrapped = Mesh(
        whole.positions, whole.triangles, whole.positions[:, :2] + whole.positions[:, 1:]
    )
    assert scenery_of({"mesh": unwrapped}).looks[0].pattern == "check"
