"""From where the feet are and how the body leans to the rotation of every joint.

The feet lead and the legs follow by inverse kinematics, so a foot on the floor cannot slide.
Arrays have a row for each key of a looping clip, and angles are in degrees.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d, minimum_filter1d
from scipy.spatial.transform import Rotation

from mannequin.skeleton import (
    ARM_SPREAD,
    BONES,
    LEG_SPREAD,
    SHIN,
    SIDES,
    THIGH,
    TO_BALL,
    TO_HEEL,
    Floats,
)

KEYS_A_SECOND = 60  # One for each frame of the simulation.


def vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def turn(pitch: ArrayLike = 0, yaw: ArrayLike = 0, roll: ArrayLike = 0) -> Rotation:
    """Pitch tips the top forwards, yaw turns to the left, and roll lifts the left side."""
    return Rotation.from_euler("YXZ", vectors(yaw, pitch, roll), degrees=True)


def mirrored(rotation: Rotation, sign: int) -> Rotation:
    """The left side's rotation, for the side with this sign."""
    return Rotation.from_rotvec(rotation.as_rotvec() * (1, sign, sign))


class Foot(NamedTuple):
    ankle: Floats
    pitch: Floats
    yaw: Floats
    toes: Floats
    """Their own pitch."""
    knee: Floats
    """The least that it bends, which limits the height of the hips."""


def rolled(place: Floats, pitch: Floats, yaw: ArrayLike) -> Floats:
    """The ankle of a foot whose ball belongs over `place`, as it tips onto its ball or its heel."""
    pivot = np.where(pitch[:, None] > 0, TO_BALL, TO_HEEL)
    return (
        place
        + turn(yaw=yaw).apply(pivot - TO_BALL * (1, 0, 1) - TO_HEEL * (0, 1, 0))
        - turn(pitch, yaw).apply(pivot)
    )


class Arm(NamedTuple):
    swing: ArrayLike  # forwards
    spread: ArrayLike  # out from hanging straight
    elbow: ArrayLike
    wrist: ArrayLike  # lifting the back of the hand
    twist: ArrayLike = 10  # inwards


class Clip(NamedTuple):
    root: Floats
    """(keys, 3) the pelvis's place. The last key closes the loop."""
    rotations: dict[str, Rotation]
    """Of each bone, in its parent's frame."""


@dataclass
class Motion:
    """The trunk's rotations are in the world. The limbs are the left one and the right one."""

    hips: Floats
    """(keys, 3) on the floor."""
    pelvis: Rotation
    chest: Rotation
    head: Rotation
    feet: list[Foot]
    arms: list[Arm]

    def clip(self, travel: ArrayLike = 0) -> Clip:
        """`travel` is how far, (3,), one loop takes the body."""
        world = {"pelvis": self.pelvis, "chest": self.chest, "head": self.head}
        world |= {
            "waist": _halfway(self.pelvis, self.chest),
            "neck": _halfway(self.chest, self.head),
        }
        sockets = [
            self.pelvis.apply(BONES[f"{side} thigh"].joint - BONES["pelvis"].joint)
            for side in SIDES
        ]
        ceilings = [
            _ceiling(self.hips + socket, foot)
            for socket, foot in zip(sockets, self.feet, strict=True)
        ]
        height = gaussian_filter1d(
            minimum_filter1d(np.min(ceilings, axis=0), 5, mode="wrap"), 3, mode="wrap"
        )
        root = self.hips + vectors(0, height, 0)
        for (side, sign), socket, foot, arm in zip(
            SIDES.items(), sockets, self.feet, self.arms, strict=True
        ):
            limbs = _leg(root + socket, foot, self.pelvis, sign) | _arm(self.chest, arm, sign)
            world |= {f"{side} {name}": rotation for name, rotation in limbs.items()}
        local = {
            name: world[bone.parent].inv() * world[name] if bone.parent else world[name]
            for name, bone in BONES.items()
        }
        looped = {name: Rotation.concatenate([keys, keys[:1]]) for name, keys in local.items()}
        return Clip(np.vstack([root, root[0] + travel]), looped)


def _halfway(first: Rotation, second: Rotation) -> Rotation:
    return first * (first.inv() * second) ** 0.5


def _ceiling(socket: Floats, foot: Foot) -> Floats:
    """How far the hip's socket can rise."""
    reach = THIGH**2 + SHIN**2 + 2 * THIGH * SHIN * np.cos(np.radians(foot.knee))
    x, y, z = (foot.ankle - socket).T
    return y + np.sqrt(reach - x**2 - z**2)


def _leg(hip: Floats, foot: Foot, pelvis: Rotation, sign: int) -> dict[str, Rotation]:
    """The knee points between the way that the foot does and the way that the pelvis does."""
    length = np.linalg.norm(hip - foot.ankle, axis=1)
    assert length.max() < THIGH + SHIN, "a foot is out of reach"
    up = (hip - foot.ankle) / length[:, None]
    left = np.cross(up, turn(yaw=foot.yaw).apply((0, 0, 1)) + pelvis.apply((0, 0, 1)))
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    straight = Rotation.from_matrix(np.stack([left, up, np.cross(left, up)], axis=-1))
    at_hip, at_ankle = (
        np.degrees(np.arccos((near**2 + length**2 - far**2) / (2 * near * length)))
        for near, far in ((THIGH, SHIN), (SHIN, THIGH))
    )
    upright = mirrored(LEG_SPREAD, sign).inv()
    return {
        "thigh": straight * turn(-at_hip) * upright,
        "shin": straight * turn(at_ankle) * upright,
        "foot": turn(foot.pitch, foot.yaw),
        "toes": turn(foot.toes, foot.yaw),
    }


def _arm(chest: Rotation, arm: Arm, sign: int) -> dict[str, Rotation]:
    upper = turn(np.negative(arm.swing), 0, arm.spread) * turn(yaw=np.negative(arm.twist))
    lower = upper * turn(np.negative(arm.elbow), np.negative(arm.twist))
    hanging = {"arm": upper, "forearm": lower, "hand": lower * turn(roll=arm.wrist)}
    turns = {name: each * ARM_SPREAD.inv() for name, each in hanging.items()}
    turns["shoulder"] = turns["arm"] ** 0.22  # The collarbone goes part of the way with the arm.
    return {name: chest * mirrored(each, sign) for name, each in turns.items()}
