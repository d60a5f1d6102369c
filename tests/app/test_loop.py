"""The pace of the window's loop, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from clothsim.app.platform import loop


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(loop, "time", clock)
    return clock


def test_events_bring_no_frame_forward_and_a_slow_frame_leaves_no_debt(clock):
    starts, costs = [], iter([0.25, 3.0, 0.25, 0.25])

    def frame():
        starts.append(clock.now)
        running.idle()  # As Cocoa may, from inside a call that the frame makes.
        clock.now += next(costs)
        return 1.0

    running = loop._Loop(frame)
    while len(starts) < 4:
        wait = running.idle()
        clock.now += min(wait, 0.125)
    assert starts == [0, 1, 4, 5]


def test_a_failure_is_kept_from_a_native_caller_and_no_frame_follows(clock, monkeypatch):
    calls = []
    running = loop._Loop(lambda: calls.append(1) or 1 / 0)
    monkeypatch.setattr(running, "exit", lambda: setattr(running, "has_exit", True))
    running.idle()
    running.idle()
    assert calls == [1] and isinstance(running.failure, ZeroDivisionError)
