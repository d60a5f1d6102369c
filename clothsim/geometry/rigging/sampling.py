"""A clip's channels at any time. All the tracks are sampled at once."""

import numpy as np

from clothsim.formats.meshes.rig import CUBICSPLINE, STEP, Clip, Floats, Rig

_ROUNDING = 2e-7  # of a time: a key's is a float32, which may fall just after the frame it means


class Sampler:
    """STEP tracks take `step_seconds` to reach each key, where the file has them jump."""

    def __init__(self, rig: Rig, clip: Clip, step_seconds: float = 0.0) -> None:
        self._rig, self._clip = rig, clip
        self._turns = (clip.rows >= rig.rotations.start) & (clip.rows < rig.rotations.stop)
        self._splines = np.flatnonzero(clip.modes == CUBICSPLINE)
        self._ramps = np.where(clip.modes == STEP, step_seconds, np.inf)
        # With the tracks laid end to end, one search finds the keys of them all.
        self._origins = np.arange(len(clip.rows)) * (clip.duration - clip.times.min(initial=0) + 1)
        self._laid_out = clip.times + np.repeat(self._origins, np.diff(clip.bounds))

    def channels(self, time: float) -> Floats:
        """At `time` seconds. A track keeps its first value before its keys, and its last after."""
        clip, channels = self._clip, self._rig.rest.copy()
        late = min(time * (1 + _ROUNDING) + 1e-9, clip.duration + 0.5)
        following = self._laid_out.searchsorted(self._origins + late)
        before = np.maximum(following - 1, clip.bounds[:-1])
        after = np.minimum(following, clip.bounds[1:] - 1)
        ends = clip.times[after].astype(np.float64)
        spans = ends - clip.times[before]
        left = (ends - time) / np.maximum(np.minimum(spans, self._ramps), 1e-30)
        shares = 1 - np.minimum(np.maximum(left, 0), 1)
        first, second = (clip.values.take(keys, axis=0).astype(float) for keys in (before, after))
        values = interpolated(first, second, shares, self._turns)
        if len(own := self._splines):
            leaving, arriving = clip.tangents[before[own], 1], clip.tangents[after[own], 0]
            t, span = shares[own, None], spans[own, None]
            values[own] = first[own] + (second[own] - first[own]) * t * t * (3 - 2 * t)
            values[own] += span * t * (1 - t) * ((1 - t) * leaving - t * arriving)
        channels[clip.rows] = values
        return channels


def interpolated(first: Floats, second: Floats, shares: Floats, turns: np.ndarray) -> Floats:
    """(rows, 4), each at its share of the way. Rows that are `turns` go by the shortest arc."""
    cosines = np.einsum("ij,ij->i", first, second) * turns
    # At a tiny angle, spherical interpolation is linear.
    angles = np.maximum(np.arccos(np.minimum(np.abs(cosines), 1)) * turns, 1e-8)
    sines = np.sin(angles)
    of_first = np.sin((1 - shares) * angles) / sines
    of_second = np.sin(shares * angles) / np.where(cosines < 0, -sines, sines)
    values: Floats = first * of_first[:, None] + second * of_second[:, None]
    return values
