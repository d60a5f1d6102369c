"""Each tool, through real input events, by its effect on the cloth."""

import numpy as np
from app import monkey
from app.steps import add, click_at, on_screen, open_sheet, positions, step

CENTRE = 40


def test_pins_undo_and_the_timeline(launch, sheet):
    sheet.write_text(
        sheet.read_text()
        .replace("box = [[-1, 0.49, -1], [1, 1, 1]]", "vertices = [0, 8]")
        .replace("substeps = 12", 'substeps = "auto"')
    )
    app = open_sheet(launch, sheet, small=True, pixels=False)
    app.click("Got it")
    eye = app.ask("view.camera.eye")

    # A freed corner falls.
    app.press("p")
    click_at(app, on_screen(app, "session.frame.positions[8]"))
    app.until("session.mesh.assembly.pinned.tolist() == [0]")
    app.until("session.frame.positions[8, 1] < 0.3")

    # The timeline goes back into that fall, and the same bits follow.
    app.press("space")
    last = app.until(
        "session.paused and session.frame.number > session.frame.timeline[0] + 6"
        " and timings.real_time_factor is None and session.frame.number"
    )
    app.press("comma")
    app.until(f"session.frame.simulation_seconds is None and session.frame.number <= {last + 6}")
    app.click("timeline", 0.999)
    app.until("session.frame.number == session.frame.timeline[1]")
    (first, last), ending = app.ask("session.frame.timeline"), positions(app)
    app.drag(app.place("timeline", 0.9), app.place("timeline", 1 - 4 / (last - first)))
    app.until(f"session.frame.number <= {last - 3}")
    assert np.abs(positions(app) - ending).max() > 1e-4
    while app.ask("session.frame.number") < last:
        step(app)
    np.testing.assert_array_equal(positions(app), ending)

    # A vertex stays where it is pinned, while the rest goes on swinging.
    click_at(app, on_screen(app, f"session.frame.positions[{CENTRE}]"))
    app.until(f"session.mesh.assembly.pinned.tolist() == [0, {CENTRE}]")
    app.press("t")
    app.until("session.pace.speed == 0.5")
    app.press("space")
    app.simulate(20)
    assert app.ask("timings.real_time_factor") < 0.75
    np.testing.assert_array_equal(positions(app)[CENTRE], ending[CENTRE])
    assert np.abs(positions(app) - ending).max() > 0.02
    np.testing.assert_array_equal(app.ask("view.camera.eye"), eye)

    app.press("ctrl+z")
    app.until("session.mesh.assembly.pinned.tolist() == [0]")
    app.until(f"session.frame.positions[{CENTRE}, 1] < {ending[CENTRE, 1] - 0.02}")
    app.click("undo")
    app.until("session.mesh.assembly.pinned.tolist() == [0, 8] and not history.can_undo")
    app.press("ctrl+y")
    app.until("session.mesh.assembly.pinned.tolist() == [0]")
    assert "Traceback" not in app.log


