"""Where things start, and their scripted motion: keyframes and steady rotation."""

from bisect import bisect_right
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import AfterValidator, Field

from clothsim.model.schema import AnySpelling, Length, Section, Triple


def rotation_about(degrees: ArrayLike) -> NDArray[np.float64]:
    """The (3, 3) rotation about a vector, by its length in degrees."""
    x, y, z = vector = np.radians(np.asarray(degrees, np.float64))
    angle = np.linalg.norm(vector)
    if angle == 0:
        return np.eye(3)
    turn = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / angle
    matrix: NDArray[np.float64] = (
        np.eye(3) + np.sin(angle) * turn + (1 - np.cos(angle)) * turn @ turn
    )
    return matrix


def euler_rotation(degrees: ArrayLike) -> NDArray[np.float64]:
    """The (3, 3) rotation about X, then Y, then Z."""
    about_x, about_y, about_z = (rotation_about(row) for row in np.diag(np.asarray(degrees)))
    # Rounding makes quarter turns exact, so that a vertical sheet is exactly flat.
    return np.round(about_z @ about_y @ about_x, 15)


def euler_angles(rotation: NDArray[np.float64]) -> NDArray[np.float64]:
    """The (3,) degrees from which `euler_rotation` makes a (3, 3) rotation."""
    level = np.hypot(rotation[0, 0], rotation[1, 0])
    # After a quarter turn about Y, turning about Z is the same as turning about X.
    z = np.arctan2(rotation[1, 0], rotation[0, 0]) if level > 1e-6 else 0.0
    row = np.cos(z) * rotation[1] - np.sin(z) * rotation[0]
    return np.degrees([np.arctan2(-row[2], row[1]), np.arctan2(-rotation[2, 0], level), z])


def standing(up: str) -> NDArray[np.float64]:
    """The (3, 3) rotation that takes this axis to Y."""
    return euler_rotation({"x": (0, 0, 90), "y": (0, 0, 0), "z": (-90, 0, 0)}[up])


class Placed(Section):
    """Anything with a place in the world: stand it up, scale, rotate about X, Y, Z, then move."""

    name: str = ""  # in the window's list
    hidden: bool = False  # it is simulated, but not drawn
    up: Annotated[Literal["x", "y", "z"], AnySpelling] = "y"  # in its own coordinates
    scale: Length = 1.0
    proportions: tuple[Length, Length, Length] = (1.0, 1.0, 1.0)  # a further scale on each axis
    rotate: Triple = (0.0, 0.0, 0.0)  # degrees
    position: Triple = (0.0, 0.0, 0.0)  # m

    def placement(self) -> NDArray[np.float64]:
        """The (3, 4) affine map from its own coordinates to the world, at the start."""
        linear = euler_rotation(self.rotate) * self.proportions @ standing(self.up) * self.scale
        return np.column_stack([linear, self.position])


def transformed(points: ArrayLike, affine: NDArray[np.float64]) -> NDArray[np.float64]:
    """(points, 3) under a (3, 4) map."""
    moved: NDArray[np.float64] = np.asarray(points) @ affine[:, :3].T + affine[:, 3]
    return moved


def untransformed(points: ArrayLike, affine: NDArray[np.float64]) -> NDArray[np.float64]:
    """The inverse of `transformed`."""
    return np.asarray((np.asarray(points) - affine[:, 3]) @ np.linalg.inv(affine[:, :3]).T)


def poses_between(
    first: NDArray[np.float64], second: NDArray[np.float64], share: float
) -> NDArray[np.float64]:
    """(poses, 3, 4) part of the way between two sets. What turns keeps its size and shape."""
    poses = first + share * (second - first)
    if (turning := (first != second)[:, :, :3].any(axis=(1, 2))).any():
        from scipy.spatial.transform import Rotation  # Slow to import, and few scenes need it.

        ends = np.array([first[turning, :, :3], second[turning, :, :3]])
        left, _, right = np.linalg.svd(ends)  # The polar decomposition.
        turns = left @ right
        stretches = turns.swapaxes(2, 3) @ ends
        arcs = Rotation.from_matrix(turns[1] @ turns[0].swapaxes(1, 2)).as_rotvec()
        turned = Rotation.from_rotvec(share * arcs).as_matrix() @ turns[0]
        poses[turning, :, :3] = turned @ (stretches[0] + share * (stretches[1] - stretches[0]))
    return poses


class Keyframe(Section):
    """A pose relative to the starting one: scale, then rotate about the pivot, then move."""

    time: float = Field(ge=0)  # s
    move: Triple = (0.0, 0.0, 0.0)  # m
    rotate: Triple = (0.0, 0.0, 0.0)  # degrees about X, Y, Z; may exceed a full turn
    scale: tuple[Length, Length, Length] = (1.0, 1.0, 1.0)


_START = Keyframe.model_construct(time=0.0)


def in_order_of_time(keyframes: tuple[Any, ...]) -> tuple[Any, ...]:
    if any(later.time <= earlier.time for earlier, later in pairwise(keyframes)):
        raise ValueError("list the keyframes in order of time, each time once")
    return keyframes


class Moving(Section):
    """Anything that a scene can animate."""

    keyframes: Annotated[tuple[Keyframe, ...], AfterValidator(in_order_of_time)] = ()
    ease: bool = False  # start and stop gently at each keyframe
    loop: bool = False  # start over after the last keyframe
    spin: Triple = (0.0, 0.0, 0.0)  # angular velocity, degrees/s
    pivot: Triple | None = None  # m, world space; the thing's own centre by default

    @property
    def moves(self) -> bool:
        return bool(self.keyframes) or any(self.spin)

    def transform(self, time: float, centre: ArrayLike) -> NDArray[np.float64]:
        """The (3, 4) affine map from the starting pose to the pose at `time` seconds."""
        move, rotate, scale = self.keyed_pose(time)
        linear = rotation_about(np.multiply(self.spin, time)) @ euler_rotation(rotate) * scale
        pivot = np.asarray(centre if self.pivot is None else self.pivot, np.float64)
        return np.column_stack([linear, pivot - linear @ pivot + move])

    def keyed_pose(self, time: float) -> NDArray[np.float64]:
        """(3, 3): the `move`, `rotate` and `scale` that the keyframes give at `time` seconds."""
        keyframes = self.keyframes or (_START,)
        if self.loop and keyframes[-1].time > 0:
            time %= keyframes[-1].time
        passed = bisect_right(keyframes, time, key=lambda keyframe: keyframe.time)
        earlier = keyframes[passed - 1] if passed else _START
        later = keyframes[min(passed, len(keyframes) - 1)]
        place, share = passed - (keyframes[0].time == 0), 0.0  # counted from the one at 0 s
        if later is not earlier:
            share = float(np.interp(time, (earlier.time, later.time), (place, place + 1))) - place
        if self.ease:
            share = share * share * (3 - 2 * share)
        poses = np.array([(key.move, key.rotate, key.scale) for key in (earlier, later)], float)
        pose: NDArray[np.float64] = (1 - share) * poses[0] + share * poses[1]
        return pose
