"""The clips, as curves over one loop. Lengths are in metres and angles in degrees."""

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from mannequin.posing import KEYS_A_SECOND, Arm, Clip, Foot, Motion, rolled, turn, vectors
from mannequin.skeleton import SIDES, Floats

_STRIDE = 1.2  # two steps
_TRAVEL = vectors(0, 0, _STRIDE)
_STRIDE_SECONDS = 1.2
_PASSING = 0.28  # The feet pass each other. The walk starts there, as it is nearest to rest.
_TOE_OFF = 0.58  # of a stride, from that foot's heel strike


def _phases(seconds: float) -> Floats:
    return np.linspace(0, 1, round(seconds * KEYS_A_SECOND), endpoint=False)


def _wave(phase: Floats, peak: float = 0) -> Floats:
    return np.cos(2 * np.pi * (phase - peak))


def _curve(phase: Floats, keys: dict[float, float]) -> Floats:
    """Through the keys, round and round, with no overshoot."""
    times = np.add.outer([-1, 0, 1], list(keys)).ravel()
    return PchipInterpolator(times, 3 * list(keys.values()))(phase % 1)


def _ease(phase: Floats, start: float, end: float) -> Floats:
    share = ((phase - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)


def _walking_foot(phase: Floats, sign: int) -> Foot:
    """It strikes with its heel at phase 0, lies flat, rolls over its ball, and swings."""
    strides, phase = np.divmod(phase, 1)
    pitches = {
        0.0: -17,
        0.1: 0,
        0.32: 0,
        0.43: 7,
        0.51: 24,
        0.58: 53,
        0.66: 70,
        0.78: 30,
        0.88: -4,
        0.96: -21,
    }
    yaw, place = np.full(len(phase), 5.0 * sign), np.array([0.068 * sign, 0, 0.372])
    stance = np.linspace(0, _TOE_OFF, 61)
    planted = rolled(place, _curve(stance, pitches), 5.0 * sign)
    swing = {0.69: (0.068, 0.22, 0.548), 0.8: (0.072, 0.148, 0.905), 0.91: (0.068, 0.094, 1.285)}
    path = CubicSpline(
        [*stance, *swing, *(1 + stance)],
        np.vstack([planted, np.array(list(swing.values())) * (sign, 1, 1), planted + _TRAVEL]),
    )
    pitch = _curve(phase, pitches)
    toes = pitch * np.maximum(_ease(phase, _TOE_OFF, 0.76), pitch < 0)
    knee = _curve(phase, {0.0: 9, 0.13: 14, 0.36: 7, 0.6: 9})
    return Foot(path(phase) + vectors(0, 0, _STRIDE * strides), pitch, yaw, toes, knee)


def _walk() -> Clip:
    """The pelvis turns with the leading leg and drops on the free side; the chest opposes it."""
    phase = _phases(_STRIDE_SECONDS) + _PASSING
    feet, arms = [], []
    for sign, own in ((1, phase), (-1, phase - 0.5)):
        foot = _walking_foot(own, sign)
        feet.append(foot._replace(ankle=foot.ankle + (phase - own - _PASSING)[0] * _TRAVEL))
        swing, elbow = -6 + 15 * _wave(own, 0.5), 19 + 9 * _wave(own, 0.56)
        arms.append(Arm(swing, 14.5 - 1.5 * _wave(own, 0.55), elbow, 8 - 5 * _wave(own, 0.66)))
    surge = 0.009 * _wave(2 * phase, 0.3)
    return Motion(
        hips=vectors(0.02 * _wave(phase, 0.28), 0, _STRIDE * (phase - _PASSING) + surge),
        pelvis=turn(3 + _wave(2 * phase, 0.7), -7 * _wave(phase), 4.5 * _wave(phase, 0.2)),
        chest=turn(0.6 * _wave(2 * phase, 0.2), 5 * _wave(phase, 0.02), -1.2 * _wave(phase, 0.24)),
        head=turn(-1 + 0.5 * _wave(2 * phase, 0.4), _wave(phase, 0.05), 0.5 * _wave(phase, 0.3)),
        feet=feet,
        arms=arms,
    ).clip(_TRAVEL)


def _on_the_spot(clip: Clip) -> Clip:
    return clip._replace(
        root=clip.root - np.linspace(0, clip.root[-1] - clip.root[0], len(clip.root))
    )


def _standing_foot(sign: int, apart: float, heel: Floats, yaw: Floats | float = 0) -> Foot:
    """With its ball on the floor, and its heel lifted by an angle."""
    yaw = yaw + np.full(len(heel), 8.0 * sign)
    ankle = rolled(np.array([apart * sign, 0, 0.1]), heel, yaw)
    return Foot(ankle, heel, yaw, 0 * heel, np.full(len(heel), 7.0))


def _idle() -> Clip:
    """It breathes, shifts its weight from leg to leg, and looks about."""
    phase = _phases(6)
    lean, breath = np.tanh(1.5 * _wave(phase, 0.25)), _wave(2 * phase)
    return Motion(
        hips=vectors(0.035 * lean, 0, 0),
        pelvis=turn(2, 3 * lean, 4.5 * lean),
        chest=turn(-1 + 0.8 * breath, -2 * _wave(phase, 0.32), -2.5 * lean),
        head=turn(0.5 * breath, 14 * _wave(phase, 0.38), 2 * lean),
        feet=[_standing_foot(sign, 0.11, 0 * phase) for sign in SIDES.values()],
        arms=[
            Arm(-3 + breath, 15 + 4 * sign * lean, 15 + 2 * breath, 6) for sign in SIDES.values()
        ],
    ).clip()


def _twirl() -> Clip:
    """It winds up, turns once on the ball of its left foot, and stands while the skirt settles."""
    phase = _phases(4.8)

    def spin(lag: float) -> Floats:
        return 360 * _ease(phase - lag, 0.2, 0.62)

    poise = _ease(phase, 0.08, 0.28) - _ease(phase, 0.56, 0.76)
    lift = _ease(phase, 0.13, 0.3) - _ease(phase, 0.52, 0.68)
    twist = _curve(phase, {0.0: 0, 0.17: -22, 0.36: 12, 0.55: 0, 0.68: 10, 0.88: 0})
    pivot, around = np.array([0.1, 0, 0.1]), turn(yaw=spin(0))
    left, right = _standing_foot(1, 0.1, 28 * poise, spin(0)), _standing_foot(-1, 0.1, 45 * poise)
    tucked = right.ankle + np.outer(lift, (0.06, 0.07, -0.14))
    right = right._replace(
        ankle=pivot + around.apply(tucked - pivot), yaw=right.yaw + spin(0), toes=35 * lift
    )
    flow = _ease(phase, 0.1, 0.36) - _ease(phase, 0.56, 0.9)
    return Motion(
        hips=pivot + around.apply(np.outer(poise, (0.07, 0, 0.08)) - pivot),
        pelvis=turn(2, spin(0) + 0.4 * twist, 3 * poise),
        chest=turn(-1 - 3 * poise, spin(0) + twist, -2 * poise),
        head=turn(-4 * poise, spin(-0.012) + 0.7 * twist, 4 * poise),
        feet=[left, right],
        arms=[
            Arm(-3 + 10 * flow, 16 + (42 + 8 * sign) * flow, 15 + 12 * flow, 6 + 14 * flow)
            for sign in SIDES.values()
        ],
    ).clip()


def _dance() -> Clip:
    """It sways from foot to foot and turns its shoulders, with its arms well out from its sides."""
    phase = _phases(2.4)
    sway = _wave(phase, 0.25)
    feet, arms = [], []
    for sign in SIDES.values():
        free = _ease(-sign * sway, -0.2, 1)
        foot = _standing_foot(sign, 0.17, 30 * free, -14 * sign * free)
        feet.append(foot._replace(knee=22 + 12 * _wave(2 * phase)))
        lead, trail = sign * _wave(phase, 0.33), sign * _wave(phase, 0.43)
        arms.append(
            Arm(
                8 - 16 * lead,
                42 + 14 * lead,
                40 - 16 * trail,
                8 - 14 * sign * _wave(phase, 0.55),
                15,
            )
        )
    return Motion(
        hips=vectors(0.085 * sway, 0, 0),
        pelvis=turn(3, 16 * sway, 7 * sway),
        chest=turn(1 + 2 * _wave(2 * phase, 0.1), 30 * _wave(phase, 0.3), -5 * _wave(phase, 0.33)),
        head=turn(2 * _wave(2 * phase, 0.2), 20 * _wave(phase, 0.27), -5 * _wave(phase, 0.42)),
        feet=feet,
        arms=arms,
    ).clip()


def make_clips() -> dict[str, Clip]:
    walk = _walk()
    return {
        "Walk": walk,
        "Walk_In_Place": _on_the_spot(walk),
        "Idle": _idle(),
        "Twirl": _twirl(),
        "Dance": _dance(),
    }
