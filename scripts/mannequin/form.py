"""The mannequin's shape: lofted ellipses, blended as signed distances on a grid."""

from dataclasses import dataclass, field

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter
from scipy.spatial.transform import Rotation

from mannequin.skeleton import ANKLE, ARM_SPREAD, HIP, LEG_SPREAD, SHOULDER, Floats

CELL = 0.005  # m
AXES = (np.arange(-141, 142) * CELL, np.arange(-3.5, 358) * CELL, np.arange(-28, 43) * CELL)
_FAR = 0.08  # m: further than any blend reaches


@dataclass
class Loft:
    """Ellipses along its own Y axis, in millimetres.

    Each of the `sections` is y, the least and greatest x, and the least and greatest z. The two
    ends are rounded off over the lengths in `caps`.
    """

    sections: list[tuple[int, int, int, int, int]]
    caps: tuple[int, int]
    origin: Floats | tuple[float, float, float] = (0, 0, 0)
    turn: Rotation = field(default_factory=Rotation.identity)

    def distances(self) -> Floats:
        """On the grid, m. Dividing the level by its gradient makes it true near the surface."""
        table = np.array(self.sections) / 1000
        margin = np.array([[-_FAR], [_FAR]])
        own = np.array([table[:, [1, 0, 3]].min(axis=0), table[:, [2, 0, 4]].max(axis=0)]) + margin
        corners = self.turn.apply(np.stack(np.meshgrid(*own.T), -1).reshape(-1, 3)) + self.origin
        box = tuple(
            slice(*axis.searchsorted([values.min(), values.max()]))
            for axis, values in zip(AXES, corners.T, strict=True)
        )
        points = np.stack(np.meshgrid(*map(np.ndarray.__getitem__, AXES, box), indexing="ij"), -1)
        x, y, z = np.moveaxis((points - self.origin) @ self.turn.as_matrix(), -1, 0)
        (bottom, top), (lower, upper) = table[[0, -1], 0], np.array(self.caps) / 1000
        outline = CubicSpline(table[:, 0], table[:, 1:], bc_type="natural")(y.clip(bottom, top))
        left, right, back, front = np.moveaxis(outline, -1, 0)
        level = np.sqrt(
            ((2 * x - left - right) / (right - left)) ** 2
            + ((2 * z - back - front) / (front - back)) ** 2
            + np.maximum(1 - (y - bottom) / lower, 1 - (top - y) / upper).clip(0) ** 2
        )
        slope = np.linalg.norm(np.gradient(level, CELL), axis=0)
        distances = np.full([len(axis) for axis in AXES], _FAR, np.float32)
        distances[box] = ((level - 1) / (slope + 1e-9)).clip(-_FAR, _FAR)
        return distances


def _turned(axes: str, *degrees: float) -> Rotation:
    return Rotation.from_euler(axes, degrees, degrees=True)


def _oval(centre: tuple[float, float, float], x: int, y: int, z: int, turn: Rotation) -> Loft:
    return Loft([(-y, -x, x, -z, z), (y, -x, x, -z, z)], (y, y), centre, turn)


