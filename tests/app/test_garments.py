"""Stand-ins and sewing in the window."""

import numpy as np
import pytest
from garments import sheet, two_panels

from clothsim import load_scene
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.pins import with_pin_toggled
from clothsim.app.worker.fitting import fitted_scene
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_values


def test_only_a_mesh_that_is_large_or_has_slivers_is_given_a_spacing():
    def spacing(mesh):
        return fitted_scene(load_scene({"cloth": [{"mesh": mesh}]}), 10).cloth[0].spacing

    assert spacing(sheet(12, 9)) is None
    for mesh in (sheet(), sheet(90, 3, seed=0)):
        assert spacing(mesh) == pytest.approx(0.048, abs=1e-3)
    assert fitted_scene(balloon := load_scene("balloon"), 10) is balloon


def test_a_pin_on_a_stand_in_keeps_its_place_at_another_spacing():
    scene = load_scene(
        {"cloth": [{"mesh": sheet(), "spacing": 0.1, "pins": [{"vertices": [300]}]}]}
    )
    before = assemble(scene)
    free = np.setdiff1d(np.arange(len(before.positions)), before.pinned)[20]
    scene = with_pin_toggled(scene, Layout(scene), free)
    scene = with_pin_toggled(scene, Layout(scene), before.pinned[0])
    assert set(assemble(scene).pinned) == {free, *before.pinned[1:]}
    finer = assemble(with_values(scene, {"cloth.spacing": 0.05}))
    gaps = np.linalg.norm(finer.positions[finer.pinned] - before.positions[free], axis=1)
    assert gaps.min() < 0.04


def test_a_mesh_opens_on_a_stand_in_and_is_sewn_again_with_threads(launch, tmp_path):
    mesh = two_panels()
    with (tmp_path / "panels.obj").open("w") as file:
        np.savetxt(file, mesh.positions, "v %f %f %f")
        np.savetxt(file, mesh.triangles + 1, "f %d %d %d")
        np.savetxt(file, mesh.seams + 1, "l %d %d")
    app = launch(
        "panels.obj",
        "--backend",
        "numpy",
        "--set",
        "world.self_collision=false",
        "--set",
        "cloth.back_color=#aa0000",
    )
    app.until("session.frame is not None")
    assert app.ask("len(session.frame.positions)") < 0.8 * len(mesh)
    assert app.ask("len(view.scenery.carried[0].assembly.positions)") == len(mesh)
    assert "stand-in" in app.ask("notices._notices[0].text") and not app.ask("session.unsaved")

    def thread_pixels():
        """Neither the red cloth nor the dark studio has so much green."""
        picture = app.ask("view.picture((400, 300))").astype(int)
        return (picture[..., 1] > 170).sum()

    app.until("session.frame.number > 30")
    assert thread_pixels() == 0
    app.click("sew slowly")
    app.until("session.pace.speed == 0.25 and session.frame.number < 30")
    app.ask("(session.set_paused(True), session.reset())")
    app.until("session.frame.number == 0")
    assert thread_pixels() > 100
