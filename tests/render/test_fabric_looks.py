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
