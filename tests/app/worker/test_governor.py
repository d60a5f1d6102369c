"""Real-time substeps, against a model of a machine rather than a clock."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from clothsim import Simulation
from clothsim.app.timings import Timings
from clothsim.app.worker.fitting import fitted_scene
from clothsim.app.worker.governor import FLOOR, Governor, floor_for
from clothsim.model.editing import with_values
from clothsim.model.scene_files.loading import builtin_scenes, load_scene
from clothsim.resources import ASSETS

BUDGET = 1 / 60


def run(governor, per_substep, frames, needed=20_000, overhead=1e-3):
    """The substeps of each frame, on a noisy machine where a new count costs half a second."""
    noise = np.random.default_rng(0)
    counts = [0]
    for _ in range(frames):
        count = min(governor.limit, needed)
        cost = (overhead + count * per_substep) * noise.uniform(0.9, 1.1)
        hitch = count != counts[-1] or noise.random() < 0.02
        governor.observe(count, cost + 0.5 * hitch)
        counts.append(count)
    return counts[1:]


@given(st.floats(2e-6, 1e-3))
def test_settles_on_a_count_that_uses_the_budget_and_fits_it(per_substep):
    counts = run(Governor(), per_substep, 600)
    assert len(set(counts[150:])) == 1
    assert 0.45 * BUDGET < 1e-3 + counts[-1] * per_substep < BUDGET


def test_follows_a_machine_that_slows_down_and_recovers():
    governor = Governor()
    free = run(governor, 5e-5, 200)[-1]
    assert run(governor, 2e-4, 200)[-1] * 2e-4 < BUDGET
    assert run(governor, 5e-5, 300)[-1] > 0.6 * free


def test_a_hopeless_machine_keeps_the_floor():
    assert run(Governor(), 0.05, 100)[-1] == FLOOR


def test_the_limit_does_not_run_away_while_the_cloth_needs_little():
    governor = Governor()
    assert run(governor, 1e-4, 1000, needed=30)[-1] == 30
    assert governor.limit * 1e-4 < BUDGET


def test_the_real_time_factor_ignores_a_pause():
    timings = Timings()
    for start in (0, 100):
        timings.tick(start - 1, running=False)
        assert timings.real_time_factor is None
        for frame in range(10):
            timings.add_frame(0.03, 0.001)
            timings.tick(start + frame / 30, running=True)
        assert np.isclose(timings.real_time_factor, 0.5)
    np.testing.assert_allclose(timings.typical(), (30, 1, 0))


def test_crowded_cloth_gets_more_substeps_until_it_is_free_again():
    governor = Governor()
    for crowding, expected in ((1, FLOOR), (10, 96), (3, 96), (1, FLOOR)):
        for _ in range(100):
            governor.observe(governor.limit, 0.2, crowding)
        assert governor.limit == expected


def test_cloth_is_not_softened_where_contact_would_take_the_steps_anyway():
    governor, counts = Governor(), []
    for _ in range(600):
        counts.append(count := min(governor.limit, 32))
        taken = count * 2 ** int(np.log2(32 / count))
        governor.observe(count, taken * 1.5e-3, taken=taken)
    assert set(counts[20:]) == {32}


def test_contact_gets_the_spare_time_and_is_the_first_to_lose_it():
    governor = Governor()
    run(governor, 1e-5, 200, needed=40)
    assert governor.limit >= 4 * 40
    for _ in range(300):
        taken = 40 * 2 ** int(np.log2(min(governor.limit, 160) / 40))
        governor.observe(40, taken * BUDGET / 50, taken=taken)
        assert governor.limit >= 40
    assert taken == 40


def test_only_a_built_in_scene_far_too_large_for_the_backend_is_made_coarser():
    for name in builtin_scenes():
        scene = load_scene(name)
        if name != "default":
            assert fitted_scene(scene, 96) is scene
        if name == "benchmark":  # Its size goes with its resolution.
            assert fitted_scene(scene, 10) is scene
        elif scene.resolution:
            fitted = fitted_scene(scene, 18)
            assert (
                500 < sum(cloth.vertex_count for cloth in fitted.cloth) < 900 or name == "default"
            )


def test_a_garment_on_a_moving_body_gets_fewer_vertices_than_on_a_still_one():
    walking = load_scene("walk")
    still = with_values(walking, {"collider.0.animation": None})
    counts = [fitted_scene(one, 18).cloth[0].vertex_count for one in (walking, still)]
    assert counts[0] < 0.85 * counts[1]


def test_a_skirt_stays_on_at_the_floor(fastest):
    scene = with_values(load_scene(ASSETS / "patterns" / "skirt.toml"), {"cloth.spacing": 0.025})
    with Simulation(scene, *fastest) as simulation:
        for _ in range(130):
            if not simulation.is_dressing:
                simulation.substep_limit = floor_for(simulation)
            simulation.step()
        assert simulation.delivery.softened and simulation.positions[:, 1].max() > 0.9
