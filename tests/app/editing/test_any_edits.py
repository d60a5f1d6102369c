"""Whatever is done on the Build tab, in any order, gives a scene or a refusal."""

import contextlib
import random

import numpy as np
import pytest
from garments import sheet as mesh_sheet
from scenes import cube, scene_of, sheet

from clothsim import ClothsimError, load_scene, save_scene
from clothsim.app.editing import adding, keyframes, objects, pins, placing, seams
from clothsim.app.editing.dropping import with_dropped
from clothsim.app.editing.items import listed, name_of
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.starting import with_start
from clothsim.model.collider import Displacement
from clothsim.model.ignored import ignored_report

SIDE = np.array([0, 0, -1.0])
SQUARE = [[0, 0], [0.4, 0], [0.4, 0.4], [0, 0.4]]
PANELS = [{"name": name, "outline": SQUARE, "position": [0, 1, z]} for z, name in enumerate("ab")]
GARMENTS = scene_of({"panels": PANELS, "spacing": 0.15}, {"mesh": mesh_sheet(5, 4)}).cloth


def edits_of(scene, chance):
    layout = Layout(scene)
    item = chance.choice(list(listed(scene, chance.randrange(len(scene.cloth)))))
    one, other = chance.sample(layout.hems, 2)
    by = Displacement(np.array([0.1, 0.2, 0]), np.array([0, 40.0, 10]), chance.choice([1, 0.6]))
    edits = [
        lambda: adding.with_sheet(scene, chance.choice(["rectangle", "disc"]))[0],
        lambda: adding.with_solid(scene, chance.choice(["cylinder", "plane"]), SIDE)[0],
        lambda: adding.with_garment(scene, chance.choice(GARMENTS))[0],
        lambda: adding.with_body(scene, cube(1), SIDE, 0)[0],
        lambda: pins.with_pin_added(scene, layout, one.vertices),
        lambda: with_start(scene, layout, layout.assembly.start + 0.01, {}),
        lambda: objects.without(scene, item),
    ]
    if seam := seams.seam_at(layout, one):
        edits += [lambda: seams.with_reversed(scene, seam), lambda: objects.without(scene, seam)]
    elif not seams.seam_at(layout, other):
        edits += [lambda: seams.with_sewn(scene, layout, one, other)[0]] * 2
    if objects.can_copy(scene, item):
        axis = int(placing.size_of(scene, item).argmax())
        edits += [
            lambda: objects.with_copy(scene, item, SIDE)[0],
            lambda: objects.with_name(scene, item, name_of(scene, item) + ".#"),
            lambda: with_dropped(scene, item),
            lambda: placing.with_size(scene, item, axis, 0.7, evenly=chance.random() < 0.5),
        ]
    if item.kind in ("cloth", "panel"):
        edits += [lambda: placing.with_displaced(scene, item, np.zeros(3), by)] * 2
    if keyframes.can_move(scene, item):
        edits.append(lambda: keyframes.with_key_added(scene, item, chance.randrange(99)))
    return edits


@pytest.mark.parametrize("seed", range(3))
def test_every_edit_gives_a_scene_that_is_saved_whole(seed, tmp_path):
    chance, scenes = random.Random(seed), [scene_of(sheet(4, position=(0, 1, 0)))]
    for _ in range(25):
        edit = chance.choice(edits_of(scenes[-1], chance))
        with contextlib.suppress(ClothsimError):
            scenes.append(edit())
    assert len(scenes) > 15 and not ignored_report(scenes[-1])
    save_scene(scenes[-1], tmp_path / "a.toml")
    assert load_scene(tmp_path / "a.toml") == scenes[-1]