def test_colliders_are_added_moved_and_removed(launch, sheet):
    sheet.write_text(
        sheet.read_text().replace("azimuth = 0", "azimuth = 60\ndistance = 4.5")
        + '[[collider]]\nshape = "sphere"\nradius = 0.2\nposition = [0, -0.2, 0.6]\n'
    )
    app = open_sheet(launch, sheet, pixels=False)
    centre = "session.frame.poses[0, :, 3]"

    # The hand carries the ball in the plane that faces the camera.
    start = on_screen(app, centre)
    app.drag(start, start - np.array([0, 40]))
    app.until("session.shown_scene.collider[0].position[1] > -0.2")
    np.testing.assert_allclose(on_screen(app, centre), start - np.array([0, 40]), atol=4)

    # The Z arrow moves it along Z alone, into the cloth, which gives way.
    app.press("c")
    click_at(app, on_screen(app, centre))
    app.until("view.selected_collider == 0")
    before = app.ask(centre)
    app.drag(
        on_screen(app, [*before[:2].tolist(), float(before[2]) + 0.3]),
        on_screen(app, [*before[:2].tolist(), 0.25]),
    )
    app.until("session.shown_scene.collider[0].position[2] < 0.1")
    np.testing.assert_allclose(app.ask(centre), [*before[:2], -0.05], atol=0.02)
    np.testing.assert_allclose(app.ask(centre)[:2], before[:2], atol=1e-5)
    app.until("session.frame.contact_count > 0 and session.frame.positions[:, 2].min() < -0.2")
    assert np.linalg.norm(positions(app) - app.ask(centre), axis=1).min() >= 0.2

    # The panel, and the map of contacts.
    app.click("contact")
    app.click("friction", 0.5)
    app.until("abs(session.shown_scene.cloth[0].fabric.friction - 1) < 0.1")
    app.click("profile")
    app.until("session.profile.get('contact', 0) > 0 and 'Integration' in text")
    for _ in range(3):
        app.press("m")
    app.until("session.frame.contacts is not None and session.frame.contacts.any()")
    contacts, points = app.ask("session.frame.contacts, session.frame.positions")
    assert contacts.max() == 1 and not contacts[:9].any()
    assert np.linalg.norm(points[contacts > 0] - app.ask(centre), axis=1).max() < 0.4

    app.press("Delete")
    app.until("not len(session.frame.poses) and session.frame.positions[:, 2].min() > -0.1")
    app.press("space")
    app.click("build")
    add(app, "box")
    app.until("len(session.frame.poses) == 1 and view.selected_collider == 0")
    assert np.abs(positions(app) - app.ask(centre)).max(axis=1).min() > 0.13
    app.press("ctrl+z")  # It takes away the collider that the panel is showing.
    app.until("not len(session.frame.poses) and view.selected_collider is None")
    app.click("contact")
    app.click("Self-collision")
    app.until("session.shown_scene.world.self_collision")
    assert "Traceback" not in app.log


def test_the_gizmo_turns_and_resizes_a_collider(launch, sheet):
    sheet.write_text(
        sheet.read_text().replace("azimuth = 0", "azimuth = 70\ndistance = 4")
        + '[[collider]]\nshape = "box"\nsize = [0.4, 0.7, 0.1]\nposition = [0, -0.1, 0.2]\n'
    )
    app = open_sheet(launch, sheet, small=True, pixels=False)
    app.click("Got it")
    box, farthest = "session.shown_scene.collider[0]", "session.frame.positions[:, 2].min()"
    app.press("c")
    click_at(app, on_screen(app, [0, -0.1, 0.2]))
    lines = app.until("handles()")
    assert app.ask(farthest) > -0.01

    # Ten points of the ring are 57°. In one jump, the box's foot would land behind the cloth.
    ring = lines["turn", 0]
    app.drag(ring[5], ring[15])
    app.until(f"abs({box}.rotate[0] - 57) < 3 and {farthest} < -0.08")
    assert app.ask(f"{box}.rotate[1:], {box}.position") == ((0, 0), (0, -0.1, 0.2))

    centre, square = lines["move", 1][0], lines["resize", 0][1]
    app.drag(square, (centre + square) / 2)
    app.until(f"abs({box}.scale - 0.5) < 0.03 and {farthest} > -0.02")

    # Each drag is one step.
    app.press("ctrl+z")
    app.until(f"{box}.scale == 1 and {box}.rotate[0] > 50")
    app.press("ctrl+z")
    app.until(f"{box}.rotate == (0, 0, 0) and not history.can_undo")
    assert "Traceback" not in app.log


def test_the_floor_shows_its_turn_before_it_is_let_go(launch, sheet):
    sheet.write_text(
        sheet.read_text().replace("azimuth = 0", "azimuth = 70\ndistance = 4")
        + '[[collider]]\nshape = "plane"\nposition = [0, -0.6, 0]\n'
    )
    app = open_sheet(launch, sheet, small=True, pixels=False)
    app.click("Got it")
    app.press("c")
    app.click("collider.0")
    ring, props = app.until("handles()")["turn", 0], "len(view._moment[2].scenery.props)"
    assert not app.ask(props)
    app.move(*ring[5])
    with app.holding():
        app.move(*ring[8])
        app.until(f"{props} == 1 and session.frame.poses[0, 1, 1] < 0.98")
        assert app.ask("session.scene.collider[0].rotate") == (0, 0, 0)
    app.until("session.shown_scene.collider[0].rotate[0] > 10")
    assert "Traceback" not in app.log


def test_random_actions_break_nothing(launch, sheet):
    app = open_sheet(launch, sheet, small=True, pixels=False)
    scenes = {app.ask("hash(session.scene)") for _ in monkey.play(app, seed=3, actions=25)}
    assert len(scenes) > 1
    assert np.isfinite(positions(app)).all()
