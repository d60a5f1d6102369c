"""Which look a cloth gets, before any drawing."""

import pytest
from scenes import dome, fan, scene_of, sheet

from clothsim.render.scenery.looks import look_of

RED, BLUE = (1, 0, 0), (0, 0, 1)


def look(cloth):
    return look_of(scene_of(cloth).cloth[0])


@pytest.mark.parametrize("fabric", [{}, "denim"])
def test_a_cloths_own_colours_come_before_its_fabrics(fabric):
    own = look(sheet(2, fabric=fabric, color=RED, back_color=BLUE))
    assert (own.front, own.back) == (RED, BLUE)


def test_a_dyed_preset_is_dyed_on_both_sides():
    assert look(sheet(2, fabric="denim", color=RED)).back == RED


def test_a_presets_pattern_needs_a_mesh_with_uvs():
    assert look({"mesh": dome(), "fabric": "wool"}).pattern == "tartan"
    assert look({"mesh": fan(), "fabric": "wool"}).pattern == "plain"


def test_repeats_tile_a_picture_where_there_is_no_pattern():
    def tiling(**keys):
        found = look_of(
            scene_of(sheet(3, appearance={"image": "a.png", "repeats": 4} | keys)).cloth[0]
        )
        return found.image_tiled, found.image_size

    assert tiling() == (True, 0.25)
    assert tiling(pattern="stripes") == (False, None)
    assert tiling(image_size=0.5) == (False, 0.5)
