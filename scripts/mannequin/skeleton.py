"""The joints in the rest pose, an A-pose in which none is rotated. Lengths are in metres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Floats = NDArray[np.float64]

SIDES = {"left": 1, "right": -1}
ARM_SPREAD = Rotation.from_euler("z", 42, degrees=True)  # of the left one, from hanging straight
LEG_SPREAD = Rotation.from_euler("z", 3.5, degrees=True)
SHOULDER, HIP = np.array([0.16, 1.388, -0.022]), np.array([0.086, 0.93, 0.0])
ELBOW, WRIST, FINGERTIP = SHOULDER + ARM_SPREAD.apply(np.outer([0.285, 0.525, 0.7], (0, -1, 0)))
THIGH, SHIN = 0.43, 0.425
KNEE, ANKLE = HIP + LEG_SPREAD.apply(np.outer([THIGH, THIGH + SHIN], (0, -1, 0)))
# From the ankle to where the foot rolls on the floor.
TO_HEEL, TO_BALL = np.array([0, -ANKLE[1], -0.04]), np.array([0, 0.012 - ANKLE[1], 0.125])


class Bone(NamedTuple):
    parent: str | None
    joint: Floats
    tip: Floats
    part: str
    """The part of the form whose skin it moves."""


def _bones() -> dict[str, Bone]:
    pelvis, waist, chest, neck, head, crown = np.array(
        [
            (0, y, z)
            for y, z in ((0.93, 0), (1.08, 0), (1.23, 0), (1.47, -0.025), (1.58, 0), (1.72, 0))
        ]
    )
    bones = {
        "pelvis": Bone(None, pelvis, waist, "trunk"),
        "waist": Bone("pelvis", waist, chest, "trunk"),
        "chest": Bone("waist", chest, neck, "trunk"),
        "neck": Bone("chest", neck, head, "trunk"),
        "head": Bone("neck", head, crown, "head"),
    }
    ball = ANKLE + TO_BALL
    limbs = [
        ("chest", "trunk", ("shoulder",), ((0.03, 1.42, -0.02), np.add(SHOULDER, (0, 0.02, 0)))),
        ("{} shoulder", "{} arm", ("arm", "forearm", "hand"), (SHOULDER, ELBOW, WRIST, FINGERTIP)),
        (
            "pelvis",
            "{} leg",
            ("thigh", "shin", "foot", "toes"),
            (HIP, KNEE, ANKLE, ball, np.add(ball, (0, 0, 0.05))),
        ),
    ]
    for side, sign in SIDES.items():
        for parent, part, names, points in limbs:
            joints = np.array(points) * (sign, 1, 1)
            for name, joint, tip in zip(names, joints, joints[1:], strict=False):
                bones[f"{side} {name}"] = Bone(parent.format(side), joint, tip, part.format(side))
                parent = f"{side} {name}"
    return bones


BONES = _bones()
"""Parents come before their children."""
