"""When the worker steps, against a clock that stands still."""

from itertools import count
from types import SimpleNamespace

import pytest

from clothsim import Simulation, load_scene
from clothsim.app.worker import messages, server
from clothsim.app.worker.ring import SLOTS, FrameRing
from clothsim.model.editing import with_values


def test_slow_frames_of_crossed_cloth_get_more_substeps(crossed, monkeypatch):
    monkeypatch.setattr(server, "time", SimpleNamespace(perf_counter=count().__next__))
    scene = with_values(load_scene(crossed), {"world.substeps": "auto"})
    worker = server._Server(None, Simulation(scene, "numpy"))
    monkeypatch.setattr(Simulation, "crossing_count", 3)  # They would soon come apart.
    for _ in range(4):
        worker._step()
    assert worker._governor.limit == 96


@pytest.mark.parametrize("speed", [1, 0.25])
def test_the_next_step_waits_for_a_frames_time_over_the_speed(sheet, monkeypatch, speed):
    monkeypatch.setattr(server, "time", SimpleNamespace(perf_counter=lambda: 100.0))
    sent = []
    worker = server._Server(
        SimpleNamespace(send=sent.append), Simulation(load_scene(sheet), "numpy")
    )
    worker._obey(messages.Pace(running=True, lead=SLOTS, speed=speed))
    assert worker._idle_seconds() == 0
    worker._produce_frame()
    FrameRing(81, sent[0].ring).close()  # Opening it removes its name.
    assert worker._idle_seconds() == pytest.approx(1 / 60 / speed)
