import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from clothsim.model.motion import Keyframe, Moving


@given(
    st.lists(st.sampled_from([0, 1]) | st.floats(0.01, 9), min_size=1, unique=True),
    st.sampled_from([0, 1]) | st.floats(0, 20),
    st.booleans(),
)
def test_keyframes_are_interpolated_from_the_starting_pose(times, time, loop):
    times, heights = sorted(times), np.cos(np.arange(len(times))).tolist()
    keyframes = [Keyframe(time=t, move=(0, y, 0)) for t, y in zip(times, heights, strict=True)]
    found = Moving(keyframes=keyframes, loop=loop).transform(time, (0, 0, 0))[1, 3]
    if times[0]:
        times, heights = [0, *times], [0, *heights]
    expected = np.interp(time % times[-1] if loop and times[-1] else time, times, heights)
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_pose_looks_at_few_of_many_keyframes():
    looks = []

    class Watched(Keyframe):
        def __getattribute__(self, name):
            looks.append(name)
            return super().__getattribute__(name)

    moving = Moving(keyframes=[Watched(time=time, move=(time, 0, 0)) for time in range(1, 2000)])
    looks.clear()
    assert moving.transform(700.5, (0, 0, 0))[0, 3] == 700.5
    assert len(looks) < 50
