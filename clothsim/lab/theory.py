"""What the tests should measure, from mechanics alone."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq

from clothsim.model.fabrics import Fabric

# The drape coefficients published as typical of each kind of fabric.
CUSICK_BANDS = {
    "silk": (0.20, 0.40),
    "cotton": (0.60, 0.76),
    "wool": (0.40, 0.70),
    "leather": (0.47, 0.70),
    "denim": (0.70, 0.90),
}


def stretch_stiffness(fabric: Fabric, weave_angle: float) -> float:
    """N/m, of a free-edged strip cut `weave_angle` degrees off the warp."""
    along, across = np.cos(np.radians(weave_angle)) ** 2, np.sin(np.radians(weave_angle)) ** 2
    warp, weft = fabric.stretch
    return float(
        1 / (along**2 / warp + across**2 / weft + along * across / max(fabric.shear, 1e-9))
    )


def elastica_slope(load: float) -> float:
    """The tip's drop over its reach for a clamped strip under its own weight; `load` is σgL³/D."""

    def from_tip(tip_angle: float) -> tuple[float, float, float]:
        def rates(distance: float, state: list[float]) -> list[float]:
            angle, curvature = state[:2]
            return [-curvature, load * distance * np.cos(angle), np.sin(angle), np.cos(angle)]

        angle, _, drop, reach = solve_ivp(
            rates, (0, 1), [tip_angle, 0, 0, 0], rtol=1e-8, atol=1e-10
        ).y[:, -1]
        return angle, drop, reach

    # Shooting from the free end: the right tip angle is the steepest that leaves the clamp level.
    angles = np.pi / 2 * (1 - np.geomspace(1e-6, 1, 30))
    below = next(index for index, angle in enumerate(angles) if from_tip(angle)[0] < 0)
    _, drop, reach = from_tip(
        brentq(lambda angle: from_tip(angle)[0], angles[below], angles[below - 1])
    )
    return float(drop / reach)