_TORSO = Loft(
    [
        (825, -95, 95, -70, 55),
        (890, -135, 135, -92, 72),
        (950, -150, 150, -98, 82),
        (1000, -141, 141, -86, 87),
        (1055, -126, 126, -68, 88),
        (1115, -112, 112, -56, 85),
        (1175, -117, 117, -63, 91),
        (1245, -128, 128, -80, 96),
        (1310, -135, 135, -91, 90),
        (1370, -142, 142, -97, 72),
        (1420, -144, 144, -92, 48),
        (1468, -120, 120, -80, 22),
    ],
    (80, 75),
)
_NECK = Loft(
    [
        (1400, -70, 70, -85, 30),
        (1470, -50, 50, -72, 24),
        (1520, -41, 41, -56, 30),
        (1640, -44, 44, -45, 50),
    ],
    (40, 40),
)
_HEAD = Loft(
    [
        (1528, -34, 34, 22, 98),
        (1562, -52, 52, -12, 98),
        (1600, -66, 66, -52, 101),
        (1642, -73, 73, -79, 102),
        (1685, -76, 76, -88, 98),
        (1748, -74, 74, -84, 90),
    ],
    (40, 82),
)
_BREAST = _oval((0.058, 1.283, 0.056), 62, 72, 58, _turned("xy", -25, 15))
_BUTTOCK = _oval((0.056, 0.925, -0.036), 80, 98, 72, _turned("xy", 0, 0))
_TRAPEZIUS = _oval((0.085, 1.432, -0.03), 28, 105, 36, _turned("zy", 72, 0))
_ARM = Loft(
    [
        (-708, -42, -19, -10, 26),
        (-670, -27, -3, -24, 31),
        (-620, -19, 10, -32, 33),
        (-570, -18, 15, -28, 29),
        (-520, -15, 16, -21, 22),
        (-430, -22, 23, -26, 26),
        (-345, -31, 32, -34, 33),
        (-285, -29, 29, -33, 27),
        (-220, -31, 31, -36, 33),
        (-130, -36, 37, -42, 39),
        (-55, -39, 42, -45, 43),
        (45, -38, 38, -45, 43),
    ],
    (30, 50),
    SHOULDER,
    ARM_SPREAD,
)
_THUMB = Loft(
    [
        (-642, -38, -16, 32, 54),
        (-605, -32, -7, 25, 50),
        (-570, -24, 6, 12, 43),
        (-535, -14, 10, -5, 22),
    ],
    (14, 20),
    SHOULDER,
    ARM_SPREAD,
)
_LEG = Loft(
    [
        (-900, -25, 25, -34, 26),
        (-855, -26, 26, -34, 24),
        (-805, -23, 24, -33, 19),
        (-730, -29, 30, -44, 20),
        (-630, -42, 44, -63, 28),
        (-560, -47, 49, -69, 34),
        (-490, -42, 44, -53, 40),
        (-440, -45, 42, -42, 51),
        (-400, -48, 44, -41, 55),
        (-330, -52, 53, -48, 63),
        (-230, -62, 68, -63, 76),
        (-130, -71, 78, -79, 80),
        (-60, -72, 78, -84, 76),
        (0, -68, 68, -76, 68),
        (110, -55, 36, -50, 52),
    ],
    (30, 110),
    HIP,
    LEG_SPREAD,
)
_FOOT = Loft(  # It lies along the floor, so its own z runs downwards.
    [
        (-60, -25, 25, -58, 6),
        (-25, -28, 28, -78, 6),
        (15, -29, 30, -92, 2),
        (55, -32, 34, -70, 2),
        (100, -38, 39, -47, 6),
        (135, -40, 40, -35, 6),
        (186, -33, 25, -28, 3),
    ],
    (30, 42),
    ANKLE * (1, 0, 1),
    _turned("xy", 90, 0),
)


def _blend(first: Floats, second: Floats, width: float) -> Floats:
    """Their union, with a fillet: the cubic smooth minimum."""
    overlap = np.maximum(1 - np.abs(first - second) / width, 0)
    return np.minimum(first, second) - overlap * overlap * overlap * width / 6


def _pair(left: Floats, width: float) -> Floats:
    return _blend(left, left[::-1], width)


def parts() -> dict[str, Floats]:
    """The signed distances, on the grid, of the parts that the bones name."""
    trunk = _blend(_TORSO.distances(), _NECK.distances(), 0.03)
    for loft, width in ((_BREAST, 0.06), (_BUTTOCK, 0.04), (_TRAPEZIUS, 0.025)):
        trunk = _blend(trunk, _pair(loft.distances(), 0.05), width)
    arm = _blend(_ARM.distances(), _THUMB.distances(), 0.01)
    leg = _blend(_LEG.distances(), _FOOT.distances(), 0.02)
    leg = -_blend(-leg, AXES[1][:, None].astype(np.float32), 0.006)  # A flat sole.
    limbs = {"left arm": arm, "right arm": arm[::-1], "left leg": leg, "right leg": leg[::-1]}
    return {"trunk": trunk, "head": _HEAD.distances(), **limbs}


def whole(parts: dict[str, Floats]) -> Floats:
    body = _blend(parts["trunk"], parts["head"], 0.025)
    body = _blend(body, _pair(parts["left arm"], 0.01), 0.04)
    body = _blend(body, _pair(parts["left leg"], 0.005), 0.035)
    return gaussian_filter(body, 0.8)
