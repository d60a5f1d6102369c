import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim.physics.pace import Demand, Pace, pace_bounds

CALM = Demand(0, 0, 0, 0, has_crossed=False)
FREE = pace_bounds(100, is_fixed=False, limit=None)


def steps_after(demand, bounds, frames=1, pace=None):
    pace, steps = (pace or Pace()).within(bounds), []
    for _ in range(frames):
        pace = pace.after(demand, bounds)
        steps.append(pace.steps(bounds.substeps)[0])
    return steps


def test_the_pace_rises_at_once_and_falls_by_halves_after_a_wait():
    fast = Pace().after(CALM._replace(steps_for_speed=700, sweeps_wanted=5), FREE)
    assert (fast.steps(100), fast.sweeps) == ((800, 1), 16)
    steps = steps_after(CALM, FREE, 30, fast)
    assert steps[:5] == [800] * 5
    assert list(dict.fromkeys(steps)) == [800, 400, 200, 100, 50]


def test_a_load_asks_for_no_more_than_the_elastic_rate():
    assert steps_after(CALM._replace(steps_for_load=10**6), FREE) == [100]


def test_a_scene_that_names_its_substeps_never_solves_less_often():
    assert steps_after(CALM, pace_bounds(400, is_fixed=True, limit=None)) == [400]


@pytest.mark.parametrize(("has_crossed", "steps"), [(False, 32), (True, 256)])
def test_only_a_crossing_takes_the_pace_far_past_a_limit(has_crossed, steps):
    demand = CALM._replace(steps_for_speed=10**6, has_crossed=has_crossed)
    assert steps_after(demand, pace_bounds(16, is_fixed=False, limit=16)) == [steps]


def test_a_frame_is_run_again_for_new_crossings_and_not_for_old_ones():
    pace, crossed = Pace(level=0), CALM._replace(has_crossed=True)
    assert pace.harder(CALM, FREE, was_tangled=False) is None
    assert pace.harder(crossed, FREE, was_tangled=True) is None
    assert pace.harder(crossed, FREE, was_tangled=False).thorough_frames


@given(st.integers(1, 3000), st.booleans(), st.none() | st.integers(1, 500), st.data())
def test_tries_at_a_frame_get_harder_and_come_to_an_end(substeps, is_fixed, limit, data):
    bounds = pace_bounds(substeps, is_fixed=is_fixed, limit=limit)
    steps, sweeps = st.integers(0, 10**6), st.integers(0, 49)
    demands = st.builds(Demand, steps, steps, sweeps, sweeps, st.just(True))
    pace = Pace().within(bounds)
    while harder := pace.harder(data.draw(demands), bounds, was_tangled=False):
        assert harder.effort != pace.effort
        assert all(new >= old for new, old in zip(harder.effort, pace.effort, strict=True))
        assert harder == harder.within(bounds)
        pace = harder
