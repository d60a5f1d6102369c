"""Going back through the last seconds."""

import numpy as np

from clothsim import Simulation, load_scene
from clothsim.app.worker.timeline import Timeline
from clothsim.model.editing import with_values


def test_the_timeline_keeps_to_its_memory_and_replays_the_substeps_of_before(sheet):
    scene = with_values(load_scene(sheet), {"world.substeps": "auto"})
    timeline = Timeline(most_bytes=10_000)
    with Simulation(scene, "numpy") as simulation:

        def run(limits):
            for limit in limits:
                simulation.substep_limit = timeline.before_step(simulation, limit)
                simulation.step()
                assert timeline.stored_bytes <= 10_000
            return simulation.positions

        ending = run([1, 2] * 125)
        first, last = timeline.span(simulation.frame)
        assert 0 < first < last == 250
        timeline.seek(simulation, 200)
        assert first <= simulation.frame <= 200 and timeline.span(simulation.frame)[1] == 250
        np.testing.assert_array_equal(run([3] * (250 - simulation.frame)), ending)
        # After an edit, the frames ahead are new ones and take the substeps of now.
        timeline.seek(simulation, 200)
        timeline.diverge()
        assert timeline.before_step(simulation, 3) == 3


def test_the_timeline_reaches_back_ten_seconds(sheet):
    timeline = Timeline()
    with Simulation(load_scene(sheet), "numpy") as simulation:
        for simulation.frame in range(0, 1201, 60):
            timeline.before_step(simulation, 1)
    assert timeline.span(1200) == (600, 1200)
